#include "encoder/encoder_name.hpp"

#include "base/installation.hpp"

namespace kan {

EncoderName EncoderName::parse(const std::string& name) {
  if (std::error_code unreadable; is_directory(Path(name), unreadable)) return {name};
  // A folder's name may have plus signs too.
  for (auto at = name.find('+'); at != std::string::npos; at = name.find('+', at + 1)) {
    EncoderName parts{name.substr(0, at), name.substr(at + 1)};
    if (!parts.update_file().empty()) return parts;
  }
  return {name};
}

EncoderName EncoderName::recorded(const std::string& place, std::string_view fingerprint) {
  if (place.find('+') == std::string::npos || without_update(fingerprint) == fingerprint)
    return {place};
  if (EncoderName found = parse(place); !found.update.empty()) return found;
  const auto parted_at = [&](std::size_t at) {
    return EncoderName{place.substr(0, at), place.substr(at + 1)};
  };
  // A file is recorded by its whole path, in which a folder such as c++ looks like the join.
  const std::size_t first = place.find("+/");
  if (first == std::string::npos || !place.ends_with(".safetensors"))
    return parted_at(place.rfind('+'));
  for (std::size_t at = first; at != std::string::npos; at = place.find("+/", at + 1)) {
    if (std::error_code unreadable; is_directory(Path(place.substr(0, at)), unreadable))
      return parted_at(at);
  }
  return parted_at(first);
}

Path EncoderName::update_file() const {
  if (names_file()) {
    std::error_code unreadable;
    return is_regular_file(Path(update), unreadable) ? update : "";
  }
  constexpr std::size_t longest_word = 64;
  if (update.empty() || update.size() > longest_word || update.find('/') != std::string::npos)
    return {};
  return installed_file("share/kan_dist/starter/" + update + ".safetensors");
}

std::string without_update(std::string_view fingerprint) {
  std::string plain(fingerprint);
  if (const std::size_t at = plain.find('+'); at != std::string::npos)
    plain.erase(at, plain.find('-', at) - at);
  return plain;
}

}  // namespace kan
