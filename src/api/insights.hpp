#pragma once

#include "api/models.hpp"
#include "insights/figures.hpp"
#include "tables/record_reader.hpp"

namespace kan::api {

struct InsightRequest {
  Path model = "starter";
  std::string task;
  Path input;
  /// The reviews, if they are in memory. `input` then only names them.
  std::optional<std::vector<Record>> records;
  std::string by;             ///< the column whose values are compared
  std::string date_column;    ///< empty to look for one
  std::string date_order;     ///< "day-first", "month-first", or empty to work it out
  std::vector<Path> outputs;  ///< each is written as its extension says
  Path themes;                ///< a list of the client's own; may be empty
  Path keep;  ///< a folder for what the model says, so that a second look need not encode; may be
              ///< empty
  std::string title;
  std::string since, until;  ///< the first and the last day; either may be empty
  std::string compare;       ///< as in insights::Window
};

/// What reviews praise and blame. Collective; only the leader gets findings and writes files.
/// Throws InputError.
insights::Findings find_insights(const InsightRequest& request, const Overrides& overrides,
                                 Comm& world);

}  // namespace kan::api
