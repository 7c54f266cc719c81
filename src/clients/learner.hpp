#pragma once

#include "clients/encoding.hpp"
#include "clients/head.hpp"
#include "model/learning/corpus.hpp"
#include "model/learning/learner.hpp"

/// `analytic` on rows that ranks encode together.
namespace kan::analytic {

using SeeVector = std::function<void(int row, std::span<const float> vector)>;

/// The totals of these rows, for Sums::from_totals. `see` gets the vectors that this rank makes.
/// Collective.
std::vector<double> add_up(const Documents& rows, std::size_t classes, Encoding& encoding,
                           const ProgressStore& store, const SeeVector& see = {});

/// Gives every task its totals, and its dev and test splits their vectors. They are kept in
/// `folder`, so that this is done once for all orders, and resumes. Collective.
void encode_corpus(Corpus& corpus, Encoding& encoding, const Path& folder);

/// Removes what `encode_corpus` kept, and the folder unless it holds anything else.
void remove_encoded(const Path& folder);

/// [documents, classes], from their vectors.
Array<float> logits_for(const Head& head, const Documents& documents);

/// For the tasks of such a corpus. It solves every head again after each task.
std::unique_ptr<Learner> make_learner(const RunIdentity& run, int threads, Comm& group);

}  // namespace kan::analytic
