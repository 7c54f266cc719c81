#include "clients/update/update.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/log.hpp"
#include "base/text.hpp"
#include "clients/client_model.hpp"
#include "clients/family.hpp"
#include "clients/learner.hpp"
#include "clients/update/encoded_rows.hpp"
#include "clients/update/inputs.hpp"
#include "clients/update/row_changes.hpp"
#include "clients/update/summary.hpp"
#include "clients/validation.hpp"
#include "model/classes.hpp"
#include "model/learning/update_folder.hpp"

namespace kan {
namespace {

using analytic::Client;
using analytic::KnownRows;
using analytic::Sums;

/// The number of each of `classes` among `all`, or -1.
std::vector<int> places_among(const Names& all, const Names& classes) {
  std::vector<int> places;
  for (const std::string& name : classes) {
    const auto found = std::ranges::find(all, name);
    places.push_back(found == all.end() ? -1 : static_cast<int>(found - all.begin()));
  }
  return places;
}

/// The head has `classes`, and the documents' labels number `labels`.
double score(const analytic::Head& head, const Names& classes, const Documents& documents,
             const Names& labels) {
  const Array<float> logits = analytic::logits_for(head, documents);
  double right = 0;
  for (int row = 0; row < documents.size(); ++row)
    right += classes[best_class(row_of(logits, row))] == labels[documents.label(row)] ? 1 : 0;
  return right / documents.size();
}

/// Those with rows. A task of tags also keeps `no_tags`, and the class of each of their tags alone.
Names classes_in_use(const Task& task, std::span<const double> counts) {
  std::vector<bool> is_used(counts.size());
  for (std::size_t label = 0; label < counts.size(); ++label)
    is_used[label] = counts[label] > 0 || (task.of_tags && task.classes[label] == no_tags);
  for (const TagClasses& tag : task.of_tags ? tags_among(task.classes) : std::vector<TagClasses>())
    is_used[tag.alone] = std::ranges::any_of(tag.all, [&](int label) { return counts[label] > 0; });
  Names classes;
  for (std::size_t label = 0; label < counts.size(); ++label) {
    if (is_used[label]) classes.push_back(task.classes[label]);
  }
  return classes;
}

class ClientUpdate {
 public:
  ClientUpdate(ClientInputs& inputs, EncodingTeam team)
      : inputs_(inputs),
        task_(inputs.corpus.tasks.at(inputs.request.task)),
        adds_(inputs.request.add),
        world_(team.world),
        folder_(inputs.path, version_of, inputs.parent, inputs.goal),
        encoding_(inputs.corpus.pretrained, std::move(team),
                  inputs.settings.get<JobOptions>().checkpoint_seconds),
        classes_(task_.classes) {}

  UpdateReport run() {
    on_leader([&] {
      folder_.lock();
      abandoning_bad_input([&] { open(); });
      if (!inputs_.request.erases) log_audit(inputs_.corpus);
    });
    world_.set_deadline(inputs_.settings.get<JobOptions>().deadline_seconds);
    const KnownRows known = share_known_rows();
    const RowChanges changes(task_, known);
    if (inputs_.corpus.options.drop_leaked) leave_out_of_scoring(known);
    const EncodedRows encoded = encode(changes);
    world_.set_deadline(no_deadline);
    UpdateReport report{.method = analytic_method};
    on_leader([&] {
      for (const auto& [task, documents] : inputs_.checks) {
        const TaskRecord& record = inputs_.goal.tasks[task];
        report.checks.push_back(
            {record.name, documents.size(),
             score(head_of(record.name), record.classes, documents, record.classes)});
      }
      abandoning_bad_input([&] { learn(changes, encoded, report); });
      judge(report);
      save(report);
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

  [[nodiscard]] const Client& client() const { return model_.clients.at(task_.name); }
  [[nodiscard]] const analytic::Head& head_of(const std::string& name) const {
    return model_.clients.at(name).solution.head;
  }
  [[nodiscard]] int old_index() const {
    return inputs_.model.task_index(task_.name, inputs_.origin);
  }
  [[nodiscard]] const Names& old_classes() const {
    return inputs_.model.identity.tasks.at(old_index()).classes;
  }

  void open() {
    if (!inputs_.is_first()) model_ = ClientModel::load(inputs_.origin);
    if (!adds_ || std::ranges::count(client().files, task_.rows_fingerprint) == 0) return;
    throw InputError(
        "{} has learned the rows of {} already, and would count them twice; give another file",
        quote(task_.name), show(inputs_.request.train));
  }

  /// Only the leader holds the model, and every rank must leave out the same rows.
  KnownRows share_known_rows() {
    if (!adds_) return {};
    std::string bytes;
    if (world_.leads()) {
      const KnownRows rows = renumbered(client().rows, places_among(task_.classes, old_classes()));
      bytes.assign(reinterpret_cast<const char*>(rows.data()), std::span(rows).size_bytes());
    }
    world_.broadcast(bytes);
    KnownRows rows(bytes.size() / sizeof(analytic::KnownRow));
    std::ranges::copy(bytes, reinterpret_cast<char*>(rows.data()));
    return rows;
  }

  /// A score on rows that were learned earlier would flatter the task.
  void leave_out_of_scoring(const KnownRows& known) {
    std::size_t left_out = 0;
    for (Documents* scored : {&task_.dev, &task_.test}) {
      Documents unseen;
      for (int row = 0; row < scored->size(); ++row) {
        const std::uint64_t hash = analytic::row_hash(task_.name, *scored, row);
        if (!std::ranges::binary_search(known, hash, {}, &analytic::KnownRow::hash))
          unseen.add_from(*scored, row, scored->label(row));
      }
      left_out += scored->size() - unseen.size();
      *scored = std::move(unseen);
    }
    if (left_out > 0 && world_.leads())
      log::warn("left out of the scores {} learned earlier", count_of(left_out, "review"));
  }

  /// The totals are those of the change. The vectors of the rows to be scored never leave memory.
  EncodedRows encode(const RowChanges& changes) {
    constexpr std::size_t most_scored = 2000;
    std::vector<std::vector<int>> samples(1);
    for (std::size_t i = 0; i < changes.new_rows.size();
         i += 1 + changes.new_rows.size() / most_scored)
      samples[0].push_back(changes.new_rows[i]);
    if (!adds_) samples = analytic::choose_folds(changes.added);

    const std::size_t classes = task_.classes.size();
    const ProgressStore store{task_.name, [&] { return folder_.load(); },
                              [&](const State& state) { folder_.save(state); }};
    EncodedRows encoded = encode_rows(changes.added, classes, samples, encoding_, store, world_);
    if (changes.withdrawn.size() > 0) {
      std::ranges::transform(
          encoded.totals, analytic::add_up(changes.withdrawn, classes, encoding_, {"corrections"}),
          encoded.totals.begin(), std::minus());
    }
    std::vector<Documents*> scored{&task_.dev, &task_.test};
    for (auto& check : inputs_.checks) scored.push_back(&check.second);
    for (Documents* documents : scored)
      documents->set_vectors(encoding_.vectors(*documents, {"scoring"}));
    return encoded;
  }

  void learn(const RowChanges& changes, const EncodedRows& encoded, UpdateReport& report) {
    report.update = {.task = task_.name,
                     .train_rows = changes.added.size(),
                     .dev_rows = task_.dev.size(),
                     .stars = task_.stars,
                     .precision = name_of(encoding_.precision())};
    // Both promise that the task's earlier statistics are gone from wherever they had spread.
    const bool removes = task_.replaces && (!adds_ || inputs_.request.erases || turns_private());
    if (inputs_.request.erases && changes.withdrawn.size() == 0) refuse_to_erase();
    const bool changes_nothing = adds_ && !removes &&
                                 changes.added.size() + changes.withdrawn.size() == 0 &&
                                 inputs_.terms == client().terms && inputs_.origin == inputs_.path;
    Names solved_again;
    if (changes_nothing) {
      report.previous = Previous::untouched;
    } else {
      if (removes) {
        report.previous = Previous::removed;
        solved_again = model_.clients.drawing_on(task_.name);
      }
      if (adds_) report.update.measured = measure_before(encoded.samples[0]);
      set_sums(changes, encoded.totals);
      ThreadPool pool(inputs_.settings.get<HardwareOptions>().threads_alone());
      Names names = solved_again;
      names.push_back(task_.name);
      model_.clients.solve(names, pool);
      if (!adds_) {
        report.update.measured = cross_validate(analytic::Solver(model_.clients.all()), client(),
                                                relabelled(encoded.samples), pool);
      }
    }
    report.summary = outlook_of(client(), model_.clients);
    report.summary->solved_again = solved_again;
    if (adds_) report.summary->changes = changes.counts;
    if (inputs_.request.erases && changes.counts.strangers > 0) {
      report.summary->warnings.push_back(
          fmt::format("it does not hold {} of the file; give each text as it was learned",
                      count_of(changes.counts.strangers, "review")));
    }
  }

  [[noreturn]] void refuse_to_erase() const {
    const bool knows_its_rows =
        std::cmp_equal(client().rows.size(), std::llround(client().sums.rows()));
    throw InputError(
        "{}: {} holds none of these reviews{}", show(inputs_.request.train), quote(task_.name),
        knows_its_rows ? "; give each text as it was learned, unless it is erased already"
                       : worded(" that it can recognise, since an earlier release kept no hashes; "
                                "give its other rows with `relearn`"));
  }

  /// A task that an earlier release made private may still be in other heads.
  [[nodiscard]] bool turns_private() const {
    return inputs_.terms.is_private &&
           (!client().terms.is_private || !model_.clients.drawing_on(task_.name).empty());
  }

  /// By the classes that the task has after the update.
  [[nodiscard]] std::vector<Documents> relabelled(std::vector<Documents> folds) const {
    for (Documents& fold : folds) fold.renumber(places_among(classes_, task_.classes));
    return folds;
  }

  /// A head says nothing of the classes that it does not have yet. Beside rows without hashes, any
  /// row that looks new may be one of those.
  [[nodiscard]] std::optional<Measurement> measure_before(const Documents& new_rows) const {
    const bool knows_its_rows =
        client().terms.pooled ||
        std::cmp_equal(client().rows.size(), std::llround(client().sums.rows()));
    if (new_rows.size() == 0 || task_.classes != old_classes() || !knows_its_rows)
      return std::nullopt;
    return Measurement{new_rows.size(),
                       accuracy_of(head_of(task_.name), new_rows, inputs_.terms.balanced)};
  }

  void set_sums(const RowChanges& changes, std::vector<double> totals) {
    if (adds_) {
      const Sums before =
          renumbered(client().sums, places_among(task_.classes, old_classes()), classes_.size());
      std::ranges::transform(totals, before.totals(), totals.begin(), std::plus());
    }
    Sums sums = Sums::from_totals(totals, classes_.size(), encoding_.width());
    KnownRows rows = changes.after;
    analytic::Terms terms = inputs_.terms;
    terms.text.refuses_foreign &=
        TextRules::for_rows(std::llround(sums.rows()), task_.audit.foreign_rows).refuses_foreign;
    // Corrections may have taken a class's last row.
    if ((adds_ || task_.of_tags) && std::ranges::count(sums.counts, 0) > 0) {
      classes_ = classes_in_use(task_, sums.counts);
      const std::vector<int> places = places_among(classes_, task_.classes);
      if (classes_.size() > 1) sums = renumbered(sums, places, classes_.size());
      rows = renumbered(std::move(rows), places);
      terms.positive = task_.of_tags ? -1 : positive_class_of(classes_);
    }
    terms.tags = task_.of_tags ? tags_among(classes_) : std::vector<TagClasses>();
    try {
      model_.clients.set(task_.name, terms, std::move(sums), std::move(rows),
                         adds_ ? client().files : Names());
    } catch (const InputError& error) {
      throw InputError("{}: {}", show(inputs_.request.train), error.what());
    }
  }

  void judge(UpdateReport& report) const {
    const auto score_own = [&](const Documents& documents) {
      return score(head_of(task_.name), classes_, documents, task_.classes);
    };
    report.classes = as_shown({.classes = classes_, .of_tags = task_.of_tags}).classes;
    report.of_tags = task_.of_tags;
    TaskUpdate& update = report.update;
    if (adds_ && classes_.size() == 2)
      update.stars |= inputs_.model.latest_update(old_index()).stars;
    if (update.dev_rows > 0) {
      const std::vector<double>& counts = client().sums.counts;
      const auto commonest = std::ranges::max_element(counts) - counts.begin();
      update.dev_accuracy = score_own(task_.dev);
      update.dev_majority =
          share_of_class(places_among(task_.classes, classes_)[commonest], task_.dev);
    }
    inputs_.stamp(update);
    if (task_.test.size() > 0) report.test_accuracy = score_own(task_.test);
    for (std::size_t i = 0; const auto& [task, documents] : inputs_.checks) {
      const TaskRecord& record = inputs_.goal.tasks[task];
      report.checks[i++].after =
          record.name == task_.name
              ? score_own(documents)
              : score(head_of(record.name), record.classes, documents, record.classes);
    }
    inputs_.weigh_checks(report);
  }

  void save(UpdateReport& report) {
    model_.identity = inputs_.goal;
    model_.identity.tasks.back().classes = classes_;
    if (task_.replaces)
      model_.identity.tasks.erase(model_.identity.tasks.begin() + *task_.replaces);
    model_.lineage.updates.push_back(report.update);
    report.tasks = model_.identity.task_names();
    if (!report.saved) return;
    const auto write = [&] { std::move(model_).save(inputs_.path); };
    switch (report.previous) {
      case Previous::kept:
        folder_.commit(write);
        break;
      case Previous::removed:
        folder_.commit_leaving_no_past(write, task_.name);
        break;
      case Previous::untouched:
        folder_.abandon();
    }
  }

  ClientInputs& inputs_;
  Task& task_;
  bool adds_;
  Comm& world_;
  UpdateFolder folder_;
  Encoding encoding_;
  ClientModel model_;  ///< only on the leader
  Names classes_;      ///< the task's after the update
};

}  // namespace

UpdateReport learn_client(UpdateStart start, EncodingTeam team) {
  Comm& world = team.world;
  std::unique_ptr<ClientInputs> inputs;
  together(world, [&] { inputs = std::make_unique<ClientInputs>(std::move(start)); });
  inputs->goal.precision = name_of(team.backend.precision);
  inputs->require_one_goal(world);
  return inputs->already_done ? inputs->report_again(world)
                              : ClientUpdate(*inputs, std::move(team)).run();
}

}  // namespace kan
