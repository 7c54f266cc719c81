#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/files.hpp"

namespace kan {

using Names = std::vector<std::string>;
using SettingValue = std::variant<bool, std::int64_t, double, std::string, Names, Path>;

/// Values by key, as TOML spells them.
using SpelledSettings = std::map<std::string, std::string>;

struct Limits {
  double least = 0;
  double most = std::numeric_limits<int>::max();
  bool fixed = false;  ///< it shapes a model, so later tasks cannot be learned with another value
};

/// A setting's declaration. Its default gives its type.
struct Option {
  std::string key;
  SettingValue fallback;
  std::string help;
  Limits limits = {};
  Names choices = {};  ///< for text and lists; empty allows anything
};
using Options = std::vector<Option>;

class Settings;

/// The base of a struct of typed settings. Each member's initialiser is its whole declaration:
///
///     struct EwcOptions : OptionGroup {
///       double lambda = real("ewc.lambda", 5000, "weight of the penalty", {0, 1e12});
///     };
///
/// `EwcOptions{}` holds the defaults, and `settings.get<EwcOptions>()` the user's values.
struct OptionGroup {
  /// Gives each member its value while the struct is being made.
  std::function<SettingValue(const Option&)> resolve = [](const Option& one) {
    return one.fallback;
  };

  [[nodiscard]] bool flag(const char* key, bool fallback, const char* help,
                          Limits limits = {}) const;
  [[nodiscard]] int integer(const char* key, int fallback, const char* help,
                            Limits limits = {}) const;
  [[nodiscard]] double real(const char* key, double fallback, const char* help,
                            Limits limits) const;
  [[nodiscard]] std::string text(const char* key, const char* fallback, const char* help,
                                 Names choices = {}, Limits limits = {}) const;
  [[nodiscard]] Names list(const char* key, Names fallback, const char* help,
                           Names choices = {}) const;
  [[nodiscard]] Path path(const char* key, const char* fallback, const char* help) const;

  /// `choices` are in the order of the enumerators, and the first is the default.
  template <typename Enum>
  [[nodiscard]] Enum choice(const char* key, const char* help, const Names& choices) const {
    const std::string chosen = text(key, choices.front().c_str(), help, choices);
    return static_cast<Enum>(std::ranges::find(choices, chosen) - choices.begin());
  }
};

template <typename... Groups>
Options options_of() {
  Options all;
  const auto collect = [&](const Option& one) { return all.emplace_back(one).fallback; };
  (static_cast<void>(Groups{collect}), ...);
  return all;
}

/// The base of the groups whose owners draw random numbers.
struct SeededOptions : OptionGroup {
  int seed = integer("experiment.seed", 0, "decides orders, starting weights, batches and dropout");
};

/// Declared settings, overridden in layers. Every value is checked as it arrives: an unknown key,
/// a wrong type or a value out of range is an InputError that says where it came from.
class Settings {
 public:
  explicit Settings(const Options& options = {}) { declare(options); }
  void declare(const Options& options);

  /// A relative path inside the text is relative to the file `origin`.
  void load_toml(std::string_view toml, const Path& origin);
  void load(const SpelledSettings& values, const Path& origin);

  /// Sets a value as a user would type it; lists are separated by commas.
  void set(std::string_view key, std::string_view text, std::string_view origin);
  /// The same from KEY=VALUE.
  void assign(std::string_view assignment);

  template <typename Group>
  [[nodiscard]] Group get() const {
    return Group{[this](const Option& one) { return entry(one.key, "the program").value; }};
  }

  [[nodiscard]] Options options() const;
  [[nodiscard]] SpelledSettings spelled(const Options& some) const;
  [[nodiscard]] SpelledSettings spelled() const { return spelled(options()); }

  /// A config file that gives these very settings, with each one's explanation. The keys of
  /// `left_open` are commented out, with that remark.
  [[nodiscard]] std::string to_toml(const std::map<std::string, std::string>& left_open = {}) const;

 private:
  struct Entry {
    Option option;
    SettingValue value;
  };

  [[nodiscard]] const Entry& entry(std::string_view key, std::string_view origin) const;
  void store(const Option& option, SettingValue value, std::string_view origin);

  std::map<std::string, Entry, std::less<>> entries_;
};

/// Lays the user's choices over some settings.
using Overrides = std::function<Settings(Settings base)>;

}  // namespace kan
