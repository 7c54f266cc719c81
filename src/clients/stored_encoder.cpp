#include "clients/stored_encoder.hpp"
#include "encoder/encoder_name.hpp"
#include "model/migrations.hpp"
#include "model/options.hpp"

namespace kan {

namespace {

/// A folder or file that has moved is looked for beside the model.
std::string place_today(const std::string& place, const Path& origin) {
  std::error_code ignored;
  if (!Path(place).is_absolute() || exists(Path(place), ignored)) return place;
  const Path beside = absolute(origin).parent_path() / Path(place).filename();
  if (exists(beside, ignored)) return beside;
  throw InputError(
      "{} learned with the encoder in {}, which is gone; give `data.encoder` its place",
      show(origin), show(place));
}

/// A copy of the encoder that is given alone takes the model's update.
EncoderName name_to_open(const EncoderName& recorded, const Path& origin,
                         const std::string& given) {
  EncoderName name =
      given.empty() ? EncoderName{place_today(recorded.base, origin)} : EncoderName::parse(given);
  if (!name.update.empty() || recorded.update.empty()) return name;
  name.update = place_today(recorded.update, origin);
  if (name.update_file().empty()) {
    throw InputError(
        "{} learned with the update {}, which this installation lacks; install all of the latest "
        "kan_dist",
        show(origin), quote(name.update));
  }
  return name;
}

}  // namespace

std::shared_ptr<const Pretrained> encoder_of(const RunIdentity& identity, const Path& origin,
                                             const std::string& given, bool all_layers) {
  const auto recorded = EncoderName::recorded(identity.vectors_place, identity.vectors_fingerprint);
  const EncoderName name = name_to_open(recorded, origin, given);
  const std::string place = name.spelled();
  Settings settings(options_of<SplitOptions, EncoderOptions>());
  settings.load(identity.settings, origin);
  const auto refusal = [&] {
    return InputError(
        "{} learned with the weights, configuration and tokeniser that {} had then, and {} has "
        "others; give `data.encoder` the right ones",
        show(origin), printable(identity.vectors_place), printable(place));
  };
  const std::string commit = name.base == recorded.base ? identity.encoder_commit : "";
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
    if (is_directory(Path(name.base))) throw;
    return open(true);
  }
}

}  // namespace kan
