#include "clients/stored_encoder.hpp"
#include "model/migrations.hpp"
#include "model/options.hpp"

namespace kan {

std::shared_ptr<const Pretrained> encoder_of(const RunIdentity& identity, const Path& origin,
                                             const std::string& given, bool all_layers) {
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
  const std::string commit = place == identity.vectors_place ? identity.encoder_commit : "";
  const auto open_as = [&](bool main_file_only) {
    try {
      auto pretrained = std::make_shared<const Pretrained>(
          WantedEncoder{place, commit, /*verify=*/false, all_layers, main_file_only},
          settings.get<EncoderOptions>());
      if (!matches_fingerprint(identity.vectors_fingerprint, pretrained->fingerprint()))
        throw refusal();
      return pretrained;
    } catch (const TooFewLayers&) {
      throw refusal();
    }
  };
  const auto open = [&](bool verify) {
    // What cannot be fetched is not asked for twice.
    find_encoder({place, commit, verify});
    try {
      return open_as(false);
    } catch (const InputError&) {
      return open_as(true);
    }
  };
  // A whole fingerprint shows any damage. The cache's own hashes then say which file to fetch
  // again.
  if (first_part_of(identity.vectors_fingerprint) == identity.vectors_fingerprint)
    return open(true);
  find_encoder({place, commit, /*verify=*/false});
  try {
    return open(false);
  } catch (const InputError&) {
    if (is_directory(Path(place))) throw;
    return open(true);
  }
}

}  // namespace kan
