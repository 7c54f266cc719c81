#include "comm/comm.hpp"

#include <algorithm>

namespace kan {
namespace {

class LocalComm final : public Comm {
 public:
  [[nodiscard]] int rank() const override { return 0; }
  [[nodiscard]] int size() const override { return 1; }
  void sum(std::span<float> /*values*/) override {}
  void sum_doubles(std::span<double> /*values*/) override {}
  void broadcast(std::string& /*bytes*/) override {}
  std::vector<std::string> gather(const std::string& bytes) override { return {bytes}; }
  void barrier(const std::function<void()>& /*watch*/) override {}
  std::unique_ptr<Comm> split(int /*group*/) override { return make_local_comm(); }
  void set_deadline(double /*seconds*/) override {}
};

}  // namespace

std::unique_ptr<Comm> make_local_comm() { return std::make_unique<LocalComm>(); }

int exit_status(const std::exception& error) {
  if (const auto* shared = dynamic_cast<const SharedFailure*>(&error)) return shared->status();
  return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
}

void together(Comm& comm, const std::function<void()>& work) {
  std::string outcome;  // empty, or the status's digit and then the message
  try {
    work();
  } catch (const NeedsTrainer&) {
    // Only a process that is alone can lack the trainer, so no other rank waits.
    throw;
  } catch (const std::exception& error) {
    outcome = fmt::format("{}{}", exit_status(error), error.what());
  }
  const std::vector<std::string> outcomes = comm.gather(outcome);
  const auto failed = std::ranges::find_if_not(outcomes, &std::string::empty);
  if (failed == outcomes.end()) return;
  const auto rank = failed - outcomes.begin();
  const std::string place = rank == 0 ? "" : fmt::format("on rank {}: ", rank);
  throw SharedFailure(place + failed->substr(1), failed->front() - '0');
}

void require_agreement(Comm& world, const std::string& fingerprint, std::string_view what) {
  const std::vector<std::string> all = world.gather(fingerprint);
  const auto odd = std::ranges::find_if(all, [&](const std::string& one) { return one != all[0]; });
  if (odd == all.end()) return;
  throw SharedFailure(
      fmt::format("rank {} sees other {} than rank 0; give every host the same files and command",
                  odd - all.begin(), what),
      2);
}

}  // namespace kan
