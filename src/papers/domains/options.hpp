#pragma once

#include <cstdint>

#include "base/settings.hpp"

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
