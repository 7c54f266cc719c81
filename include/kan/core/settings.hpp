#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kan/core/files.hpp"

namespace kan {

using Names = std::vector<std::string>;
using SettingValue = std::variant<bool, std::int64_t, double, std::string, Names, Path>;

/// Declares a setting. Its default gives its type.
struct Option {
  std::string key;
  SettingValue fallback;
  std::string help;
  double least = 0;
  double most = std::numeric_limits<int>::max();
  Names choices = {};  ///< for text and lists; empty allows anything
  bool fixed = false;  ///< it shapes a model, so later tasks cannot be learned with another value
};

/// Declared settings, overridden in layers. Every value is checked as it arrives: an unknown key,
/// a wrong type or a value out of range is an InputError that says where it came from.
class Settings {
 public:
  explicit Settings(const std::vector<Option>& options);

  /// A relative path inside the file is relative to the file.
  void load_file(const Path& path);
  void load_toml(std::string_view toml, const Path& origin);

  /// Sets a value as typed on a command line; lists are separated by commas.
  void set(std::string_view key, std::string_view text, std::string_view origin);
  /// The same from KEY=VALUE.
  void assign(std::string_view assignment);

  [[nodiscard]] bool flag(std::string_view key) const { return get<bool>(key); }
  [[nodiscard]] int integer(std::string_view key) const {
    return static_cast<int>(get<std::int64_t>(key));
  }
  [[nodiscard]] double real(std::string_view key) const { return get<double>(key); }
  [[nodiscard]] const std::string& text(std::string_view key) const {
    return get<std::string>(key);
  }
  [[nodiscard]] const Names& names(std::string_view key) const { return get<Names>(key); }
  [[nodiscard]] const Path& path(std::string_view key) const { return get<Path>(key); }

  /// A value as TOML spells it.
  [[nodiscard]] std::string spelled(std::string_view key) const;
  [[nodiscard]] Names keys() const;
  [[nodiscard]] const Option& option(std::string_view key) const {
    return entry(key, "the program").option;
  }

  /// A config file that gives these very settings, with each one's explanation.
  [[nodiscard]] std::string to_toml() const;

 private:
  struct Entry {
    Option option;
    SettingValue value;
  };

  template <typename Type>
  [[nodiscard]] const Type& get(std::string_view key) const {
    return std::get<Type>(entry(key, "the program").value);
  }
  [[nodiscard]] const Entry& entry(std::string_view key, std::string_view origin) const;
  void store(const Option& option, SettingValue value, std::string_view origin);

  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace kan
