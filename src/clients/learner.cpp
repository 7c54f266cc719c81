#include "clients/learner.hpp"

#include <fmt/ranges.h>

#include <array>

#include "base/hash.hpp"
#include "base/log.hpp"
#include "base/stop.hpp"
#include "base/stopwatch.hpp"
#include "clients/clients.hpp"
#include "model/learning/shared_work.hpp"

namespace kan::analytic {
namespace {

/// In a file that is named by all that decides its numbers.
ProgressStore keep_in(const Path& folder, const std::string& what, const Documents& rows,
                      std::size_t classes, const Pretrained& pretrained, Precision precision) {
  Hasher name;
  name.add(what)
      .add(pretrained.fingerprint())
      .add(name_of(precision))
      .add(fmt::format("{} {}", pretrained.settings(), classes));
  for (int i = 0; i < rows.size(); ++i) {
    name.add_values(rows.tokens(i)).add_values(std::array{rows.label(i)});
    if (rows.features_per_token() > 0) name.add_values(rows.features(i));
  }
  const Path file = folder / (name.hex() + ".h5");
  const auto load = [file] {
    try {
      return exists(file) ? load_state(file, piece_format) : State();
    } catch (const DamagedFile& damage) {
      log::warn("{}; doing that part again", damage.what());
      return State();
    }
  };
  return {what, load, [file](const State& state) { save_state(file, piece_format, state); }};
}

class AnalyticLearner final : public Learner {
 public:
  AnalyticLearner(const RunIdentity& run, int threads, Comm& group)
      : tasks_(run.tasks), pool_(threads), group_(group) {}

  void learn(const Task& task, int index, Key /*key*/, Supervisor& supervisor) override {
    std::array stop{supervisor.poll({.phase = "solve"}).stop ? 1.0F : 0.0F};
    group_.sum(stop);
    if (stop[0] > 0) {
      supervisor.last_checkpoint();
      throw Stopped();
    }
    const Stopwatch solving;
    // Learned alone, any task is the first.
    tasks_.at(index).name = task.name;
    const std::size_t width = task.dev.vectors().size() / task.dev.size();
    clients_.set(task.name,
                 {.positive = positive_class_of(task.classes),
                  .of_aspects = task.of_aspects,
                  .text = TextRules::for_rows(task.train.size(), task.audit.foreign_rows)},
                 Sums::from_totals(task.totals, task.classes.size(), width),
                 known_rows(task.name, task.train));
    clients_.solve(clients_.unpinned(), pool_);
    supervisor.record({.phase = "solve",
                       .epoch = 1,
                       .loss = 1 - clients_.at(task.name).solution.fit,
                       .dev_accuracy = accuracy(predict(index, task.dev), task.dev),
                       .best = true,
                       .tokens = static_cast<std::int64_t>(task.train.total_tokens()),
                       .training_seconds = solving.seconds()});
  }

  Array<float> predict(int index, const Documents& documents) override {
    return logits_for(clients_.at(tasks_.at(index).name).solution.head, documents);
  }

  [[nodiscard]] bool is_calibrated() const override { return true; }

  Findings findings(std::span<const Task* const> /*tasks*/,
                    std::span<const Key> /*keys*/) override {
    Findings found;
    for (const Client& client : clients_.all())
      found.parameters +=
          std::ssize(client.solution.head.weight) + std::ssize(client.solution.head.bias);
    return found;
  }

  [[nodiscard]] State save() const override {
    State state;
    if (clients_.all().empty()) return state;
    state.nest(tensors_group, clients_.heads().save());
    state.nest(sums_group, Clients(clients_).into_sums());
    return state;
  }

  void load(const State& state) override {
    if (state.empty()) return;
    const auto learned = static_cast<std::size_t>(
        state.get<Array<float>>(tensors_group + "/heads/centre").shape.at(0));
    clients_ = {state.group(tensors_group), state.group(sums_group),
                std::span(tasks_).first(std::min(learned, tasks_.size()))};
  }

 private:
  std::vector<TaskRecord> tasks_;
  ThreadPool pool_;
  Comm& group_;
  Clients clients_;
};

}  // namespace

Array<float> logits_for(const Head& head, const Documents& documents) {
  const std::size_t width = head.centre.size();
  Array<float> logits{{documents.size(), std::ssize(head.bias)}, {}};
  for (int i = 0; i < documents.size(); ++i)
    std::ranges::copy(head.logits(documents.vectors().subspan(i * width, width)),
                      std::back_inserter(logits.values));
  return logits;
}

std::vector<double> add_up(const Documents& rows, std::size_t classes, Encoding& encoding,
                           const ProgressStore& store, const SeeVector& see) {
  const auto add = [&](std::span<const int> chosen, std::span<const float> vectors,
                       std::span<double> totals) {
    std::vector<int> labels;
    for (const int row : chosen) labels.push_back(rows.label(row));
    add_rows(vectors, labels, classes, totals);
    for (std::size_t i = 0; see && i < chosen.size(); ++i)
      see(chosen[i], vectors.subspan(i * encoding.width(), encoding.width()));
  };
  return encoding.reduce(rows, totals_size(classes, encoding.width()), add, store);
}

void encode_corpus(Corpus& corpus, Encoding& encoding, const Path& folder) {
  for (auto& [name, task] : corpus.tasks) {
    const std::size_t classes = task.classes.size();
    const auto keep = [&, &owner = name](const char* split, const Documents& rows) {
      return keep_in(folder, fmt::format("{}, {}", owner, split), rows, classes, *corpus.pretrained,
                     encoding.precision());
    };
    task.totals = add_up(task.train, classes, encoding, keep("train", task.train));
    task.dev.set_vectors(encoding.vectors(task.dev, keep("dev", task.dev)));
    task.test.set_vectors(encoding.vectors(task.test, keep("test", task.test)));
  }
}

void remove_encoded(const Path& folder) {
  std::error_code absent;
  for (const Path& file : std::filesystem::directory_iterator(folder, absent)) {
    const std::string stem = file.stem();
    if (file.extension() == ".h5" && stem.size() == Hasher().hex().size() &&
        stem.find_first_not_of("0123456789abcdef") == std::string::npos)
      remove(file);
  }
  if (absent) return;
  remove_temporaries(folder);
  if (is_empty(folder)) remove(folder);
}

std::unique_ptr<Learner> make_learner(const RunIdentity& run, int threads, Comm& group) {
  return std::make_unique<AnalyticLearner>(run, threads, group);
}

}  // namespace kan::analytic
