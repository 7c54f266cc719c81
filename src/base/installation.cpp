#include "base/installation.hpp"

#include <dlfcn.h>

#include <cstdlib>

namespace kan {

Path installed_file(const Path& relative) {
  // A build, an installation and a wheel all start at most two folders above the library or
  // program.
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&installed_file), &library);
  for (const Path& binary : {Path("/proc/self/exe"), Path(library.dli_fname)}) {
    std::error_code missing;
    const Path folder = canonical(binary, missing).parent_path();
    for (const char* up : {".", "..", "../.."}) {
      Path file = (folder / up / relative).lexically_normal();
      if (!missing && exists(file)) return file;
    }
  }
  return {};
}

Path part_builder() {
  const char* const script = std::getenv("KAN_BUILDER");
  return script == nullptr ? "" : script;
}

}  // namespace kan
