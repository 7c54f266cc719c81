#include "apps/server/keys.hpp"

#include <algorithm>

#include "apps/server/refusal.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "tables/line_reader.hpp"

namespace kan::server {
namespace {

/// What a bearer token may hold. So a line of CSV or TOML is refused, and not misread.
bool is_token(std::string_view key) {
  return std::ranges::all_of(ascii_lower(key), [](char letter) {
    return std::string_view("abcdefghijklmnopqrstuvwxyz0123456789-._~+/=").find(letter) !=
           std::string_view::npos;
  });
}

/// In a time that does not tell how much of a guess was right.
bool same_secret(std::string_view guess, std::string_view secret) {
  std::size_t difference = guess.size() ^ secret.size();
  for (std::size_t i = 0; i < guess.size(); ++i)
    difference |= static_cast<unsigned char>(guess[i] ^ secret[i % secret.size()]);
  return difference == 0;
}

}  // namespace

Keys::Keys(const Path& file) {
  constexpr std::size_t shortest = 16;
  LineReader lines(file);
  while (const auto whole = lines.next()) {
    const std::string_view line = trim(*whole);
    if (line.empty() || line.starts_with('#')) continue;
    const std::string_view key = line.substr(0, line.find_first_of(" \t"));
    const std::string_view task = trim(line.substr(key.size()));
    if (task.empty() || key.size() < shortest || !is_token(key)) {
      throw InputError(
          "{}: write a key of {} or more letters and digits, a space, and one task's name or *",
          lines.place(), shortest);
    }
    Access& access = by_key_[std::string(key)];
    access.key = Hasher().add(key).value();
    access.all |= task == "*";
    access.tasks.emplace(task);
    if (task != "*") task_by_place_[lines.place()] = task;
  }
}

void Keys::warn_of_others_than(const Names& tasks) const {
  for (const auto& [place, task] : task_by_place_) {
    if (std::ranges::count(tasks, task) == 0)
      log::warn("{}: the model has no such task; all of the line after the key is its name", place);
  }
}

const Access& Keys::admit(std::string_view authorization) const {
  constexpr std::string_view scheme = "bearer ";
  if (!ascii_lower(authorization).starts_with(scheme))
    throw Refusal(401, "send a key, as the header Authorization: Bearer KEY");
  const std::string_view guess = trim(authorization.substr(scheme.size()));
  const Access* found = nullptr;
  for (const auto& [key, access] : by_key_) {
    if (same_secret(guess, key)) found = &access;
  }
  if (found == nullptr) throw Refusal(401, "that key is not known");
  return *found;
}

}  // namespace kan::server
