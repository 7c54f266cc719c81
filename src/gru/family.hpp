#pragma once

#include "gru/classifier.hpp"
#include "model/family.hpp"
#include "model/options.hpp"
#include "model/trainer.hpp"

namespace kan {

/// The methods that read word vectors, as far as answering needs them. torch/learners.hpp has how
/// each learns.

using MakeClassifier = std::unique_ptr<Classifier>(Weights& weights, const Settings& settings);
MakeClassifier make_best_classifier, make_hat_classifier, make_lsc_classifier, make_srk_classifier;

struct GruMethod {
  MethodEntry entry;
  MakeClassifier* classifier = make_gru_classifier;
  bool reads_words = false;  ///< it needs Documents::words
};

const std::vector<GruMethod>& gru_methods();
/// Null for a name that is not among them.
const GruMethod* find_gru_method(const std::string& name);
TextOptions text_options(const std::string& method, const Settings& settings);

std::unique_ptr<Answerer> make_word_answerer(const Opening& opening);

/// A method's forward pass through LibTorch, from its learner's state and the vectors' width. Only
/// the calling thread may use it.
inline TrainerPart<std::unique_ptr<Classifier>(const std::string& method, const Settings& settings,
                                               const State& learner, int width)>
    make_torch_method;
inline TrainerPart<UpdateReport(UpdateStart start, Comm& world)> update_by_training;

}  // namespace kan
