#pragma once

#include <optional>

#include "clients/client.hpp"
#include "kernels/thread_pool.hpp"
#include "model/schema.hpp"

/// Measuring a head's accuracy on reviews that it has not learned.
namespace kan::analytic {

/// Rows to be left out in turn: one of each class at a time or, from ten rows a class on, a tenth
/// of each. Of many rows only a thousand or two are, since more would tell no more.
std::vector<std::vector<int>> choose_folds(const Documents& rows);

/// Takes each fold out of the task's sums, solves the head again, and scores it on that fold. So
/// neither the penalty nor the sources are chosen with those rows in view. The folds are documents
/// with their vectors. Nothing if the rows are too few.
std::optional<Measurement> cross_validate(const Solver& solver, const Client& client,
                                          std::span<const Documents> folds, ThreadPool& pool);

/// The accuracy on documents with their vectors, whose labels number the head's classes. With
/// `balanced` every class among them weighs the same.
double accuracy_of(const Head& head, const Documents& documents, bool balanced);

}  // namespace kan::analytic
