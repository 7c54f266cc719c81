#include "base/error.hpp"
#include "encoder/download.hpp"

namespace kan {

std::optional<RemoteFile> look_up(const std::string& url, std::string& /*token*/) {
  throw InputError(
      "this build cannot fetch {}; give `data.encoder` a folder, or build with -DKAN_HUB=ON", url);
}

bool has_hash(const Path& /*path*/, const std::string& /*hash*/) { return true; }

void download(const std::string& url, const std::string& /*token*/, const RemoteFile& /*file*/,
              const Path& /*target*/) {
  std::string none;
  look_up(url, none);
}

}  // namespace kan
