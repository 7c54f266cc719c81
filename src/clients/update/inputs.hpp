#pragma once

#include "clients/client.hpp"
#include "model/learning/corpus.hpp"
#include "model/learning/start.hpp"

namespace kan {

/// All that an update of an `analytic` model reads, checked before any of it is encoded. Throws
/// InputError.
struct ClientInputs : UpdateStart {
  explicit ClientInputs(UpdateStart start);

  [[nodiscard]] const Task& task() const { return corpus.tasks.at(request.task); }

  Corpus corpus;  ///< of the one task
  std::vector<std::pair<int, Documents>> checks;
  analytic::Terms terms;

 private:
  [[nodiscard]] const analytic::Terms& terms_of(int task) const;
  void read_reviews();
  void settle_terms(const Task& read);

  std::vector<analytic::Terms> learned_terms_;  ///< in order of name
};

}  // namespace kan
