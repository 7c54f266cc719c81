#pragma once

#include "clients/routes.hpp"
#include "model/schema.hpp"

namespace kan::analytic {

/// For each of a model's tasks, its place in the order of names. Everything is stored and added in
/// that order, so that the order of learning leaves no mark.
std::vector<std::size_t> places_by_name(std::span<const TaskRecord> tasks);

/// All that answering needs, which is a model file's tensors.
struct Heads {
  /// Throws InputError for tensors that do not fit the tasks or each other.
  static Heads load(State tensors, std::span<const TaskRecord> tasks);
  [[nodiscard]] State save() const;

  [[nodiscard]] std::size_t width() const { return tasks.front().centre.size(); }

  std::vector<Head> tasks;  ///< in order of name
  std::optional<Head> general;
  std::optional<Routes> routes;
  std::vector<Terms> terms;  ///< none in an export
  std::vector<TextRules> text_rules;
};

/// Leaves only the heads and, if `task` is given, only that task's. Throws InputError.
void strip_for_export(StoredModel& model, const Path& origin, const std::string& task);

}  // namespace kan::analytic
