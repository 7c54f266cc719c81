#pragma once

#include <map>
#include <string>
#include <vector>
#include "base/settings.hpp"
#include "encoder/encoding_team.hpp"

namespace kan {

struct ReadyRequest {
  Path output;
  Path pool;  ///< a model whose general head and statistics it builds on; may be empty
  std::map<std::string, double>
      weights;  ///< of domains and classes; otherwise 1, and 0.6 for neutral
};

struct DomainScore {
  std::string name;
  int rows = 0;
  double accuracy = 0;  ///< when it was left out
};

/// Writes a ready model of three classes, from a folder with a labelled file for each domain. Test
/// files are not read. Throws InputError.
std::vector<DomainScore> make_ready_model(const ReadyRequest& request, Settings settings,
                                          EncodingTeam team);

}  // namespace kan
