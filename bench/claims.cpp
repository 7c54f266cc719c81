// claims DATA OUT dev|test [KEY=VALUE]...: the figures of `analytic` that train does not give,
// scored on that split. It shares train's encodings in OUT, so it is quick after that.
#include <array>
#include <iostream>
#include <ranges>

#include "base/mean.hpp"
#include "clients/clients.hpp"
#include "clients/general.hpp"
#include "clients/learner.hpp"
#include "experiment/plan.hpp"
#include "model/calibration.hpp"
#include "model/scores.hpp"

namespace kan::analytic {
namespace {

constexpr int draws = 10;
const Terms sentiment{.positive = 1};

/// Labelled vectors.
struct Rows {
  void add(const Documents& from, int row, int label) {
    const std::size_t width = from.vectors().size() / from.size();
    std::ranges::copy(from.vectors().subspan(row * width, width), std::back_inserter(vectors));
    labels.push_back(label);
  }

  [[nodiscard]] Sums sums() const {
    const std::size_t width = vectors.size() / labels.size();
    std::vector<double> totals(totals_size(2, width));
    add_rows(vectors, labels, 2, totals);
    return Sums::from_totals(totals, 2, width);
  }

  std::vector<float> vectors;
  std::vector<int> labels;
};

Rows draw_by_class(const Documents& from, int each, Random& random) {
  Rows rows;
  for (const int row : random.permutation(from.size())) {
    if (std::ranges::count(rows.labels, from.label(row)) < each)
      rows.add(from, row, from.label(row));
  }
  return rows;
}

enum class Labelling : std::uint8_t { right, flipped, shuffled };

Client relabelled(const Task& task, Labelling how) {
  const std::vector<int> shuffled = Random(Key().with(task.name)).permutation(task.dev.size());
  Rows rows;
  for (int row = 0; row < task.dev.size(); ++row) {
    const int label = task.dev.label(how == Labelling::shuffled ? shuffled[row] : row);
    rows.add(task.dev, row, how == Labelling::flipped ? 1 - label : label);
  }
  const Sums sums = rows.sums();
  return {
      .name = task.name, .terms = sentiment, .sums = sums, .as_source = source_direction_of(sums)};
}

class Claims {
 public:
  Claims(const Corpus& corpus, Documents Task::* scored, int threads)
      : scored_(scored), pool_(threads) {
    for (const auto& [name, task] : corpus.tasks) {
      if (task.classes.size() != 2) throw InputError("{} has more than two classes", name);
      tasks_.push_back(&task);
    }
    whole_ = clients([&](std::size_t i) -> Client {
      const Sums sums = Sums::from_totals(tasks_[i]->totals, 2, corpus.pretrained->width());
      return {.name = tasks_[i]->name,
              .terms = sentiment,
              .sums = sums,
              .as_source = source_direction_of(sums)};
    });
  }

  void all_rows() {
    const Solver solver(whole_);
    std::vector<Solution> solutions(tasks_.size());
    show("all rows, with the other tasks", [&](auto i) {
      solutions[i] = solver.solve(whole_[i]);
      return score(solutions[i].head, i);
    });
    show("all rows, alone", [&](auto i) { return score(Solver({}).solve(whole_[i]).head, i); });
    Calibration calibration;
    for (std::size_t i = 0; i < tasks_.size(); ++i) {
      const Array<float> logits = logits_for(solutions[i].head, split(i));
      for (int row = 0; row < split(i).size(); ++row)
        calibration.add(probabilities(row_of(logits, row), 1), split(i).label(row));
    }
    print("calibration error, over all tasks together", calibration.error());
  }

  void few_labels(int each) {
    const Solver solver(whole_);
    show(fmt::format("{} labels a class, with the other tasks", each),
         [&](auto i) { return few(solver, i, each); });
    show(fmt::format("{} labels a class, alone", each),
         [&](auto i) { return few(Solver({}), i, each); });
  }

  void ready_model() {
    const auto pools = clients([&](std::size_t i) -> Client {
      std::vector<Client> others = whole_;
      others.erase(others.begin() + static_cast<std::ptrdiff_t>(i));
      const std::optional<Sums> sums = merge_sentiment(others);
      if (!sums) throw InputError("no other task is one of sentiment");
      return {.terms = {.balanced = true}, .sums = *sums, .as_source = source_direction_of(*sums)};
    });
    show("no labels, from a ready model without the task",
         [&](auto i) { return score(Solver({}).solve(pools[i]).head, i); });
    show("4 labels a class, from that model",
         [&](auto i) { return few(Solver({&pools[i], 1}), i, 4); });
  }

  /// Every task learns from its dev split here, since only those rows' vectors are at hand.
  void spoilt_sources() {
    const auto clean = clients([&](auto i) { return relabelled(*tasks_[i], Labelling::right); });
    const auto mixed =
        clients([&](auto i) { return relabelled(*tasks_[i], static_cast<Labelling>(i % 3)); });
    const auto noise = clients([&](auto i) { return relabelled(*tasks_[i], Labelling::shuffled); });
    show("dev rows, with clean sources",
         [&](auto i) { return score(Solver(clean).solve(clean[i]).head, i); });
    show("dev rows, with a third flipped and a third shuffled",
         [&](auto i) { return score(Solver(mixed).solve(clean[i]).head, i); });
    show("4 labels a class, with all sources shuffled",
         [&](auto i) { return few(Solver(noise), i, 4); });
  }

  void topic_questions() {
    show("4 labels a class of topic, with the other tasks",
         [&](auto i) { return topic(Solver(whole_), i); });
    show("4 labels a class of topic, alone", [&](auto i) { return topic(Solver({}), i); });
  }

  /// As `domains benchmark` scores it: the last class is "none of them".
  void routing(std::size_t seen) const {
    std::vector<double> scores;
    for (int draw = 0; draw < draws; ++draw) {
      const std::vector<int> order = Random(Key(draw).with("seen")).permutation(tasks_.size());
      std::vector<Client> known(seen);
      for (std::size_t i = 0; i < seen; ++i) known[i] = whole_[order[i]];
      const std::optional<Routes> routes = Routes::fit(known);
      if (!routes) throw InputError("routing needs four tasks or more");
      const RouteFinder finder(*routes);
      std::vector<int> answers;
      std::vector<int> labels;
      for (std::size_t i = 0; i < order.size(); ++i) {
        const std::size_t width = routes->centre.size();
        for (auto rest = split(order[i]).vectors(); !rest.empty(); rest = rest.subspan(width)) {
          const Route route = finder.find(rest.first(width));
          answers.push_back(route.accepted ? route.nearest : static_cast<int>(seen));
          labels.push_back(static_cast<int>(std::min(i, seen)));
        }
      }
      scores.push_back(Confusion(answers, labels, static_cast<int>(seen) + 1).macro_f1());
    }
    print(fmt::format("routing's macro-F1, with {} tasks seen", seen), mean(scores));
  }

 private:
  [[nodiscard]] const Documents& split(std::size_t task) const { return tasks_[task]->*scored_; }

  [[nodiscard]] double score(const Head& head, std::size_t task) const {
    return accuracy(logits_for(head, split(task)), split(task));
  }

  [[nodiscard]] double few(const Solver& solver, std::size_t task, int each) const {
    Random random(Key().with(tasks_[task]->name));
    std::vector<double> scores;
    for (int draw = 0; draw < draws; ++draw) {
      const Sums sums = draw_by_class(tasks_[task]->dev, each, random).sums();
      scores.push_back(score(solver.solve({tasks_[task]->name, sentiment, sums}).head, task));
    }
    return mean(scores);
  }

  /// Is a review this task's, or the next one's?
  [[nodiscard]] double topic(const Solver& solver, std::size_t task) const {
    const std::array pair{task, (task + 1) % tasks_.size()};
    Random random(Key().with(tasks_[task]->name));
    std::vector<double> scores;
    for (int draw = 0; draw < draws; ++draw) {
      Rows rows;
      for (const int label : {0, 1}) {
        const Documents& dev = tasks_[pair.at(label)]->dev;
        for (const int row : random.permutation(dev.size()) | std::views::take(4))
          rows.add(dev, row, label);
      }
      const Head head = solver.solve({.name = "topic", .sums = rows.sums()}).head;
      for (const int label : {0, 1}) {
        const Documents& scored = split(pair.at(label));
        scores.push_back(Confusion(logits_for(head, scored), scored).predicted(label) /
                         static_cast<double>(scored.size()));
      }
    }
    return mean(scores);
  }

  std::vector<Client> clients(const std::function<Client(std::size_t)>& make) {
    std::vector<Client> made(tasks_.size());
    pool_.for_each_checked(static_cast<int>(made.size()), [&](int i) { made[i] = make(i); });
    return made;
  }

  void show(const std::string& what, const std::function<double(std::size_t)>& measure) {
    std::vector<double> figures(tasks_.size());
    pool_.for_each_checked(static_cast<int>(figures.size()),
                           [&](int i) { figures[i] = measure(i); });
    print(what, mean(figures));
  }

  static void print(const std::string& what, double figure) {
    std::cout << fmt::format("{:.4f}  {}\n", figure, what) << std::flush;
  }

  Documents Task::* scored_;
  ThreadPool pool_;
  std::vector<const Task*> tasks_;
  std::vector<Client> whole_;
};

void run(const Names& arguments) {
  if (arguments.size() < 3 || (arguments[2] != "dev" && arguments[2] != "test"))
    throw InputError("usage: claims DATA OUT dev|test [KEY=VALUE]...");
  Settings settings = default_settings();
  settings.set("data.dir", arguments[0], "claims");
  for (const std::string& pair : std::span(arguments).subspan(3))
    settings.set(pair.substr(0, pair.find('=')), pair.substr(pair.find('=') + 1), "claims");
  const TaskOrders orders(settings);
  Corpus corpus =
      orders.load_for_encoder(settings, settings.get<DataOptions>().encoder, orders.used());
  const auto world = make_local_comm();
  const EncodingTeam team = make_cpu_team(settings.get<HardwareOptions>(), *world);
  Encoding encoding(corpus.pretrained, team, settings.get<JobOptions>().checkpoint_seconds);
  const Path folder = Path(arguments[1]) / "encoded";
  make_folder(folder);
  encode_corpus(corpus, encoding, folder);

  Claims claims(corpus, arguments[2] == "dev" ? &Task::dev : &Task::test, team.backend.threads);
  claims.all_rows();
  for (const std::size_t quarters : {1, 2, 3}) claims.routing(corpus.tasks.size() * quarters / 4);
  claims.few_labels(4);
  claims.ready_model();
  claims.spoilt_sources();
  claims.topic_questions();
}

}  // namespace
}  // namespace kan::analytic

int main(int count, char** arguments) try {
  kan::analytic::run({arguments + 1, arguments + count});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
