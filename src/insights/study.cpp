#include "insights/study.hpp"

#include <array>

#include <algorithm>
#include "base/balance.hpp"
#include "base/log.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "comm/pack.hpp"
#include "insights/ledger.hpp"
#include "tables/labels.hpp"
#include "tables/reviews.hpp"
#include "text/no_answer.hpp"

namespace kan::insights {
namespace {

/// The places of a task's negative and positive classes.
std::pair<int, int> sides_of(const TaskRecord& judge) {
  for (int negative = 0; negative < std::ssize(judge.classes); ++negative) {
    for (int positive = 0; positive < std::ssize(judge.classes); ++positive) {
      if (are_negative_and_positive({judge.classes[negative], judge.classes[positive]}))
        return {negative, positive};
    }
  }
  throw InputError(
      "{} has no classes named negative and positive; learn it so, with `data.label_map`, or give "
      "another `task`",
      quote(judge.name));
}

std::vector<AspectOpinion> opinions_of(const std::vector<Mention>& mentions,
                                       std::pair<int, int> sides) {
  std::vector<AspectOpinion> opinions;
  for (const Mention& mention : mentions) {
    const bool leans = mention.label == sides.first || mention.label == sides.second;
    const double polarity =
        mention.probabilities[sides.second] - mention.probabilities[sides.first];
    opinions.push_back({mention.listed_as, mention.place, mention.sentence, mention.confidence,
                        leans ? polarity : 0, mention.meaning, mention.is_in_vocabulary,
                        mention.is_sure});
  }
  return opinions;
}

class Study {
 public:
  explicit Study(const Source& source)
      : records_(source.records),
        file_{.path = source.file},
        ledger_(show_input(source.file), source.order) {
    if (records_ == nullptr)
      reader_ = std::make_unique<RecordReader>(source.file, source.reading, Purpose::prediction);
  }

  /// The next reviews' texts; none at the end.
  Names read_round(int ranks) {
    constexpr std::size_t bytes_for_a_rank = 1 << 17;
    Names texts;
    round_.clear();
    for (std::size_t bytes = 0; bytes < bytes_for_a_rank * ranks;) {
      std::optional<Record> record = next();
      if (!record) break;
      if (const std::string text = record->text.value_or(""); !is_no_answer(text)) {
        bytes += sizeof(std::size_t) + texts.emplace_back(text).size();
        round_.push_back(std::move(*record));
      } else {
        skipped_[record->fault.empty() ? "no text" : "malformed"].add(record->line);
      }
    }
    const std::string columns =
        reviews_ == 0 && reader_ ? columns_used(file_.path, reader_->reading()) : "";
    if (!columns.empty()) log::info("{}", columns);
    return texts;
  }

  void count_round(const std::vector<std::vector<int>>& shares, const Names& replies,
                   const Predictor& predictor) {
    std::vector<std::vector<AspectOpinion>> found(round_.size());
    for (std::size_t rank = 0; rank < shares.size(); ++rank) {
      auto reply = unpack<std::vector<std::vector<AspectOpinion>>>(replies[rank]);
      for (std::size_t i = 0; i < reply.size(); ++i) found[shares[rank][i]] = std::move(reply[i]);
    }
    for (std::size_t i = 0; i < round_.size(); ++i) {
      if (found[i].empty() && !predictor.language_of(round_[i].text.value_or("")).empty()) {
        skipped_["a language that the model finds no aspects in"].add(round_[i].line);
      } else {
        ledger_.add(round_[i], found[i]);
      }
    }
    reviews_ += round_.size();
    constexpr double interval_seconds = 10;
    if (since_report_.seconds() < interval_seconds) return;
    log::info("read {}", count_of(reviews_, "review"));
    since_report_.lap();
  }

  Findings finish() && {
    if (reviews_ == 0)
      throw InputError("{} holds no reviews; check that it is the right file",
                       show_input(file_.path));
    Findings findings = std::move(ledger_).finish();
    if (reader_) file_.reading = reader_->reading();
    file_.reading.skipped = skipped_;
    std::ranges::move(remarks_on(file_), std::back_inserter(findings.warnings));
    return findings;
  }

 private:
  std::optional<Record> next() {
    if (reader_) return reader_->next();
    return taken_ < records_->size() ? std::optional((*records_)[taken_++]) : std::nullopt;
  }

  std::unique_ptr<RecordReader> reader_;
  const std::vector<Record>* records_;
  std::size_t taken_ = 0;
  ReviewFile file_;
  Ledger ledger_;
  std::vector<Record> round_;
  Tallies skipped_;
  std::size_t reviews_ = 0;
  Stopwatch since_report_;
};

}  // namespace

Findings study(const Source& source, const Predictor& predictor, int task, Comm& world) {
  std::unique_ptr<Study> leader;
  std::pair<int, int> sides;
  const auto on_leader = [&](const std::function<void()>& work) {
    together(world, [&] {
      if (world.leads()) work();
    });
  };
  together(world, [&] {
    predictor.require({.task = task, .aspects = true});
    sides = sides_of(predictor.aspect_judge(task));
  });
  on_leader([&] { leader = std::make_unique<Study>(source); });
  while (true) {
    std::string round;
    on_leader([&] { round = pack(leader->read_round(world.size())); });
    world.broadcast(round);
    auto texts = unpack<Names>(round);
    if (texts.empty()) break;
    std::vector<int> lengths(texts.size());
    std::ranges::transform(texts, lengths.begin(),
                           [](const std::string& text) { return static_cast<int>(text.size()); });
    const std::vector<std::vector<int>> shares = balance(lengths, world.size());
    std::vector<std::vector<AspectOpinion>> reply;
    together(world, [&] {
      Names own;
      for (const int review : shares[world.rank()]) own.push_back(std::move(texts[review]));
      for (const auto& mentions : predictor.mentions({task}, own))
        reply.push_back(opinions_of(mentions, sides));
    });
    const Names replies = world.gather(pack(reply));
    on_leader([&] { leader->count_round(shares, replies, predictor); });
  }
  Findings findings;
  on_leader([&] {
    findings = std::move(*leader).finish();
    if (!source.reading.group_column.empty() && findings.groups.empty())
      findings.warnings.push_back(worded("the column of `by` is blank, so nothing is compared"));
  });
  return findings;
}

}  // namespace kan::insights
