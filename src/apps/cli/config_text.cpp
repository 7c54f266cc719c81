#include "apps/cli/config_text.hpp"

#include <cstdlib>
#include <map>
#include <mutex>

#include "base/files.hpp"
#include "base/hash.hpp"

namespace kan::cli {
namespace {

std::mutex mutex;
std::map<std::string, std::string> texts_read;

std::string variable_for(const std::string& path) {
  return "KAN_PIPED_CONFIG_" + Hasher().add(path).hex();
}

}  // namespace

std::string config_text(const std::string& path) {
  const std::scoped_lock lock(mutex);
  if (!texts_read.contains(path)) {
    const char* carried = std::getenv(variable_for(path).c_str());
    texts_read.emplace(path, carried != nullptr ? carried : read_file(path));
  }
  return texts_read.at(path);
}

void carry_piped_configs_over_exec() {
  const std::scoped_lock lock(mutex);
  for (const auto& [path, text] : texts_read) {
    if (!is_regular_file(Path(path))) setenv(variable_for(path).c_str(), text.c_str(), 1);
  }
}

}  // namespace kan::cli
