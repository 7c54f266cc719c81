#include "experiment/orders.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace kan {

Names random_order(const Names& tasks, int seed, int sequence) {
  const Key key = Key(seed).with("order");
  const int last = Random(key.with("last")).permutation(tasks.size())[sequence % tasks.size()];
  Names order;
  for (const int task : Random(key.with(sequence)).permutation(tasks.size())) {
    if (task != last) order.push_back(tasks[task]);
  }
  order.push_back(tasks[last]);
  return order;
}

Names task_order(const Names& tasks, const ExperimentOptions& options, int sequence) {
  Names order = options.order;
  for (const std::string& name : order) {
    if (std::ranges::count(tasks, name) == 0) {
      throw InputError("`experiment.order` names {}, which is not in the data; did you mean '{}'?",
                       quote(name), nearest(name, tasks));
    }
  }
  if (order.empty()) order = random_order(tasks, options.seed, sequence);

  const std::size_t wanted = options.tasks;
  if (wanted > order.size()) {
    throw InputError("`experiment.tasks` is {0} but there are only {1}; ask for {1} or fewer",
                     wanted, order.size());
  }
  if (wanted > 0) order.resize(wanted);
  return order;
}

}  // namespace kan
