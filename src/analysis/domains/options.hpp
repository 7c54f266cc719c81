#pragma once

#include <cstdint>

#include "core/settings.hpp"

namespace kan {

enum class DomainSystem : std::uint8_t { cbs, cumulative, doc, svm, counts };
inline const Names domain_systems{"cbs", "cumulative", "doc", "svm", "counts"};

struct DomainOptions : OptionGroup {
  DomainSystem system =
      choice<DomainSystem>("domains.system", "what recognises domains", domain_systems);
  int max_rows = integer("domains.max_rows", 1000, "most reviews taken from a domain", {10});

  [[nodiscard]] const std::string& system_name() const {
    return domain_systems[static_cast<std::size_t>(system)];
  }
};

struct DetectorOptions : SeededOptions {
  double linear_cost = real("svm.cost", 1, "C of the linear SVM", {1e-6, 1e6});
  bool contrasts =
      text("cbs.form", "contrast",
           "a sigmoid of the cosine to a contrasted centre, or an RBF SVM on five similarities",
           {"contrast", "similarities"}) == "contrast";
  double cost = real("cbs.cost", 5, "C of the RBF SVM", {1e-6, 1e6});
  double gamma = real("cbs.gamma", 0.2, "width of the RBF SVM's kernel", {1e-6, 1e6});
  double positive_weight =
      real("cbs.positive_weight", 16,
           "for similarities, the weight of a domain's own reviews in its centre", {1e-6, 1e6});
  double negative_weight =
      real("cbs.negative_weight", 4,
           "weight of the other domains' reviews, which push the centre away", {0, 1e6});
  int folds = integer("cbs.folds", 5,
                      "a training review is compared with the centre of the other folds", {1, 100});
  double similar_share = real("cbs.similar_share", 0.02,
                              "a domain is similar if more of its reviews are accepted", {0, 1});
};

struct DocOptions : SeededOptions {
  double alpha = real("doc.alpha", 3, "deviations that a threshold lies below 1", {0, 1e6});
  int filters = integer("doc.filters", 150, "filters of each width", {1, 4096});
  int dense = integer("doc.dense", 250, "units of the dense layer", {1, 4096});
  int least_count =
      integer("doc.least_count", 11, "occurrences that give a word its own vector", {1});
};

}  // namespace kan
