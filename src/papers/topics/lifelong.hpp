#pragma once

#include <string>
#include <vector>

#include "comm/comm.hpp"
#include "papers/topics/knowledge.hpp"
#include "papers/topics/options.hpp"

namespace kan::topics {

/// The outcome of some sweeps over one domain.
struct Fit {
  Topics topics;
  std::vector<std::vector<std::pair<std::string, std::string>>> links;  ///< by topic, at the end
  double coherence = 0;                                                 ///< the mean over topics
  double seconds = 0;
  double draws = 0;  ///< tokens times sweeps
};

struct DomainTopics {
  std::string name;
  Fit lda;  ///< with as many sweeps in all as LTM had
  Fit ltm;
};

struct TopicRequest {
  std::string target;  ///< empty for every domain
  Path knowledge;      ///< read if it exists, and extended; may be empty
  Path out;            ///< for finished parts
};

/// The lifelong topic model (Chen and Liu 2014) on the domains of data.dir, which the ranks share.
/// Collective.
std::vector<DomainTopics> find_topics(const TopicRequest& request, const Settings& settings,
                                      Comm& world);

}  // namespace kan::topics
