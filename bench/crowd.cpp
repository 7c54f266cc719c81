// crowd MODEL COUNT OUTPUT: an analytic model of that many tasks, which are MODEL's over and over.
// Learning them one by one would rewrite the file as often. bench/clients.py starts it.
#include <iostream>

#include "clients/client_model.hpp"
#include "clients/stored.hpp"

namespace kan {
namespace {

void multiply(const Path& origin, std::size_t count, const Path& output) {
  StoredModel model = load_model(origin, Parts::all);
  require_sums(model, origin, "crowd");
  const std::vector<TaskRecord> tasks = std::exchange(model.identity.tasks, {});
  const auto stored = analytic::Heads::load(model.learner.extract(tensors_group), tasks);
  const std::vector<std::size_t> places = analytic::places_by_name(tasks);
  analytic::Heads heads;
  State sums;
  Lineage lineage;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t place = places[i % tasks.size()];
    const std::string name = fmt::format("{:06}", i);
    model.identity.tasks.emplace_back(tasks[i % tasks.size()]).name = name;
    lineage.updates.push_back({name});
    heads.tasks.push_back(stored.tasks[place]);
    heads.terms.push_back(stored.terms[place]);
    State own = model.sums.group(fmt::format("tasks/{}", place));
    analytic::put(own, "access", std::vector<float>(count));
    sums.nest(fmt::format("tasks/{}", i), std::move(own));
  }
  ClientModel{model.identity, lineage, {heads.save(), std::move(sums), model.identity.tasks}}.save(
      output);
}

}  // namespace
}  // namespace kan

int main(int count, char** arguments) try {
  if (count != 4) throw std::runtime_error("usage: crowd MODEL COUNT OUTPUT");
  kan::multiply(arguments[1], std::stoul(arguments[2]), arguments[3]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
