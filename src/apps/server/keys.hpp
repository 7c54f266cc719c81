#pragma once

#include <map>
#include <set>

#include "base/settings.hpp"

namespace kan::server {

/// The tasks that a caller may use, or even know of.
struct Access {
  [[nodiscard]] bool opens(const std::string& task) const { return all || tasks.contains(task); }

  bool all = false;
  std::uint64_t key = 0;  ///< a hash of it, by which its requests share one turn
  std::set<std::string> tasks;
};

class Keys {
 public:
  /// A line is a key, white space, and a task's name or * for all. Throws InputError, with no word
  /// of the line in it.
  explicit Keys(const Path& file);

  /// From an Authorization header. Throws Refusal.
  [[nodiscard]] const Access& admit(std::string_view authorization) const;

  /// Of each line whose task is none of these.
  void warn_of_others_than(const Names& tasks) const;

 private:
  std::map<std::string, Access> by_key_;
  std::map<std::string, std::string> task_by_place_;
};

}  // namespace kan::server
