#include "model/starter.hpp"

#include <dlfcn.h>

#include "core/error.hpp"

namespace kan {

bool names_starter(const Path& model) { return model == "starter" && !is_regular_file(model); }

Path model_file(const Path& model) {
  if (!names_starter(model)) return model;
  // A build, an installation and a wheel all have it at most two folders above the library or
  // program.
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&names_starter), &library);
  for (const Path& binary : {Path("/proc/self/exe"), Path(library.dli_fname)}) {
    std::error_code missing;
    const Path folder = canonical(binary, missing).parent_path();
    for (const char* up : {".", "..", "../.."}) {
      const Path file = (folder / up / "share/kan_dist/starter/starter.h5").lexically_normal();
      if (!missing && exists(file)) return file;
    }
  }
  throw InputError(
      "the ready model, share/kan_dist/starter/starter.h5, is missing; install all of kan_dist");
}

}  // namespace kan
