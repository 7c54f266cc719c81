#pragma once

#include <cstdint>
#include <string>
#include <thread>

#include "base/files.hpp"

namespace kan {

/// An advisory fcntl lock, which the system releases when its process ends, however it ends. NFS
/// and GPFS honour it across hosts. BeeGFS and Lustre may honour it only within one, and not say
/// so.
class FileLock {
 public:
  enum class Outcome : std::uint8_t { held, busy, unsupported };
  enum class Mode : std::uint8_t { exclusive, shared };

  explicit FileLock(const Path& path);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

  /// Waits up to `seconds` for another holder to let go.
  [[nodiscard]] Outcome acquire(double seconds, Mode mode = Mode::exclusive) const;

 private:
  int descriptor_;
};

/// Differs between hosts, and between two boots of one.
std::string host_identity();

struct LeaseTerms {
  double renewal_seconds = 1;
  double expiry_seconds = 30;
  std::string host = host_identity();
};

/// An exclusive lock that holds across hosts on any shared file system: a FileLock, and beside it a
/// claim file that a thread keeps renewing. A claim that stays unchanged for long is a dead job's.
class Lease {
 public:
  explicit Lease(const Path& lock_file, LeaseTerms terms = {});
  ~Lease() { withdraw(); }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  /// False if a live holder has not let go within `seconds`.
  [[nodiscard]] bool acquire(double seconds);

  /// False once another has taken the lease, because this process was frozen until it expired.
  [[nodiscard]] bool held() const { return exists(claim_); }

 private:
  void stake();
  void withdraw();
  [[nodiscard]] bool has_live_rival(bool host_is_locked) const;
  [[nodiscard]] bool is_renewed(const Path& rival) const;

  FileLock lock_;
  LeaseTerms terms_;
  Path claim_;  ///< LOCK_FILE.HOST.RANDOM.claim
  std::jthread renewer_;
};

}  // namespace kan
