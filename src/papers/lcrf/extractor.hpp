#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/settings.hpp"
#include "base/state.hpp"
#include "papers/lcrf/conllu.hpp"

namespace kan::aspects {

struct AspectOptions : OptionGroup {
  double penalty =
      real("aspects.penalty", 0.5, "weight of the squared weights in the loss", {1e-6, 1e6});
  int max_steps = integer("aspects.max_steps", 300, "most steps of L-BFGS", {1});
  int least_domains = integer("aspects.least_domains", 2,
                              "domains that must give an aspect before it is reliable", {1});
  int max_rounds = integer("aspects.max_rounds", 10, "most extractions from one domain", {1});
};

/// Each is its words with spaces between.
using Aspects = std::set<std::string>;
/// What was extracted from each past domain.
using Store = std::map<std::string, Aspects>;

using Span = std::pair<std::size_t, std::size_t>;
std::vector<Span> spans_in(const Labelling& labels);

struct Extraction {
  std::vector<Labelling> labels;  ///< for each sentence
  Aspects found;
  Aspects reliable;  ///< those that its features counted as known
};

/// L-CRF (Shu, Xu and Liu 2017). The CRF is trained once. It improves only because its
/// features tell whether a word or its neighbour belongs to a reliable aspect.
class Extractor {
 public:
  /// The sentences must have labels.
  Extractor(std::span<const Sentences> products, const AspectOptions& options);
  /// Throws InputError if the parts do not fit.
  explicit Extractor(const State& state);
  [[nodiscard]] State save() const;

  /// The plain CRF, for which the training data's aspects and `more` are reliable.
  [[nodiscard]] Extraction extract(const Sentences& sentences, const Aspects& more = {}) const;

  /// Extracts until the aspects that enough domains share stop changing, and adds this domain's to
  /// the store.
  Extraction extract_lifelong(const std::string& name, const Sentences& sentences, Store& store,
                              const AspectOptions& options) const;

 private:
  Aspects trained_;
  std::unordered_map<std::uint64_t, std::uint32_t> features_;  ///< numbers, by hash
  std::vector<double> weights_;
};

/// CRF+R: also marks each place, longest first, where a reliable aspect stands outside any other.
void add_matches(const Sentence& sentence, const Aspects& reliable, Labelling& labels);

std::string to_lines(const Aspects& aspects);
Aspects from_lines(const std::string& lines);

}  // namespace kan::aspects
