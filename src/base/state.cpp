#include "base/state.hpp"

#include <array>
#include <ranges>

#include "base/hash.hpp"

namespace kan {
namespace {

template <typename Number>
Number scalar(const State& state, std::string_view path) {
  const auto& array = state.get<Array<Number>>(path);
  if (!array.shape.empty()) throw InputError("{} is not a single number", quote(path));
  return array.values.at(0);
}

void add_value(Hasher& hasher, const std::string& text) { hasher.add(text); }

template <typename Number>
void add_value(Hasher& hasher, const Array<Number>& array) {
  hasher.add_values(array.shape).add_values(array.values);
}

/// In the order of bytes, '0' comes just after the slash.
auto under(auto& entries, const std::string& group) {
  return std::ranges::subrange(entries.lower_bound(group + "/"), entries.lower_bound(group + "0"));
}

}  // namespace

void State::set_integer(const std::string& path, std::int64_t value) {
  set(path, Array<std::int64_t>{{}, {value}});
}

void State::set_real(const std::string& path, double value) {
  set(path, Array<double>{{}, {value}});
}

void State::nest(const std::string& group, State other) {
  for (auto& [path, value] : other.entries_) {
    set(fmt::format("{}/{}", group, path), std::move(value));
  }
}

State State::group(const std::string& group) const {
  State result;
  for (const auto& [path, value] : under(entries_, group))
    result.set(path.substr(group.size() + 1), value);
  return result;
}

State State::extract(const std::string& group) {
  State result;
  const auto found = under(entries_, group);
  for (auto& [path, value] : found) result.set(path.substr(group.size() + 1), std::move(value));
  entries_.erase(found.begin(), found.end());
  return result;
}

std::int64_t State::integer(std::string_view path) const {
  return scalar<std::int64_t>(*this, path);
}

double State::real(std::string_view path) const { return scalar<double>(*this, path); }

const std::string& State::text(std::string_view path) const { return get<std::string>(path); }

std::string State::checksum() const {
  Hasher hasher;
  for (const auto& [path, value] : entries_) {
    hasher.add(path).add_values(std::array{static_cast<std::uint8_t>(value.index())});
    std::visit([&](const auto& typed) { add_value(hasher, typed); }, value);
  }
  return hasher.hex();
}

}  // namespace kan
