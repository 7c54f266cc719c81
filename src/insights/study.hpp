#pragma once

#include "comm/comm.hpp"
#include "insights/calendar.hpp"
#include "model/predictor.hpp"
#include "tables/record_reader.hpp"

namespace kan::insights {

struct Source {
  Path file;
  ReadOptions reading;
  DateOrder order = DateOrder::automatic;
  const std::vector<Record>* records = nullptr;  ///< read in the file's place, if given
};

/// The leader reads and counts, and all ranks share the encoding, so that their number
/// changes nothing. Collective; the others get empty findings.
Findings study(const Source& source, const Predictor& predictor, int task, Comm& world);

}  // namespace kan::insights
