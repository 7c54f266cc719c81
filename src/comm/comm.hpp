#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"

namespace kan {

/// A peer did not answer in time, or the transport failed. The job can only be aborted.
class CommError : public Error {
 public:
  using Error::Error;
};

/// Collectives among a set of ranks, on host memory. Every rank makes the same calls in the same
/// order, with buffers of the same size. Waiting sleeps, and ends in CommError at the deadline.
class Comm {
 public:
  virtual ~Comm() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  [[nodiscard]] bool leads() const { return rank() == 0; }

  /// Element-wise, in place. Every rank receives the same bits.
  virtual void sum(std::span<float> values) = 0;
  virtual void sum_doubles(std::span<double> values) = 0;

  /// A sum that goes on, as `make_progress` is called, until `finish_sums` has waited for all such.
  virtual void start_sum(std::span<float> values) { sum(values); }
  virtual void finish_sums() {}

  /// Gives every rank the leader's bytes.
  virtual void broadcast(std::string& bytes) = 0;

  /// Every rank's bytes, in rank order, on every rank. For short messages.
  virtual std::vector<std::string> gather(const std::string& bytes) = 0;

  /// Waits for every rank with no deadline of its own, calling `watch` now and then.
  virtual void barrier(const std::function<void()>& watch) = 0;

  /// The ranks that name the same `group`, in their present order.
  virtual std::unique_ptr<Comm> split(int group) = 0;

  virtual void set_deadline(double seconds) = 0;

  /// Lets messages move while this rank waits for something else.
  virtual void make_progress() {}
};

/// One rank on its own.
std::unique_ptr<Comm> make_local_comm();

/// A failure that every rank of the job knows of, so they can end in good order and report it once.
class SharedFailure : public Error {
 public:
  SharedFailure(const std::string& message, int status) : Error("{}", message), status_(status) {}
  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

/// The exit status that an exception deserves.
int exit_status(const std::exception& error);

/// Runs `work`, which makes no collective call, on every rank. If it throws on any of them, all
/// throw SharedFailure with the lowest failing rank's message.
void together(Comm& comm, const std::function<void()>& work);

/// Collective. Throws SharedFailure unless every rank gives the same `fingerprint`.
void require_agreement(Comm& world, const std::string& fingerprint, std::string_view what);

/// The deadline while inputs are read. One rank may spend minutes converting vectors for the rest.
constexpr double loading_seconds = 3600;
/// For ranks that wait while others work alone, however long that takes.
constexpr double no_deadline = 365.0 * 24 * 3600;

}  // namespace kan
