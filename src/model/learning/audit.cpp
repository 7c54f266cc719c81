#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "model/learning/corpus.hpp"
#include "model/starter.hpp"

namespace kan {
namespace {

std::string percent(std::int64_t part, std::int64_t whole) {
  return fmt::format("{:.1f}%", 100 * static_cast<double>(part) / static_cast<double>(whole));
}

/// The rarest classes first, since a misspelt label shows as one.
std::string class_balance(const Task& task) {
  constexpr std::size_t most_shown = 4;
  std::vector<std::pair<std::int64_t, std::string>> counts;
  counts.reserve(task.classes.size());
  for (const std::string& name : task.classes) counts.emplace_back(0, name);
  for (int i = 0; i < task.train.size(); ++i) ++counts[task.train.label(i)].first;
  std::ranges::sort(counts);
  std::string text;
  for (std::size_t i = 0; i < std::min(counts.size(), most_shown); ++i) {
    text += fmt::format("{}{}: {}", i > 0 ? ", " : "", counts[i].second,
                        percent(counts[i].first, task.train.size()));
  }
  if (counts.size() > most_shown) text += fmt::format(" and {} more", counts.size() - most_shown);
  return text;
}

}  // namespace

void log_audit(const Corpus& corpus) {
  const CorpusOptions& options = corpus.options;
  std::vector<std::vector<std::string>> rows{
      {"task", "train", "dev", "test", "classes", "overlap", "unknown", "cut"}};
  Audit total;
  std::int64_t training_rows = 0;
  for (const auto& [name, task] : corpus.tasks) {
    const Audit& audit = task.audit;
    if (!audit.columns.empty() && corpus.tasks.size() == 1) log::info("{}", audit.columns);
    for (const std::string& remark : audit.remarks) log::warn("{}", remark);
    rows.push_back({name, std::to_string(task.train.size()), std::to_string(task.dev.size()),
                    std::to_string(task.test.size()), class_balance(task),
                    std::to_string(audit.leaked_rows), percent(audit.unknown_tokens, audit.tokens),
                    percent(audit.cut_tokens, audit.tokens)});
    total.neutral_rows += audit.neutral_rows;
    total.repeated_rows += audit.repeated_rows;
    total.foreign_rows += audit.foreign_rows;
    training_rows += task.train.size();
    total.leaked_rows += audit.leaked_rows;
    total.dev_rows_in_test += audit.dev_rows_in_test;
    total.tokens += audit.tokens;
    total.unknown_tokens += audit.unknown_tokens;
  }
  const std::string table = format_table(rows);
  for (const std::string_view line : split(trim(table), '\n')) log::info("{}", line);
  if (!corpus.pretrained) {
    log::info("{} vectors of width {} are in use; reviews are cut to {} tokens",
              corpus.table.rows() - 1, corpus.table.width, options.text.max_tokens);
  }
  if (total.repeated_rows > 0)
    log::info("left out {}", count_of(total.repeated_rows, "repeated training row"));

  if (total.neutral_rows > 0) {
    log::info("left out {}", count_of(total.neutral_rows, "three-star review"));
  }
  if (total.leaked_rows > 0) {
    log::warn("overlap: {} also in dev or test; {}", count_of(total.leaked_rows, "training row"),
              options.drop_leaked ? "dropped from training (data.drop_leaked=false keeps them)"
                                  : "kept in training, so scores will flatter");
  }
  if (total.dev_rows_in_test > 0) {
    log::warn("overlap: {} also in test", count_of(total.dev_rows_in_test, "dev row"));
  }
  if (total.foreign_rows > training_rows / 10) {
    log::warn(
        "{} of the reviews are in a language that the encoder was not made for; such a task does "
        "better in a model of its own, started with `from` {} or `data.encoder` {}",
        percent(total.foreign_rows, training_rows), multilingual_starter, multilingual_encoder);
  } else if (corpus.pretrained && total.unknown_tokens > total.tokens / 10) {
    log::warn(
        "the encoder does not know {} of the tokens; for other languages start a model with "
        "`data.encoder` {}",
        percent(total.unknown_tokens, total.tokens), multilingual_encoder);
  } else if (total.unknown_tokens > total.tokens / 4) {
    log::warn("{} of tokens have no vector; check that the vectors suit the reviews' language",
              percent(total.unknown_tokens, total.tokens));
  }
}

}  // namespace kan
