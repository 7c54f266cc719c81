#include "gru/ewc/torch/fisher.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/zeros_like.h>

#include "gru/torch/stepper.hpp"

namespace kan {

std::map<std::string, at::Tensor> squared_gradients(const Method& method, const Tensors& tensors,
                                                    const Names& groups, const LearnedTask& task,
                                                    int group_size) {
  const Names paths = tensors.under(groups);
  Tensors watched = tensors;
  std::vector<at::Tensor> weights;
  std::map<std::string, at::Tensor> sums;
  for (const std::string& path : paths) {
    watched.set(path, tensors[path]);
    weights.push_back(watched[path].requires_grad_(true));
    sums[path] = at::zeros_like(tensors[path]);
  }

  const Comm& ranks = task.engine.group();
  const auto all = shard_epoch(task.train, task.key.with("groups"), group_size, 0, 1);
  std::vector<Shard> own;
  for (std::size_t i = ranks.rank(); i < all.size(); i += ranks.size()) own.push_back(all[i]);
  for (const Batch& batch :
       make_batches(task.engine, task.train, own, task.dropout, task.key.with("dropout"))) {
    const at::Tensor loss = summed_cross_entropy(method.logits(watched, task.index, batch), batch);
    const auto gradients = gradients_of(loss / batch.global_size, weights);
    const double share = 1.0 * batch.global_size / task.train.size();
    for (std::size_t i = 0; i < paths.size(); ++i) {
      sums[paths[i]].addcmul_(gradients[i], gradients[i], share);
    }
  }
  for (const auto& entry : sums) task.engine.sum(entry.second);
  return sums;
}

}  // namespace kan
