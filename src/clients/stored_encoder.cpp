#include "clients/stored_encoder.hpp"
#include "encoder/encoder_name.hpp"
#include "encoder/low_rank_update.hpp"
#include "model/migrations.hpp"
#include "model/options.hpp"

namespace kan {

namespace {

Path beside(const Path& origin, const Path& place) {
  return absolute(origin).parent_path() / place.filename();
}

/// A folder that has moved is looked for beside the model.
std::string folder_today(const std::string& place, const Path& origin) {
  std::error_code ignored;
  if (!Path(place).is_absolute() || exists(Path(place), ignored)) return place;
  if (exists(beside(origin, place), ignored)) return beside(origin, place);
  throw InputError(
      "{} learned with the encoder in {}, which is gone; give `data.encoder` its place",
      show(origin), show(place));
}

/// All updates start with one file name, so only its fingerprint tells the model's own.
std::string update_today(const EncoderName& recorded, std::string_view fingerprint,
                         const Path& origin) {
  if (!recorded.names_file()) {
    if (!recorded.update_file().empty()) return recorded.update;
    throw InputError(
        "{} learned with the update {}, which this installation lacks; install all of the latest "
        "kan_dist",
        show(origin), quote(recorded.update));
  }
  for (const Path& file : {Path(recorded.update), beside(origin, recorded.update)}) {
    std::error_code unreadable;
    if (is_regular_file(file, unreadable) &&
        fingerprint.find(LowRankUpdate(file).fingerprint()) != std::string_view::npos)
      return file;
  }
  throw InputError(
      "{} learned with the update {}, which is gone or has changed; put that file beside the "
      "model, or give `data.encoder` as {}+FILE",
      show(origin), show(recorded.update), printable(recorded.base));
}

/// A copy of the encoder that is given alone takes the model's update.
EncoderName name_to_open(const EncoderName& recorded, std::string_view fingerprint,
                         const Path& origin, const std::string& given) {
  EncoderName name =
      given.empty() ? EncoderName{folder_today(recorded.base, origin)} : EncoderName::parse(given);
  if (name.update.empty() && !recorded.update.empty())
    name.update = update_today(recorded, fingerprint, origin);
  return name;
}

}  // namespace

std::shared_ptr<const Pretrained> encoder_of(const RunIdentity& identity, const Path& origin,
                                             const std::string& given, bool all_layers) {
  const auto recorded = EncoderName::recorded(identity.vectors_place, identity.vectors_fingerprint);
  const EncoderName name = name_to_open(recorded, identity.vectors_fingerprint, origin, given);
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
