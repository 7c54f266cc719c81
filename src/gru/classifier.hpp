#pragma once

#include <memory>

#include "gru/weights.hpp"
#include "kernels/thread_pool.hpp"
#include "model/learning/task.hpp"

namespace kan {

/// All that one thread changes while it answers.
class Workspace {
 public:
  explicit Workspace(std::string instruction_set) : instruction_set_(std::move(instruction_set)) {}

  /// Runs a GRU over the documents' rows of `table`, or over GruCall::projected if given.
  /// The weights must stay unchanged for as long as the workspace lives.
  Array<float> run(const GruWeights& weights, const Documents& documents, GruOutput output,
                   const float* projected = nullptr);

  EmbeddingTable table;        ///< what the documents' tokens are rows of
  std::vector<float> scratch;  ///< a classifier's to use

 private:
  /// A kernel keeps its last weights packed, and a model has at most two kinds of GRU.
  struct Slot {
    std::unique_ptr<Gru> gru;
    const GruWeights* weights = nullptr;
  };

  std::string instruction_set_;
  ThreadPool alone_{1};
  std::map<Activation, Slot> slots_;
};

/// A method's forward pass. It is constant, so threads share it.
class Classifier {
 public:
  virtual ~Classifier() = default;

  /// [documents, the task's classes]
  [[nodiscard]] virtual Array<float> logits(int task, const Documents& documents,
                                            Workspace& workspace) const = 0;
};

/// A task's `head` on the last state of its own `kb`, or else of the shared one, through its `mask`
/// if it has one.
std::unique_ptr<Classifier> make_gru_classifier(Weights& weights, const Settings& settings);

}  // namespace kan
