#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kan/data/corpus.hpp"
#include "kan/neural/device.hpp"
#include "kan/serve/model_inputs.hpp"

namespace kan {

struct Answer {
  int label = 0;
  std::vector<double> probabilities;  ///< for each class, calibrated
  Names tokens;                       ///< before any cut, if they were asked for
};

/// A stored model that answers in this process alone, in bounded memory.
class Predictor {
 public:
  /// It runs on the CPU unless `overrides` say otherwise, since a card takes seconds to start.
  Predictor(const Path& path, const Overrides& overrides);

  /// Without its tensors.
  [[nodiscard]] const StoredModel& model() const { return model_; }
  [[nodiscard]] const Settings& settings() const { return settings_; }

  std::vector<Answer> answer(int task, std::span<const std::string> texts,
                             bool with_tokens = false);

  struct Scored {
    Documents documents;
    Array<float> logits;
  };
  /// See load_scoring_file.
  Scored score(int task, ReviewFile& file);

 private:
  Array<float> logits(int task, const Documents& documents);

  Path path_;
  StoredModel model_;
  Settings settings_;
  std::unique_ptr<WordVectors> vectors_;
  std::unique_ptr<Encoder> encoder_;
  std::size_t bytes_encoded_ = 0;
  EmbeddingTable table_;
  std::unique_ptr<Comm> alone_ = make_local_comm();
  std::unique_ptr<Device> device_;
  std::unique_ptr<Learner> learner_;
};

}  // namespace kan
