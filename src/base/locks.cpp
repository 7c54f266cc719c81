#include "base/locks.hpp"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <condition_variable>
#include <fstream>
#include <random>
#include <utility>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "base/stopwatch.hpp"

namespace kan {
namespace {

using Seconds = std::chrono::duration<double>;

/// Opening afresh makes a network file system show what another host last wrote.
std::string first_word_of(const Path& file) {
  std::string word;
  std::ifstream(file) >> word;
  return word;
}

void renew_until_stopped(const std::stop_token& stop, const Path& claim, Seconds interval) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any alarm;
  for (std::uint64_t count = 0; !stop.stop_requested(); ++count) {
    // In this mode a claim that a rival has removed is not created again.
    std::fstream(claim, std::ios::in | std::ios::out) << count;
    alarm.wait_for(lock, stop, interval, [] { return false; });
  }
}

}  // namespace

FileLock::FileLock(const Path& path)
    : descriptor_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) {
    const std::string reason = std::generic_category().message(errno);
    throw InputError("cannot write {}: {}; choose a place where you may write", show(path), reason);
  }
}

FileLock::~FileLock() { close(descriptor_); }

FileLock::Outcome FileLock::acquire(double seconds, Mode mode) const {
  const Stopwatch waited;
  struct flock whole_file{};
  whole_file.l_type = mode == Mode::shared ? F_RDLCK : F_WRLCK;
  // This kind belongs to the descriptor, so it keeps out the process's other threads too.
  while (fcntl(descriptor_, F_OFD_SETLK, &whole_file) != 0) {
    if (errno != EAGAIN && errno != EACCES && errno != EINTR) return Outcome::unsupported;
    if (waited.seconds() >= seconds) return Outcome::busy;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return Outcome::held;
}

std::string host_identity() {
  utsname system{};
  uname(&system);
  return Hasher().add(system.nodename).add(first_word_of("/proc/sys/kernel/random/boot_id")).hex();
}

Lease::Lease(const Path& lock_file, LeaseTerms terms)
    : lock_(lock_file),
      terms_(std::move(terms)),
      claim_(fmt::format("{}.{}.{:08x}.claim", absolute(lock_file).string(), terms_.host,
                         std::random_device()())) {}

bool Lease::acquire(double seconds) {
  const Stopwatch waited;
  const FileLock::Outcome outcome = lock_.acquire(seconds);
  if (outcome == FileLock::Outcome::busy) return false;
  // Each stakes its claim before it looks, so of two that start together at least one sees the
  // other. If both do, random pauses part them.
  for (stake(); has_live_rival(outcome == FileLock::Outcome::held); stake()) {
    withdraw();
    if (waited.seconds() >= seconds) return false;
    std::random_device random;
    std::this_thread::sleep_for(
        Seconds(std::uniform_real_distribution(0.0, terms_.renewal_seconds)(random)));
  }
  return true;
}

void Lease::stake() {
  create_exclusively(claim_);
  renewer_ = std::jthread(renew_until_stopped, claim_, Seconds(terms_.renewal_seconds));
}

void Lease::withdraw() {
  renewer_ = {};
  unlink(claim_.c_str());
}

bool Lease::has_live_rival(bool host_is_locked) const {
  const auto lock_and_host = [](const Path& claim) { return claim.stem().stem(); };
  const Path own = lock_and_host(claim_);
  return std::ranges::any_of(
      std::filesystem::directory_iterator(claim_.parent_path()), [&](const Path& file) {
        const Path other = lock_and_host(file);
        if (file == claim_ || file.extension() != ".claim" || other.stem() != own.stem())
          return false;
        // A live holder on this host would have the FileLock.
        if ((other != own || !host_is_locked) && is_renewed(file)) return true;
        unlink(file.c_str());
        return false;
      });
}

bool Lease::is_renewed(const Path& rival) const {
  // The hosts' clocks may differ, so only a far older claim is taken for dead without a wait.
  std::error_code gone;
  const auto written = last_write_time(rival, gone);
  if (gone || last_write_time(claim_) - written > Seconds(20 * terms_.expiry_seconds)) return false;

  const std::string first = first_word_of(rival);
  bool announced = false;
  for (const Stopwatch watched; watched.seconds() < terms_.expiry_seconds;) {
    std::this_thread::sleep_for(Seconds(terms_.renewal_seconds / 10));
    const std::string now = first_word_of(rival);
    if (!exists(rival)) return false;
    if (now != first) return true;
    if (watched.seconds() > 3 * terms_.renewal_seconds && !std::exchange(announced, true)) {
      log::info("an earlier job left a lock in {}; it expires within {} s",
                show(rival.parent_path()), terms_.expiry_seconds);
    }
  }
  return false;
}

}  // namespace kan
