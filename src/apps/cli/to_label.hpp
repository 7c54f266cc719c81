#pragma once

#include "apps/cli/record_stream.hpp"
#include "model/predictor.hpp"

/// Files of reviews for a person to label.
namespace kan::cli {

/// Throws InputError if `file` holds labels, since that work must not be lost. `flag` named it.
void require_unlabelled(const Path& file, std::string_view flag);

/// Writes the reviews whose two likeliest classes are closest, the closest first.
void write_least_sure(const Predictor& predictor, Target task, const ReadOptions& reading,
                      const PredictArguments& arguments);

}  // namespace kan::cli
