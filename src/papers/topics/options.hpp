#pragma once

#include "base/settings.hpp"

namespace kan::topics {

/// Their order goes into the names of finished parts.
struct TopicOptions : OptionGroup {
  int count = integer("topics.count", 15, "topics in a domain", {1, 1000});
  double alpha = real("topics.alpha", 1.0, "smoothing of a sentence's topics", {1e-3, 1e3});
  double beta = real("topics.beta", 0.1, "smoothing of a topic's words", {1e-3, 1e3});
  double mu = real("topics.mu", 0.3, "weight of a must-link, times its words' PMI", {0, 10});
  int sweeps =
      integer("topics.sweeps", 2000, "sweeps in the first LDA, and again in each round", {1});
  int burn_in =
      integer("topics.burn_in", 200, "sweeps before any sample or link; at most half of them");
  int sample_lag =
      integer("topics.sample_lag", 20, "sweeps between the samples that are averaged", {1});
  int link_lag = integer("topics.link_lag", 1, "sweeps between minings of links", {1});
  int rounds = integer("topics.rounds", 1, "rounds of LTM; each starts from the last one's topics",
                       {1, 100});
  double farthest =
      real("topics.farthest", 7.0, "largest divergence at which a past topic matches", {0, 1e3});
  int least_support =
      integer("topics.least_support", 4, "matched topics that must hold a pair", {1});
  double support_share = real("topics.support_share", 0.4,
                              "share of the matched topics that must hold a pair", {0, 1});
  int top_words =
      integer("topics.top_words", 30, "words kept of a topic, and scored for coherence", {1, 1000});
  int least_count =
      integer("topics.least_count", 3, "occurrences that keep a word of reviews", {1});
};

}  // namespace kan::topics
