// The MPI back end. Every call is non-blocking, because only those can be given a deadline.
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <numeric>
#include <utility>

#include "comm/job.hpp"
#include "comm/launcher.hpp"
#include "comm/wait.hpp"

namespace kan {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

// MPI counts are ints, so long buffers go in pieces.
constexpr std::size_t longest_piece = std::size_t{1} << 28;

void check(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw CommError("MPI failed: {}. Run the same command to resume", text.data());
}

bool finished(MPI_Request& request) {
  int done = 0;
  check(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
  return done != 0;
}

// Communicators are left for MPI_Finalize: freeing one is collective, so no destructor may.
class MpiComm final : public Comm {
 public:
  MpiComm(MPI_Comm comm, double deadline) : comm_(comm), deadline_(deadline) {
    check(MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN));
    check(MPI_Comm_rank(comm_, &rank_));
    check(MPI_Comm_size(comm_, &size_));
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  void set_deadline(double seconds) override { deadline_ = seconds; }

  void make_progress() override {
    int waiting = 0;
    check(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm_, &waiting, MPI_STATUS_IGNORE));
    std::erase_if(started_, [](MPI_Request request) { return finished(request); });
  }

  void start_sum(std::span<float> values) override {
    for (std::size_t first = 0; first < values.size(); first += longest_piece) {
      const auto count = static_cast<int>(std::min(longest_piece, values.size() - first));
      check(MPI_Iallreduce(MPI_IN_PLACE, &values[first], count, MPI_FLOAT, MPI_SUM, comm_,
                           &started_.emplace_back()));
    }
  }

  void finish_sums() override {
    meet("the all-reduce");
    for (MPI_Request request : std::exchange(started_, {}))
      wait_until([&] { return finished(request); }, deadline_, "the all-reduce");
  }

  void sum(std::span<float> values) override { all_reduce(values, MPI_FLOAT); }
  void sum_doubles(std::span<double> values) override { all_reduce(values, MPI_DOUBLE); }

  void broadcast(std::string& bytes) override {
    std::uint64_t length = bytes.size();
    complete("a broadcast", [&](MPI_Request* request) {
      return MPI_Ibcast(&length, 1, MPI_UINT64_T, 0, comm_, request);
    });
    bytes.resize(length);
    for (std::size_t first = 0; first < length; first += longest_piece) {
      const auto count = static_cast<int>(std::min(longest_piece, length - first));
      complete("a broadcast", [&](MPI_Request* request) {
        return MPI_Ibcast(&bytes[first], count, MPI_BYTE, 0, comm_, request);
      });
    }
  }

  std::vector<std::string> gather(const std::string& bytes) override {
    const auto length = static_cast<int>(bytes.size());
    std::vector<int> lengths(size_);
    complete("waiting for all ranks", [&](MPI_Request* request) {
      return MPI_Iallgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, comm_, request);
    });
    std::vector<int> starts(size_);
    std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
    std::string joined(starts.back() + lengths.back(), '\0');
    complete("waiting for all ranks", [&](MPI_Request* request) {
      return MPI_Iallgatherv(bytes.data(), length, MPI_BYTE, joined.data(), lengths.data(),
                             starts.data(), MPI_BYTE, comm_, request);
    });
    std::vector<std::string> pieces(size_);
    for (int i = 0; i < size_; ++i) pieces[i] = joined.substr(starts[i], lengths[i]);
    return pieces;
  }

  void barrier(const std::function<void()>& watch) override {
    MPI_Request request = MPI_REQUEST_NULL;
    check(MPI_Ibarrier(comm_, &request));
    wait_until(
        [&] {
          watch();
          return finished(request);
        },
        never, "a barrier");
  }

  std::unique_ptr<Comm> split(int group) override {
    meet("forming groups");
    MPI_Comm part = MPI_COMM_NULL;
    check(MPI_Comm_split(comm_, group, rank_, &part));
    int size = 0;
    check(MPI_Comm_size(part, &size));
    if (size == 1) return make_local_comm();
    return std::make_unique<MpiComm>(part, deadline_);
  }

 private:
  template <typename Number>
  void all_reduce(std::span<Number> values, MPI_Datatype type) {
    meet("the all-reduce");
    for (std::size_t first = 0; first < values.size(); first += longest_piece) {
      const auto count = static_cast<int>(std::min(longest_piece, values.size() - first));
      complete("the all-reduce", [&](MPI_Request* request) {
        return MPI_Iallreduce(MPI_IN_PLACE, &values[first], count, type, MPI_SUM, comm_, request);
      });
    }
  }

  template <typename Start>
  void complete(std::string_view operation, const Start& start) const {
    MPI_Request request = MPI_REQUEST_NULL;
    check(start(&request));
    wait_until([&] { return finished(request); }, deadline_, operation);
  }

  /// Sleeps until the slowest rank arrives, so that what follows runs with all of them awake.
  void meet(std::string_view operation) const {
    complete(operation, [&](MPI_Request* request) { return MPI_Ibarrier(comm_, request); });
  }

  MPI_Comm comm_;
  double deadline_;
  int rank_ = 0;
  int size_ = 0;
  std::vector<MPI_Request> started_;
};

class MpiJob final : public Job {
 public:
  using Job::Job;
  void finish() const override { MPI_Finalize(); }

 private:
  void end_other_ranks(int status) const override {
    end_launcher_if_it_hangs();
    MPI_Abort(MPI_COMM_WORLD, status);
  }
};

}  // namespace

std::unique_ptr<Job> join_mpi_job() {
  if (!started_by_launcher()) return std::make_unique<Job>();
  int provided = 0;
  check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided));
  int size = 0;
  check(MPI_Comm_size(MPI_COMM_WORLD, &size));
  if (size == 1) return std::make_unique<MpiJob>();
  return std::make_unique<MpiJob>(std::make_unique<MpiComm>(MPI_COMM_WORLD, never));
}

}  // namespace kan
