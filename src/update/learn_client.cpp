#include "update/learn_client.hpp"

#include <algorithm>
#include <array>

#include "core/log.hpp"
#include "methods/analytic/general.hpp"
#include "methods/analytic/train.hpp"
#include "train/update_folder.hpp"
#include "update/client_inputs.hpp"
#include "update/client_model.hpp"

namespace kan {
namespace {

using analytic::Client;
using analytic::Sums;

double score(const analytic::Head& head, const Documents& documents) {
  return accuracy(analytic::logits_for(head, documents), documents);
}

Names warnings_on(const Client& client, const analytic::Clients& clients) {
  Names warnings;
  // Below this many rows, labels that do mean something often show no fit either.
  constexpr double rows_to_judge = 60;
  if (client.sums.rows() >= rows_to_judge && client.solution.forecast.fit < 0.03) {
    warnings.emplace_back(
        "the texts say next to nothing about these labels; check the columns with kan_dist "
        "inspect");
  } else if (analytic::is_reversed(client, clients.all())) {
    warnings.push_back(
        worded("its positive reviews read like the other tasks' negative ones; if its labels are "
               "swapped, correct them and give `relearn`"));
  }
  const auto place = &client - clients.all().data();
  for (const Client& other : clients.all()) {
    if (!client.terms.is_private || other.solution.access[place] == 0) continue;
    warnings.push_back(fmt::format("{} drew on it before it was private; {}run kan_dist refresh",
                                   quote(other.name),
                                   other.terms.pinned ? "unpin that, and " : ""));
  }
  return warnings;
}

Outlook outlook_of(const Client& client, const analytic::Clients& clients) {
  const analytic::Solution& solution = client.solution;
  const double rows = client.sums.rows();
  Outlook outlook{.rows = rows,
                  .majority = client.terms.balanced ? 1 / static_cast<double>(client.sums.classes())
                                                    : std::ranges::max(client.sums.counts) / rows,
                  .forecast = solution.forecast,
                  .alone = solution.alone,
                  .warnings = warnings_on(client, clients)};
  for (std::size_t other = 0; other < solution.access.size(); ++other) {
    if (solution.access[other] != 0)
      outlook.drew_on.emplace_back(clients.all()[other].name, solution.access[other]);
  }
  std::ranges::stable_sort(outlook.drew_on, std::greater(),
                           [](auto& one) { return std::abs(one.second); });
  return outlook;
}

class ClientUpdate {
 public:
  ClientUpdate(ClientInputs& inputs, EncodingTeam team)
      : inputs_(inputs),
        task_(inputs.corpus.tasks.at(inputs.request.task)),
        world_(team.world),
        folder_(inputs.path, version_of, inputs.parent, inputs.goal, inputs.origin),
        encoding_(inputs.corpus.pretrained, std::move(team),
                  inputs.settings.get<JobOptions>().checkpoint_seconds) {}

  UpdateReport run() {
    on_leader([&] {
      folder_.lock();
      abandoning_bad_input([&] { open(); });
      log_audit(inputs_.corpus);
    });
    world_.set_deadline(inputs_.settings.get<JobOptions>().deadline_seconds);
    encode();
    world_.set_deadline(no_deadline);
    UpdateReport report{.method = analytic_method, .classes = task_.classes};
    on_leader([&] {
      for (const auto& [task, documents] : inputs_.checks) {
        const std::string& name = inputs_.goal.tasks[task].name;
        report.checks.push_back({name, documents.size(), score(head_of(name), documents)});
      }
      abandoning_bad_input([&] { solve(); });
      judge(report);
      record(report.update);
      report.tasks = model_.identity.task_names();
      if (report.saved) folder_.commit([&] { std::move(model_).save(inputs_.path); });
    });
    return report;
  }

 private:
  void on_leader(const std::function<void()>& work) {
    together(world_, [&] {
      if (world_.leads()) work();
    });
  }

  /// The same command would fail again, so it leaves nothing to resume.
  void abandoning_bad_input(const std::function<void()>& work) {
    try {
      work();
    } catch (const InputError&) {
      folder_.abandon();
      throw;
    }
  }

  void open() {
    if (!inputs_.is_first()) model_ = ClientModel::load(inputs_.origin);
    if (!inputs_.request.add ||
        std::ranges::count(model_.clients.at(task_.name).files, task_.rows_fingerprint) == 0)
      return;
    throw InputError(
        "{} has learned the rows of {} already, and would count them twice; give another file",
        quote(task_.name), show(inputs_.request.train));
  }

  /// Only sums reach a checkpoint. The vectors of the rows to be scored never leave memory.
  void encode() {
    const Keeping keeping{task_.name, [&] { return folder_.load(); },
                          [&](const State& state) { folder_.save(state); }};
    task_.totals = analytic::add_up(task_.train, task_.classes.size(), encoding_, keeping);
    std::vector<Documents*> scored{&task_.dev, &task_.test};
    for (auto& check : inputs_.checks) scored.push_back(&check.second);
    for (Documents* documents : scored)
      documents->set_vectors(encoding_.vectors(*documents, {"scoring"}));
  }

  void solve() {
    Sums sums = Sums::from_totals(task_.totals, task_.classes.size(), encoding_.width());
    Names files;
    if (inputs_.request.add) {
      const Client& before = model_.clients.at(task_.name);
      sums = merge(std::array{analytic::Part{&before.sums, places_of(old_classes())},
                              analytic::Part{&sums, places_of(task_.classes)}},
                   task_.classes.size());
      files = before.files;
    }
    files.push_back(task_.rows_fingerprint);
    try {
      model_.clients.set(task_.name, inputs_.terms, std::move(sums), std::move(files));
    } catch (const InputError& error) {
      throw InputError("{}: {}", show(inputs_.request.train), error.what());
    }
    ThreadPool alone(1);
    model_.clients.solve({task_.name}, alone);
  }

  [[nodiscard]] const Names& old_classes() const {
    return inputs_.model.identity.tasks.at(inputs_.model.task_index(task_.name, inputs_.origin))
        .classes;
  }

  [[nodiscard]] std::vector<int> places_of(const Names& classes) const {
    std::vector<int> places;
    for (const std::string& name : classes)
      places.push_back(
          static_cast<int>(std::ranges::find(task_.classes, name) - task_.classes.begin()));
    return places;
  }

  [[nodiscard]] const analytic::Head& head_of(const std::string& name) const {
    return model_.clients.at(name).solution.head;
  }

  void judge(UpdateReport& report) const {
    const Client& client = model_.clients.at(task_.name);
    report.outlook = outlook_of(client, model_.clients);
    for (const std::string& name : inputs_.request.add ? task_.classes : Names()) {
      if (std::ranges::count(old_classes(), name) > 0) continue;
      report.outlook->warnings.push_back(
          fmt::format("{} is a new class; if it is a slip, put {} back before the next update",
                      quote(name), show(previous_version_of(inputs_.path))));
    }
    TaskUpdate& update = report.update = {.task = task_.name,
                                          .train_rows = task_.train.size(),
                                          .dev_rows = task_.dev.size(),
                                          .stars = task_.stars};
    if (inputs_.request.add && task_.classes.size() == 2)
      update.stars |=
          inputs_.model.latest_update(inputs_.model.task_index(task_.name, inputs_.origin)).stars;
    if (update.dev_rows > 0) {
      const std::vector<double>& counts = client.sums.counts;
      update.dev_accuracy = score(client.solution.head, task_.dev);
      update.dev_majority = share_of_class(
          static_cast<int>(std::ranges::max_element(counts) - counts.begin()), task_.dev);
    }
    inputs_.stamp(update);
    if (task_.test.size() > 0) report.test_accuracy = score(client.solution.head, task_.test);
    for (std::size_t i = 0; i < report.checks.size(); ++i)
      report.checks[i].after = score(head_of(report.checks[i].task), inputs_.checks[i].second);
    inputs_.weigh_checks(report);
  }

  void record(const TaskUpdate& update) {
    model_.identity = inputs_.goal;
    if (task_.replaces)
      model_.identity.tasks.erase(model_.identity.tasks.begin() + *task_.replaces);
    model_.lineage.updates.push_back(update);
  }

  ClientInputs& inputs_;
  Task& task_;
  Comm& world_;
  UpdateFolder folder_;
  Encoding encoding_;
  ClientModel model_;  ///< only on the leader
};

}  // namespace

UpdateReport learn_client(UpdateStart start, EncodingTeam team) {
  Comm& world = team.world;
  std::unique_ptr<ClientInputs> inputs;
  together(world, [&] { inputs = std::make_unique<ClientInputs>(std::move(start)); });
  inputs->require_one_goal(world);
  return inputs->already_done ? inputs->report_again(world)
                              : ClientUpdate(*inputs, std::move(team)).run();
}

}  // namespace kan
