#include "clients/heads.hpp"

#include <algorithm>
#include <numeric>

#include "clients/stored.hpp"

namespace kan::analytic {
namespace {

constexpr std::int64_t terms_columns = 5;

/// A few large arrays open as quickly for a thousand tasks as for one.
State stack(std::span<const Head> heads) {
  Head all;
  for (const Head& head : heads) {
    for (const auto part : {&Head::weight, &Head::bias, &Head::centre})
      std::ranges::copy(head.*part, std::back_inserter(all.*part));
  }
  const std::int64_t width = std::ssize(heads.front().centre);
  State state;
  put(state, "weight", std::move(all.weight), width);
  put(state, "bias", std::move(all.bias));
  put(state, "centre", std::move(all.centre), width);
  return state;
}

std::vector<Head> unstack(State state, std::span<const std::int64_t> classes, std::int64_t width) {
  const std::int64_t rows = std::accumulate(classes.begin(), classes.end(), std::int64_t{0});
  const Head all{take<float>(state, "weight", {rows, width}), take<float>(state, "bias", {rows}),
                 take<float>(state, "centre", {std::ssize(classes), width})};
  const auto next = [](auto& from, std::int64_t count) {
    from += count;
    return std::vector<float>(from - count, from);
  };
  auto weight = all.weight.begin();
  auto bias = all.bias.begin();
  auto centre = all.centre.begin();
  std::vector<Head> heads;
  for (const std::int64_t count : classes)
    heads.push_back({next(weight, count * width), next(bias, count), next(centre, width)});
  return heads;
}

std::vector<Terms> read_terms(State& tensors, std::span<const std::int64_t> classes) {
  const auto table = take<std::int64_t>(tensors, "terms", {std::ssize(classes), terms_columns});
  std::vector<Terms> terms;
  for (std::size_t task = 0; task < classes.size(); ++task) {
    const auto row = std::span(table).subspan(task * terms_columns, terms_columns);
    const bool is_in_range = row[4] == -1 || (classes[task] == 2 && (row[4] == 0 || row[4] == 1)) ||
                             (classes[task] == 3 && row[4] == 2);
    if (!is_in_range) throw InputError("a positive class is out of range");
    terms.push_back({row[0] != 0, row[1] != 0, row[2] != 0, row[3] != 0, static_cast<int>(row[4])});
  }
  return terms;
}

std::vector<TextRules> read_text_rules(State& tensors, std::int64_t tasks) {
  if (!tensors.entries().contains("text_rules")) return std::vector<TextRules>(tasks);
  const auto table = take<std::int64_t>(tensors, "text_rules", {tasks, 2});
  std::vector<TextRules> rules;
  for (auto row = table.begin(); row != table.end(); row += 2)
    rules.push_back({row[0] != 0 ? TextHandling::spelled_out : TextHandling::literal, row[1] != 0});
  return rules;
}

}  // namespace

std::vector<std::size_t> places_by_name(std::span<const TaskRecord> tasks) {
  std::vector<std::size_t> order(tasks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](auto task) -> const std::string& { return tasks[task].name; });
  std::vector<std::size_t> places(tasks.size());
  for (std::size_t place = 0; place < order.size(); ++place) places[order[place]] = place;
  return places;
}

Heads Heads::load(State tensors, std::span<const TaskRecord> tasks) {
  std::vector<std::int64_t> classes(tasks.size());
  for (std::size_t task = 0; const std::size_t place : places_by_name(tasks))
    classes[place] = std::ssize(tasks[task++].classes);
  const Shape shape = tensors.get<Array<float>>("heads/centre").shape;
  if (shape.size() != 2 || shape[1] < 1) throw InputError("its heads have no width");
  const std::int64_t width = shape[1];

  Heads heads{unstack(tensors.extract("heads"), classes, width)};
  if (State general = tensors.extract("general"); !general.empty())
    heads.general = unstack(std::move(general), Shape{2}, width).front();
  if (State routes = tensors.extract("routes"); !routes.empty()) {
    heads.routes = {take<float>(routes, "whitening", {width * (width + 1) / 2}),
                    take<float>(routes, "centre", {width}), take<float>(routes, "means", shape),
                    take<float>(routes, "rows", {shape[0]})};
  }
  if (tensors.entries().contains("terms")) heads.terms = read_terms(tensors, classes);
  heads.text_rules = read_text_rules(tensors, std::ssize(tasks));
  for (std::size_t task = 0;
       const std::size_t place : places_by_name(tasks.first(heads.terms.size()))) {
    heads.terms[place].of_aspects = tasks[task].of_aspects;
    if (tasks[task].of_tags) heads.terms[place].tags = tags_among(tasks[task].classes);
    heads.terms[place].is_ready = tasks[task++].is_ready;
    heads.terms[place].text = heads.text_rules[place];
  }
  return heads;
}

State Heads::save() const {
  State state;
  state.nest("heads", stack(tasks));
  if (general) state.nest("general", stack({&*general, 1}));
  if (routes) {
    put(state, "routes/whitening", routes->whitening);
    put(state, "routes/centre", routes->centre);
    put(state, "routes/means", routes->means, std::ssize(routes->centre));
    put(state, "routes/rows", routes->rows);
  }
  std::vector<std::int64_t> table;
  for (const Terms& own : terms) {
    for (const bool flag : {own.is_private, own.pinned, own.balanced, own.pooled})
      table.push_back(flag ? 1 : 0);
    table.push_back(own.positive);
  }
  if (!terms.empty()) put(state, "terms", std::move(table), terms_columns);
  std::vector<std::int64_t> rules;
  for (const auto& [handling, refuses_foreign] : text_rules)
    rules.insert(rules.end(),
                 {handling == TextHandling::spelled_out ? 1 : 0, refuses_foreign ? 1 : 0});
  if (std::ranges::count(rules, 1) > 0) put(state, "text_rules", std::move(rules), 2);
  return state;
}

void strip_for_export(StoredModel& model, const Path& origin, const std::string& task) {
  Heads heads = blaming(origin, [&] {
    return Heads::load(model.learner.extract(tensors_group), model.identity.tasks);
  });
  // The routes hold the pooled scatter, which reveals what the sums do.
  heads = {.tasks = heads.tasks, .general = heads.general, .text_rules = heads.text_rules};
  if (!task.empty()) {
    const int index = model.task_index(task, origin);
    const std::size_t place = places_by_name(model.identity.tasks)[index];
    heads = {.tasks = {heads.tasks[place]}, .text_rules = {heads.text_rules[place]}};
    model.keep_tasks({index});
  }
  model.learner.nest(tensors_group, heads.save());
  model.sums = {};
}

}  // namespace kan::analytic
