#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "base/error.hpp"

namespace kan {

using Shape = std::vector<std::int64_t>;

/// Row-major values. A scalar has an empty shape.
template <typename Number>
struct Array {
  Shape shape;
  std::vector<Number> values;

  bool operator==(const Array&) const = default;
};

/// Everything that is saved: typed arrays and text, by slash-separated path.
class State {
 public:
  using Value = std::variant<Array<float>, Array<double>, Array<std::int64_t>, std::string>;
  using Entries = std::map<std::string, Value, std::less<>>;

  void set(const std::string& path, Value value) { entries_[path] = std::move(value); }
  void set_integer(const std::string& path, std::int64_t value);
  void set_real(const std::string& path, double value);

  /// Adds all of `other` under `group`.
  void nest(const std::string& group, State other);
  /// The entries under `group`, without that prefix.
  [[nodiscard]] State group(const std::string& group) const;
  /// The same, moved out of this state.
  State extract(const std::string& group);

  /// The getters throw InputError for a path that is missing or of another type.
  template <typename Type>
  [[nodiscard]] const Type& get(std::string_view path) const {
    const auto found = entries_.find(path);
    const Type* value = found == entries_.end() ? nullptr : std::get_if<Type>(&found->second);
    if (value == nullptr) throw InputError("{} is missing or has the wrong type", quote(path));
    return *value;
  }
  /// Moves an entry out.
  template <typename Type>
  Type take(const std::string& path) {
    std::ignore = get<Type>(path);
    return std::get<Type>(std::move(entries_.extract(path).mapped()));
  }
  [[nodiscard]] std::int64_t integer(std::string_view path) const;
  [[nodiscard]] double real(std::string_view path) const;
  [[nodiscard]] const std::string& text(std::string_view path) const;

  [[nodiscard]] const Entries& entries() const { return entries_; }
  [[nodiscard]] bool empty() const { return entries_.empty(); }

  /// A hash of every path, type, shape and value.
  [[nodiscard]] std::string checksum() const;

  bool operator==(const State&) const = default;

 private:
  Entries entries_;
};

}  // namespace kan
