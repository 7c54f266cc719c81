#include "model/starter.hpp"

#include "base/error.hpp"
#include "base/installation.hpp"

namespace kan {

bool names_starter(const Path& model) {
  return (model == "starter" || model == multilingual_starter) && !is_regular_file(model);
}

Path starter_file(const char* name) {
  const Path relative = Path("share/kan_dist/starter") / name;
  Path file = installed_file(relative);
  if (file.empty())
    throw InputError("the ready model's {} is missing; install all of kan_dist", show(relative));
  return file;
}

Path model_file(const Path& model) {
  if (!names_starter(model)) return model;
  return starter_file(model == multilingual_starter ? "multilingual.h5" : "starter.h5");
}

}  // namespace kan
