#include "analysis/insights/study.hpp"

#include <array>
#include <cstring>

#include "analysis/insights/ledger.hpp"
#include "core/balance.hpp"
#include "core/log.hpp"
#include "core/stopwatch.hpp"
#include "core/text.hpp"
#include "data/labels.hpp"
#include "text/no_answer.hpp"

namespace kan::insights {
namespace {

/// Bytes for another rank, which runs the same program.
class Message {
 public:
  template <typename Value>
  void put(const Value& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  template <typename Values>
  void put_all(const Values& values) {
    put(values.size());
    for (const auto& value : values) put(value);
  }
  template <typename Value>
  Value take() {
    Value value{};
    std::memcpy(&value, &bytes[std::exchange(at, at + sizeof value)], sizeof value);
    return value;
  }
  template <typename Values>
  Values take_all() {
    Values values(take<std::size_t>(), {});
    for (auto& value : values) value = take<typename Values::value_type>();
    return values;
  }

  std::string bytes;
  std::size_t at = 0;
};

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

void put_sightings(const std::vector<Mention>& mentions, std::pair<int, int> sides,
                   Message& message) {
  message.put(mentions.size());
  for (const Mention& mention : mentions) {
    const bool leans = mention.label == sides.first || mention.label == sides.second;
    message.put_all(mention.listed_as);
    message.put(mention.place);
    message.put(mention.sentence);
    message.put(mention.confidence);
    message.put(leans ? mention.probabilities[sides.second] - mention.probabilities[sides.first]
                      : 0.0);
    message.put_all(mention.meaning);
    message.put(mention.is_in_vocabulary);
  }
}

std::vector<Sighting> take_sightings(Message& message) {
  std::vector<Sighting> sightings(message.take<std::size_t>());
  for (Sighting& sighting : sightings) {
    sighting = {message.take_all<std::string>(),
                message.take<Stretch>(),
                message.take<Stretch>(),
                message.take<double>(),
                message.take<double>(),
                message.take_all<std::vector<float>>(),
                message.take<bool>()};
  }
  return sightings;
}

class Study {
 public:
  Study(const Path& file, const ReadOptions& reading, DateOrder order)
      : reader_(file, reading, Purpose::prediction),
        file_{.path = file},
        ledger_(show_input(file), order) {}

  /// The next reviews' texts; empty at the end.
  std::string read_round(int ranks) {
    constexpr std::size_t bytes_for_a_rank = 1 << 17;
    Message texts;
    round_.clear();
    while (texts.bytes.size() < bytes_for_a_rank * ranks) {
      std::optional<Record> record = reader_.next();
      if (!record) break;
      if (const std::string text = record->text.value_or(""); !is_no_answer(text)) {
        texts.put_all(text);
        round_.push_back(std::move(*record));
      } else {
        skipped_[record->fault.empty() ? "no text" : "malformed"].add(record->line);
      }
    }
    const std::string columns = reviews_ == 0 ? columns_used(file_.path, reader_.reading()) : "";
    if (!columns.empty()) log::info("{}", columns);
    return std::move(texts.bytes);
  }

  void count_round(const std::vector<std::vector<int>>& shares, Names replies) {
    std::vector<std::vector<Sighting>> found(round_.size());
    for (std::size_t rank = 0; rank < shares.size(); ++rank) {
      Message reply{std::move(replies[rank])};
      for (const int review : shares[rank]) found[review] = take_sightings(reply);
    }
    for (std::size_t i = 0; i < round_.size(); ++i) ledger_.add(round_[i], found[i]);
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
    file_.reading = reader_.reading();
    file_.reading.skipped = skipped_;
    std::ranges::move(remarks_on(file_), std::back_inserter(findings.warnings));
    return findings;
  }

 private:
  RecordReader reader_;
  ReviewFile file_;
  Ledger ledger_;
  std::vector<Record> round_;
  Tallies skipped_;
  std::size_t reviews_ = 0;
  Stopwatch since_report_;
};

}  // namespace

Findings study(const Path& file, const ReadOptions& reading, DateOrder order,
               const Predictor& predictor, int task, Comm& world) {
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
  on_leader([&] { leader = std::make_unique<Study>(file, reading, order); });
  while (true) {
    Message round;
    on_leader([&] { round.bytes = leader->read_round(world.size()); });
    world.broadcast(round.bytes);
    if (round.bytes.empty()) break;
    Names texts;
    std::vector<int> lengths;
    while (round.at < round.bytes.size())
      lengths.push_back(static_cast<int>(texts.emplace_back(round.take_all<std::string>()).size()));
    const std::vector<std::vector<int>> shares = balance(lengths, world.size());
    Message reply;
    together(world, [&] {
      Names own;
      for (const int review : shares[world.rank()]) own.push_back(std::move(texts[review]));
      for (const auto& mentions : predictor.mentions(task, own))
        put_sightings(mentions, sides, reply);
    });
    Names replies = world.gather(reply.bytes);
    on_leader([&] { leader->count_round(shares, std::move(replies)); });
  }
  Findings findings;
  on_leader([&] {
    findings = std::move(*leader).finish();
    if (!reading.group_column.empty() && findings.groups.empty())
      findings.warnings.push_back(worded("the column of `by` is blank, so nothing is compared"));
  });
  return findings;
}

}  // namespace kan::insights
