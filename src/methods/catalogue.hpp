#pragma once

#include <memory>
#include <string>
#include <vector>

#include "infer/layers/classifier.hpp"
#include "model/options.hpp"

/// The methods, as far as answering needs them. train.hpp has how each learns.
namespace kan {

using MakeClassifier = std::unique_ptr<Classifier>(Weights& weights, const Settings& settings);
MakeClassifier make_best_classifier, make_hat_classifier, make_lsc_classifier, make_srk_classifier;

struct MethodEntry {
  std::string name;
  double cost;                                       ///< training time, as a multiple of ncl's
  Options options = {};                              ///< those that only this method reads
  MakeClassifier* classifier = make_gru_classifier;  ///< over word vectors
  bool reads_words = false;                          ///< it needs Documents::words
  bool continual = true;        ///< if not, it learns `pool_tasks` of all its tasks, as task 0
  SpelledSettings recipe = {};  ///< what its name alone changes of the defaults
};

const std::vector<MethodEntry>& method_catalogue();
Names method_names();

/// Throws InputError for a name that is not in the catalogue.
const MethodEntry& find_method(const std::string& name);

/// The settings that decide a method's numbers, and that its models record.
Options decisive_options(const std::string& method);

/// Those of a stored model. Throws InputError for any other, which might steer the program.
Settings recorded_settings(const RunIdentity& identity, const Path& origin);

TextOptions text_options(const std::string& method, const Settings& settings);

}  // namespace kan
