#pragma once

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"

namespace kan {

/// What `interpret` makes of one of an encoder's JSON files. Throws InputError, naming the file.
template <typename Interpret>
auto read_json_file(const Path& path, const Interpret& interpret) {
  const std::string text = read_file(path);
  try {
    return interpret(nlohmann::json::parse(text));
  } catch (const nlohmann::json::exception& error) {
    throw InputError("{} is damaged ({}); get it again", show(path),
                     printable(std::string_view(error.what()).substr(0, 200)));
  } catch (const InputError& error) {
    throw InputError("{}: {}", show(path), error.what());
  }
}

}  // namespace kan
