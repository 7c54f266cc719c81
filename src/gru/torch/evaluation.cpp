#include "gru/torch/evaluation.hpp"

#include <c10/core/GradMode.h>

#include <algorithm>

namespace kan {
namespace {

// About a full training batch, so that evaluating needs no more memory than training.
constexpr std::size_t most_tokens = 16384;

}  // namespace

Evaluation::Evaluation(Engine& engine, const Documents& documents)
    : engine_(engine),
      documents_(documents.size()),
      batches_(make_batches(
          engine, documents,
          shard_evaluation(documents, most_tokens, engine.group().rank(), engine.group().size()))) {
}

Array<float> Evaluation::logits(const Logits& of_batch) const {
  const c10::NoGradGuard no_gradients;
  Comm& group = engine_.group();
  std::vector<Download> pieces;
  pieces.reserve(batches_.size());
  for (const Batch& batch : batches_) pieces.push_back(engine_.download(of_batch(batch)));

  // A rank with no documents learns the number of classes from the others.
  std::int64_t classes = 0;
  for (const std::string& count :
       group.gather(std::to_string(pieces.empty() ? 0 : pieces[0]().size(1))))
    classes = std::max<std::int64_t>(classes, std::stoi(count));
  const std::size_t width = classes;
  Array<float> all{{documents_, classes}, std::vector<float>(documents_ * width)};
  for (std::size_t i = 0; i < batches_.size(); ++i) {
    const Array<float> piece = to_array(pieces[i]());
    const std::vector<int>& documents = batches_[i].documents;
    for (std::size_t row = 0; row < documents.size(); ++row)
      std::copy_n(&piece.values[row * width], width, &all.values[documents[row] * width]);
  }
  group.sum(all.values);
  return all;
}

}  // namespace kan
