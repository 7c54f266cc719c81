#pragma once

#include <optional>
#include <vector>

#include "model/predictor.hpp"
#include "papers/domains/domain_model.hpp"

namespace kan {

/// Sends each review to the task that is named like its domain.
class Router {
 public:
  /// `domains` is where `model` came from. Throws InputError if no domain has a task.
  Router(const Predictor& predictor, DomainModel model, const Path& domains);

  /// The question's task is not read. An answer's similarity is its domain's probability.
  std::vector<Answer> answer(Question question, std::span<const std::string> texts);

 private:
  const Predictor& predictor_;
  DomainModel domains_;
  std::vector<std::optional<int>> tasks_;  ///< by domain
};

}  // namespace kan
