#include "model/vectors.hpp"

#include "core/log.hpp"
#include "encoders/embed.hpp"
#include "encoders/pretrained/pretrained.hpp"
#include "encoders/synthetic.hpp"
#include "model/options.hpp"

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

std::shared_ptr<const Pretrained> encoder_of(const RunIdentity& identity, const Path& origin,
                                             const std::string& given) {
  std::string place = given.empty() ? identity.vectors_place : given;
  if (std::error_code ignored;
      given.empty() && Path(place).is_absolute() && !is_directory(Path(place), ignored)) {
    const Path beside = absolute(origin).parent_path() / Path(place).filename();
    if (!is_directory(beside, ignored)) {
      throw InputError(
          "{} learned with the encoder in {}, which is gone; give `data.encoder` its place",
          show(origin), show(place));
    }
    place = beside;
  }
  Settings settings(options_of<SplitOptions, EncoderOptions>());
  settings.load(identity.settings, origin);
  const auto refusal = [&] {
    return InputError(
        "{} learned with the weights, configuration and tokeniser that {} had then, and {} has "
        "others; give `data.encoder` the right ones",
        show(origin), printable(identity.vectors_place), printable(place));
  };
  const auto open = [&](bool verify) {
    const std::string commit = place == identity.vectors_place ? identity.encoder_commit : "";
    try {
      auto pretrained = std::make_shared<const Pretrained>(WantedEncoder{place, commit, verify},
                                                           settings.get<EncoderOptions>());
      if (!matches_fingerprint(identity.vectors_fingerprint, pretrained->fingerprint()))
        throw refusal();
      return pretrained;
    } catch (const TooFewLayers&) {
      throw refusal();
    }
  };
  // A whole fingerprint shows any damage. The cache's own hashes then say which file to fetch
  // again.
  if (first_part_of(identity.vectors_fingerprint) == identity.vectors_fingerprint)
    return open(true);
  try {
    return open(false);
  } catch (const InputError&) {
    if (is_directory(Path(place))) throw;
    return open(true);
  }
}

}  // namespace kan
