#include "model/learning/corpus.hpp"

#include <algorithm>
#include <array>
#include <unordered_set>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/random.hpp"

namespace kan {
namespace {

struct Row {
  EncodedText text;
  int label = 0;
};
using Rows = std::vector<Row>;

/// Moves one row in `one_in` out of `rows`, evenly across the classes. The choice ignores the
/// experiment's seed, so that every run is scored on the same rows.
Rows cut_split(Rows& rows, std::size_t one_in) {
  std::vector<int> order = Random(Key().with("split").with(one_in)).permutation(rows.size());
  std::ranges::stable_sort(order, {}, [&](int row) { return rows[row].label; });
  Rows kept;
  Rows cut;
  for (std::size_t i = 0; i < order.size(); ++i) {
    (i % one_in == one_in / 2 ? cut : kept).push_back(std::move(rows[order[i]]));
  }
  rows = std::move(kept);
  return cut;
}

std::unordered_set<std::uint64_t> identities(const Rows& rows) {
  std::unordered_set<std::uint64_t> found;
  for (const Row& row : rows) found.insert(row.text.identity);
  return found;
}

std::string fingerprint_as_set(const Rows& rows, const Names& classes) {
  std::set<std::uint64_t> found;
  for (const auto& [text, label] : rows)
    found.insert(Hasher().add(classes[label]).add_values(std::array{text.identity}).value());
  return Hasher().add_values(std::vector(found.begin(), found.end())).hex();
}

std::int64_t drop_repeats(Rows& rows) {
  std::set<std::pair<std::uint64_t, int>> seen;
  return static_cast<std::int64_t>(std::erase_if(
      rows, [&](const Row& row) { return !seen.emplace(row.text.identity, row.label).second; }));
}

Documents to_documents(const Rows& rows, Audit& audit) {
  Documents documents;
  std::vector<float> focus;
  std::vector<std::uint64_t> hashes;
  for (const auto& [text, label] : rows) {
    documents.add(text.tokens, label, text.words);
    hashes.push_back(text.identity);
    focus.insert(focus.end(), text.focus.begin(), text.focus.end());
    audit.tokens += text.length;
    audit.unknown_tokens += text.unknown;
    audit.cut_tokens += text.length - std::ssize(text.tokens);
  }
  documents.set_features(std::move(focus));
  documents.set_identities(std::move(hashes));
  documents.shrink_to_fit();
  return documents;
}

/// Rows to be erased have no labels, so nothing else tells one such file from another.
void add_erased_texts(const TaskText& text, Hasher& hasher) {
  if (!text.erases) return;
  for (const Review& review : text.train.reviews) hasher.add(review.aspect).add(review.text);
}

}  // namespace

Documents documents_of(const LabelledTexts& reviews, const Tokenise& tokenise) {
  const bool of_aspects = !reviews.aspects.empty();
  Rows rows;
  rows.reserve(reviews.texts.size());
  for (std::size_t i = 0; i < reviews.texts.size(); ++i)
    rows.push_back(
        {tokenise({.text = reviews.texts[i], .aspect = of_aspects ? reviews.aspects[i] : ""}),
         reviews.labels[i]});
  Audit unused;
  return to_documents(rows, unused);
}

Task load_task(const std::string& name, const TaskText& text, const Tokenise& tokenise,
               const CorpusOptions& options, const Labels* learned) {
  const Labels labels = learned != nullptr ? *learned : Labels(text.train);
  if (learned == nullptr) labels.require_trainable(text.train);
  Task task;
  task.name = name;
  task.classes = labels.classes();
  task.stars = labels.stars();
  task.of_aspects = text.train.of_aspects;
  task.audit.columns = columns_used(text.train.path, text.train.reading);
  Hasher fingerprint;
  Rows unlabelled;
  const auto encode = [&](const ReviewFile& file) {
    Rows rows;
    std::ranges::move(remarks_on(file), std::back_inserter(task.audit.remarks));
    for (const Review& review : file.reviews) {
      if (const auto label = text.erases ? std::nullopt : labels.classify(file.path, review)) {
        rows.push_back({tokenise(review), *label});
        if (file.of_aspects) fingerprint.add(review.aspect);
        fingerprint.add(review.text).add_values(std::array{*label});
      } else {
        ++task.audit.neutral_rows;
        if (learned != nullptr && &file == &text.train) unlabelled.push_back({tokenise(review)});
      }
    }
    fingerprint.add("end of split");
    return rows;
  };
  Rows train = encode(text.train);
  add_erased_texts(text, fingerprint);
  task.rows_fingerprint = fingerprint_as_set(train, task.classes);
  Rows test = text.test ? encode(*text.test) : Rows();
  if (!text.test && text.needs_test) test = cut_split(train, 10);
  Rows dev = text.dev ? encode(*text.dev) : Rows();
  if (!text.dev && text.needs_dev) dev = cut_split(train, 9);
  task.fingerprint = fingerprint.hex();

  const auto in_test = identities(test);
  const auto in_dev = identities(dev);
  const auto tested = [&](const Row& row) { return in_test.contains(row.text.identity); };
  const auto leaked = [&](const Row& row) {
    return tested(row) || in_dev.contains(row.text.identity);
  };
  task.audit.dev_rows_in_test = std::ranges::count_if(dev, tested);
  task.audit.leaked_rows = std::ranges::count_if(train, leaked);
  if (options.drop_leaked) std::erase_if(train, leaked);
  if (options.drop_repeats) task.audit.repeated_rows = drop_repeats(train);

  const bool one_class =
      std::ranges::all_of(train, [&](const Row& row) { return row.label == train[0].label; });
  if ((learned == nullptr ? one_class : train.empty() && unlabelled.empty()) ||
      ((text.dev || text.needs_dev) && dev.empty()) || (text.needs_test && test.empty())) {
    throw InputError(
        "{}: too few usable reviews ({} to train on, {} dev, {} test, after finding {} that repeat "
        "across splits); training needs two classes, and the other splits a review each",
        show(text.train.path), train.size(), dev.size(), test.size(), task.audit.leaked_rows);
  }
  task.audit.foreign_rows =
      std::ranges::count_if(train, [](const Row& row) { return !row.text.language.empty(); });
  task.train = to_documents(train, task.audit);
  task.dev = to_documents(dev, task.audit);
  task.test = to_documents(test, task.audit);
  Audit unused;
  task.unlabelled = to_documents(unlabelled, unused);
  if (task.audit.tokens > 0 && task.audit.unknown_tokens == task.audit.tokens) {
    throw InputError("{}: none of its words has a vector; give `data.vectors` for its language",
                     show(text.train.path));
  }
  return task;
}

Task pool_tasks(std::span<const Task* const> tasks) {
  Task pooled{.name = "all tasks"};
  for (const Task* task : tasks) {
    const auto first_class = static_cast<int>(pooled.classes.size());
    for (const auto split : {&Task::train, &Task::dev}) {
      const Documents& own = task->*split;
      for (int i = 0; i < own.size(); ++i) {
        (pooled.*split).add(own.tokens(i), first_class + own.label(i), own.words(i));
      }
    }
    pooled.classes.insert(pooled.classes.end(), task->classes.begin(), task->classes.end());
    pooled.parts.push_back(static_cast<int>(task->classes.size()));
  }
  return pooled;
}

}  // namespace kan
