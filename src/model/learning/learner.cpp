#include "model/learning/learner.hpp"

namespace kan {

TaskUpdate describe_update(Learner& learner, const Task& task, int index) {
  const Array<float> logits = learner.predict(index, task.dev);
  return {.task = task.name,
          .train_rows = task.train.size(),
          .dev_rows = task.dev.size(),
          .dev_accuracy = accuracy(logits, task.dev),
          .dev_majority = share_of_class(most_common_class(task.train), task.dev),
          .temperature = learner.is_calibrated() ? 1 : fit_temperature(logits, task.dev),
          .stars = task.stars};
}

}  // namespace kan
