// The front program's side of training_stack.hpp.
#include <unistd.h>

#include <cerrno>

#include "apps/cli/commands.hpp"
#include "apps/cli/config_text.hpp"
#include "apps/cli/training_stack.hpp"
#include "comm/launcher.hpp"
#include "core/installation.hpp"
#include "core/stop.hpp"

namespace kan::cli {
namespace {

std::span<char*> own_arguments;

Path near_program(const char* relative) {
  return (canonical(Path("/proc/self/exe")).parent_path() / relative).lexically_normal();
}

/// A small package or a wheel, which has the ready model and no trainer.
bool stands_alone() {
  return !exists(near_program(KAN_TRAINER_FROM_BIN)) && exists(near_program("../share/kan_dist"));
}

[[noreturn]] void hand_over() {
  Path trainer = near_program(KAN_TRAINER_FROM_BIN);
  std::vector<char*> arguments(own_arguments.begin(), own_arguments.end());
  std::string part = "trainer";
  if (!exists(trainer) && !part_builder().empty()) {
    trainer = part_builder();
    arguments.insert(arguments.begin() + 1, part.data());
  }
  arguments.push_back(nullptr);
  carry_piped_configs_over_exec();
  carry_stop_request_over_exec();
  execv(trainer.c_str(), arguments.data());
  const int failure = errno;
  throw Error("this needs the trainer, and {} cannot be started: {}. Install the full package",
              show(trainer), std::generic_category().message(failure));
}

}  // namespace

std::unique_ptr<Job> join_job(std::span<char*> arguments) {
  own_arguments = arguments;
  if (started_by_launcher() && !(stands_alone() && launched_alone())) hand_over();
  return std::make_unique<Job>();
}

// NOLINTBEGIN(readability-named-parameter,performance-unnecessary-value-param)
void require_training_stack() { hand_over(); }
std::unique_ptr<Classifier> make_torch_method(const std::string&, const Settings&, const State&,
                                              int) {
  hand_over();
}
std::unique_ptr<Classifier> make_torch_doc(const Settings&, const State&) { hand_over(); }
EncodingTeam make_torch_team(const Settings&, Comm&) { hand_over(); }
UpdateReport update_by_training(UpdateStart, Comm&) { hand_over(); }
int train(const Job&, const SettingArguments&, bool) { hand_over(); }
int bench_training(const Job&, const SettingArguments&, const BenchArguments&) { hand_over(); }
int bench_adapting(const Job&, const SettingArguments&, const BenchArguments&) { hand_over(); }
int adapt_command(const Job&, const ModelArguments&, const LearnArguments&, const Path&, bool) {
  hand_over();
}
int domains_train(const Job&, const ModelArguments&) { hand_over(); }
int domains_add(const Job&, const ModelArguments&, const Path&) { hand_over(); }
int domains_benchmark(const Job&, const ModelArguments&, const OpenArguments&) { hand_over(); }
// NOLINTEND(readability-named-parameter,performance-unnecessary-value-param)

}  // namespace kan::cli
