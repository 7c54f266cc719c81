#pragma once

#include <cstdint>
#include <optional>

#include "base/files.hpp"

/// Files of the hub, over HTTP. `token` may be empty, and goes to no other host. Both functions
/// throw InputError.
namespace kan {

struct RemoteFile {
  std::string commit;
  std::string hash;       ///< SHA-256 or, for a small file, Git's SHA-1
  std::int64_t size = 0;  ///< -1 if the server does not say
};

/// Nothing if there is no such file. It clears a token that is refused and not needed.
std::optional<RemoteFile> look_up(const std::string& url, std::string& token);

/// `hash` is of either kind. A build that cannot download has no way to tell, and says true.
bool has_hash(const Path& path, const std::string& hash);

/// Goes on from what an earlier try left, shows its progress, and makes `target`, which must not
/// exist, only from bytes that have the file's hash.
void download(const std::string& url, const std::string& token, const RemoteFile& file,
              const Path& target);

}  // namespace kan
