#pragma once

#include "clients/client.hpp"
#include "clients/encoding.hpp"

namespace kan {

/// The totals of some rows, and samples of them with their vectors.
struct EncodedRows {
  std::vector<double> totals;
  std::vector<Documents> samples;
};

/// Each of `samples` lists some of the rows. Only totals reach a checkpoint, so the sampled rows
/// that an earlier job added up are encoded again. Collective.
EncodedRows encode_rows(const Documents& rows, std::size_t classes,
                        const std::vector<std::vector<int>>& samples, Encoding& encoding,
                        const ProgressStore& store, Comm& world);

/// A task's sums or rows with its classes numbered anew: each has its number in `places`, or -1 if
/// it has no rows and is dropped.
analytic::Sums renumbered(const analytic::Sums& sums, const std::vector<int>& places,
                          std::size_t classes);
analytic::KnownRows renumbered(analytic::KnownRows rows, const std::vector<int>& places);

}  // namespace kan
