#include "base/settings.hpp"

#include <fmt/ranges.h>

#include <toml++/toml.h>
#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <sstream>

#include <atomic>
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/retired_settings.hpp"
#include "base/text.hpp"

namespace kan {
namespace {

// For each type of setting: how it is read from a command line, read from TOML, and spelled.

std::optional<SettingValue> from_text(bool /*type*/, std::string_view text) {
  const std::string word = ascii_lower(text);
  if (word != "true" && word != "false") return std::nullopt;
  return word == "true";
}

template <typename Number>
  requires std::is_arithmetic_v<Number>
std::optional<SettingValue> from_text(Number /*type*/, std::string_view text) {
  return parse_number<Number>(text);
}

std::optional<SettingValue> from_text(const std::string& /*type*/, std::string_view text) {
  return std::string(text);
}

std::optional<SettingValue> from_text(const Path& /*type*/, std::string_view text) {
  return Path(text);
}

std::optional<SettingValue> from_text(const Names& /*type*/, std::string_view text) {
  Names names;
  for (const std::string_view name : split(text, ',')) {
    if (!trim(name).empty()) names.emplace_back(trim(name));
  }
  return names;
}

template <typename Type>
std::optional<SettingValue> from_toml(const Type& /*type*/, const toml::node& node) {
  return node.value_exact<Type>();
}

std::optional<SettingValue> from_toml(double /*type*/, const toml::node& node) {
  return node.value<double>();
}

std::optional<SettingValue> from_toml(const Path& /*type*/, const toml::node& node) {
  const auto text = node.value_exact<std::string>();
  if (!text) return std::nullopt;
  return text->empty() ? Path() : Path(*node.source().path).parent_path() / *text;
}

std::optional<SettingValue> from_toml(const Names& type, const toml::node& node) {
  if (const auto text = node.value_exact<std::string>()) return from_text(type, *text);
  if (!node.is_array()) return std::nullopt;
  Names names;
  for (const toml::node& element : *node.as_array()) {
    const auto name = element.value_exact<std::string>();
    if (!name) return std::nullopt;
    names.push_back(*name);
  }
  return names;
}

template <typename Number>
  requires std::is_arithmetic_v<Number>
std::string spell(Number value) {
  return fmt::format("{}", value);
}

std::string spell(const std::string& text) {
  std::ostringstream stream;
  stream << toml::toml_formatter(toml::value<std::string>(text),
                                 toml::format_flags::allow_unicode_strings);
  return stream.str();
}

// Absolute, since a relative path would be read from wherever the text is saved.
std::string spell(const Path& path) { return spell(path.empty() ? "" : absolute(path).string()); }

std::string spell(const Names& names) {
  Names spelled;
  for (const std::string& name : names) spelled.push_back(spell(name));
  return fmt::format("[{}]", fmt::join(spelled, ", "));
}

std::string spell_any(const SettingValue& value) {
  return std::visit([](const auto& typed) { return spell(typed); }, value);
}

std::string_view type_name(const Option& option) {
  constexpr std::array names{"true or false", "a whole number",  "a number",
                             "text",          "a list of names", "a path"};
  return names.at(option.fallback.index());
}

void check_choice(const Option& option, const std::string& word, std::string_view origin) {
  if (option.choices.empty() || std::ranges::count(option.choices, word) > 0) return;
  throw InputError("{}: {} cannot be {}; did you mean '{}'? The choices are {}", origin, option.key,
                   quote(word), nearest(word, option.choices), fmt::join(option.choices, ", "));
}

void check_range(const Option& option, double number, std::string_view origin) {
  if (number >= option.limits.least && number <= option.limits.most) return;
  throw InputError("{}: {} cannot be {}; choose from {} to {}", origin, option.key, number,
                   option.limits.least, option.limits.most);
}

void for_each_leaf(const toml::table& table, const std::string& prefix,
                   const std::function<void(const std::string&, const toml::node&)>& visit) {
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string(name.str());
    if (node.is_table()) {
      for_each_leaf(*node.as_table(), key + ".", visit);
    } else {
      visit(key, node);
    }
  }
}

}  // namespace

bool OptionGroup::flag(const char* key, bool fallback, const char* help, Limits limits) const {
  return std::get<bool>(resolve({key, fallback, help, limits}));
}

int OptionGroup::integer(const char* key, int fallback, const char* help, Limits limits) const {
  return static_cast<int>(std::get<std::int64_t>(resolve({key, fallback, help, limits})));
}

double OptionGroup::real(const char* key, double fallback, const char* help, Limits limits) const {
  return std::get<double>(resolve({key, fallback, help, limits}));
}

std::string OptionGroup::text(const char* key, const char* fallback, const char* help,
                              Names choices, Limits limits) const {
  return std::get<std::string>(
      resolve({key, std::string(fallback), help, limits, std::move(choices)}));
}

Names OptionGroup::list(const char* key, Names fallback, const char* help, Names choices) const {
  return std::get<Names>(resolve({key, std::move(fallback), help, {}, std::move(choices)}));
}

Path OptionGroup::path(const char* key, const char* fallback, const char* help) const {
  return std::get<Path>(resolve({key, Path(fallback), help}));
}

void Settings::declare(const Options& options) {
  for (const Option& option : options) entries_[option.key] = {option, option.fallback};
}

void Settings::load(const SpelledSettings& values, const Path& origin) {
  for (const auto& [key, value] : values) load_toml(fmt::format("{} = {}", key, value), origin);
}

void Settings::load_toml(std::string_view toml, const Path& origin) {
  toml::table table;
  try {
    table = toml::parse(toml, origin.string());
  } catch (const toml::parse_error& error) {
    throw InputError(
        "{}:{}: {}. Write TOML in UTF-8, with text in quotes; `dry_run` prints a sample",
        show(origin), error.source().begin.line, printable(error.description()));
  }
  Names retired;
  for_each_leaf(table, "", [&](const std::string& key, const toml::node& node) {
    if (std::ranges::count(retired_settings, key) > 0) {
      retired.push_back(key);
      return;
    }
    const std::string place = fmt::format("{}:{}", show(origin), node.source().begin.line);
    const Option& option = entry(key, place).option;
    auto value =
        std::visit([&](const auto& type) { return from_toml(type, node); }, option.fallback);
    if (!value) {
      throw InputError("{}: {} must be {}, as in {}", place, key, type_name(option),
                       spell_any(option.fallback));
    }
    store(option, std::move(*value), place);
  });
  // A command reads its config once for each method.
  if (static std::atomic_flag warned; !retired.empty() && !warned.test_and_set())
    log::warn("{}: ignoring {}, which this release no longer has", show(origin),
              fmt::join(retired, ", "));
}

void Settings::set(std::string_view key, std::string_view text, std::string_view origin) {
  const Option& option = entry(key, origin).option;
  auto value = std::visit([&](const auto& type) { return from_text(type, text); }, option.fallback);
  if (!value) {
    throw InputError("{}: {} must be {}, not {}", origin, key, type_name(option), quote(text));
  }
  store(option, std::move(*value), origin);
}

void Settings::assign(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    throw InputError("`set` {}: write KEY=VALUE, as in train.patience=3", quote(assignment));
  }
  set(trim(assignment.substr(0, equals)), trim(assignment.substr(equals + 1)), worded("`set`"));
}

Options Settings::options() const {
  Options all;
  for (const auto& [key, entry] : entries_) all.push_back(entry.option);
  return all;
}

SpelledSettings Settings::spelled(const Options& some) const {
  SpelledSettings values;
  for (const Option& one : some) values[one.key] = spell_any(entry(one.key, "the program").value);
  return values;
}

std::string Settings::to_toml(const std::map<std::string, std::string>& left_open) const {
  std::string toml;
  std::string section;
  for (const auto& [key, entry] : entries_) {
    const std::size_t dot = key.find('.');
    if (key.substr(0, dot) != section) {
      section = key.substr(0, dot);
      toml += fmt::format("{}[{}]\n", toml.empty() ? "" : "\n", section);
    }
    const std::string line = fmt::format("{} = {}", key.substr(dot + 1), spell_any(entry.value));
    toml += left_open.contains(key)
                ? fmt::format("# {:26} # {}; {}\n", line, entry.option.help, left_open.at(key))
                : fmt::format("{:28} # {}\n", line, entry.option.help);
  }
  return toml;
}

const Settings::Entry& Settings::entry(std::string_view key, std::string_view origin) const {
  const auto found = entries_.find(key);
  if (found == entries_.end()) {
    if (std::ranges::count(retired_settings, key) > 0)
      throw InputError("{}: this release no longer has the setting {}; leave it out", origin, key);
    Names keys;
    for (const auto& known : entries_) keys.push_back(known.first);
    throw InputError("{}: unknown setting {}; did you mean '{}'?", origin, quote(key),
                     nearest(key, keys));
  }
  return found->second;
}

void Settings::store(const Option& option, SettingValue value, std::string_view origin) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) {
    check_range(option, static_cast<double>(*whole), origin);
  } else if (const auto* real = std::get_if<double>(&value)) {
    check_range(option, *real, origin);
  } else if (const auto* word = std::get_if<std::string>(&value)) {
    check_choice(option, *word, origin);
  } else if (const auto* names = std::get_if<Names>(&value)) {
    for (const std::string& name : *names) {
      check_choice(option, name, origin);
      if (std::ranges::count(*names, name) > 1) {
        throw InputError("{}: {} lists {} twice; remove one", origin, option.key, quote(name));
      }
    }
  }
  entries_[option.key].value = std::move(value);
}

}  // namespace kan
