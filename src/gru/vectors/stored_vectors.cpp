#include "gru/vectors/stored_vectors.hpp"

#include "base/log.hpp"
#include "gru/vectors/embed.hpp"
#include "gru/vectors/synthetic.hpp"

namespace kan {
namespace {

Path find_vectors(const Path& recorded, const Path& model) {
  std::error_code ignored;
  for (const Path& place : {recorded, model.parent_path() / recorded.filename()}) {
    if (is_regular_file(place, ignored)) return place;
  }
  throw InputError(
      "{} was trained with the vectors in {}, which are gone; give `data.vectors` their place",
      show(model), show(recorded));
}

}  // namespace

ModelVectors vectors_of(const StoredModel& model, const Path& origin, const Path& given) {
  const RunIdentity& identity = model.identity;
  ModelVectors found{open_stored_vectors(origin, model_format), ""};
  if (!given.empty() && found.vectors) log::info("{} holds its own vectors", show(origin));
  if (!found.vectors && given.empty() && identity.synthetic) {
    found = {synthetic_vectors(), std::string(demonstration_vectors)};
  } else if (!found.vectors) {
    const Path place = given.empty() ? find_vectors(identity.vectors_place, origin) : given;
    found.vectors = open_vectors(place);
    found.place = canonical(place).string();
  }
  if (found.vectors->fingerprint() != identity.vectors_fingerprint) {
    throw InputError(
        "{} was trained with other vectors than those in {}; give `data.vectors` the right ones",
        show(origin), show(found.place.empty() ? origin : Path(found.place)));
  }
  return found;
}

}  // namespace kan
