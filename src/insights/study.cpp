#include "insights/study.hpp"
#include <set>
#include "base/balance.hpp"
#include "base/log.hpp"
#include "base/stop.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "comm/pack.hpp"
#include "insights/store.hpp"
#include "tables/scores.hpp"
#include "text/no_answer.hpp"

namespace kan::insights {

namespace {

/// What stands under pros is praise, and what stands under cons a complaint, even a bare noun.
void take_sides_from_columns(ReadReview& review) {
  ReviewReading& reading = review.reading;
  for (const auto& [half, side] :
       {std::pair{review.record.pros, Side::praise}, {review.record.cons, Side::complaint}}) {
    for (std::size_t i = 0; i < reading.passages.size(); ++i) {
      if (!half.holds(reading.passages[i].place)) continue;
      reading.passages[i].side = side;
      reading.passages[i].probability = 1;
      for (AspectOpinion& opinion : review.opinions[i]) opinion.lean = static_cast<int>(side);
    }
    if (!half.holds({0, review.text.size()})) continue;
    reading.side = side;
    reading.probability = 1;
  }
}

/// The leader's part. It goes through the records three times: for their dates, to have them read
/// and surveyed, and to count them.
class Study {
 public:
  Study(Source& source, const Brief& brief, const Reader& reader)
      : source_(source),
        brief_(brief),
        reader_(reader),
        file_(show_input(source.file())),
        calendar_(brief.order, brief.window),
        ledger_(file_, read_dates()),
        store_(brief.keep, reader.signature()) {}

  /// The next texts that have no reading yet; none at the end.
  Names next_texts(int ranks) {
    constexpr std::size_t bytes_for_a_rank = 1 << 17;
    std::set<std::string> unread;
    while (unread.empty()) {
      survey_round();
      if (has_ended_) break;
      for (std::size_t bytes = 0; bytes < bytes_for_a_rank * ranks && !has_ended_;) {
        std::optional<ReadReview> review = next_review();
        has_ended_ = !review;
        if (!review) break;
        bytes += sizeof(std::size_t) + review->text.size();
        if (!store_.has(review->text)) unread.insert(review->text);
        round_.push_back(std::move(*review));
      }
    }
    encoded_ += unread.size();
    return {unread.begin(), unread.end()};
  }

  void keep(const std::string& text, const std::string& reading) {
    store_.add(text, unpacked_reading(reading));
  }

  Findings finish() && {
    if (!brief_.keep.empty())
      log::info("encoded {} anew; {} keeps what the model says of them all",
                count_of(encoded_, "review"), show(brief_.keep));
    if (ledger_.findings().reviews == 0)
      throw InputError("{} has no review that the model can read; check the texts' language",
                       file_);
    ledger_.settle(choose_themes());
    while (std::optional<ReadReview> review = next_review()) {
      if (!complete(*review)) continue;
      const Entry entry = ledger_.count(*review);
      if (brief_.on_review) brief_.on_review(*review, entry, ledger_.findings());
    }
    Findings findings = std::move(ledger_).finish();
    add_notices(findings);
    return findings;
  }

 private:
  Findings read_dates() {
    std::int64_t reviews = 0;
    while (const std::optional<Record> record = source_.next()) {
      scale_.add(record->label);
      if (is_no_answer(record->text.value_or(""))) {
        skipped_[record->fault.empty() ? "no text" : "malformed"].add(record->line);
      } else {
        calendar_.add(record->date, record->line);
        ++reviews;
      }
    }
    if (reviews == 0)
      throw InputError("{} holds no reviews; check that it is the right file", file_);
    if (const std::string columns = columns_used(source_.file(), source_.reading());
        !columns.empty())
      log::info("{}", columns);
    Findings findings;
    scale_.settle(source_.reading().label_column);
    calendar_.settle(file_, findings);
    if (!brief_.window.since && !brief_.window.until) brief_.on_size(reviews);
    return findings;
  }

  std::optional<ReadReview> next_review() {
    if (interrupted()) throw Stopped();
    while (std::optional<Record> record = source_.next()) {
      std::string text = std::move(record->text).value_or("");
      const std::optional<Day> day = calendar_.day_of(record->date);
      if (is_no_answer(text) || !calendar_.is_in_window(day)) continue;
      const double stars = scale_.stars(record->label).value_or(0);
      return ReadReview{std::move(*record), std::move(text), day, stars};
    }
    return std::nullopt;
  }

  /// Adds its reading. False if the model could not judge it.
  bool complete(ReadReview& review) const {
    std::optional<ReviewReading> reading = store_.find(review.text);
    if (!reading) source_.refuse_change();
    review.reading = std::move(*reading);
    for (const PassageReading& passage : review.reading.passages)
      review.opinions.push_back(reader_.opinions_in(review.text, passage));
    take_sides_from_columns(review);
    return review.reading.is_judged;
  }

  void survey_round() {
    for (ReadReview& review : std::exchange(round_, {})) {
      if (!complete(review)) {
        skipped_["text that the model cannot read"].add(review.record.line);
        continue;
      }
      foreign_ += review.reading.language.empty() ? 0 : 1;
      if (review.stars == 0 && !is_no_answer(review.record.label)) unrated_.add(review.record.line);
      ledger_.survey(review);
    }
    constexpr double interval_seconds = 10;
    if (since_report_.seconds() < interval_seconds) return;
    log::info("read {}", count_of(ledger_.findings().reviews, "review"));
    since_report_.lap();
  }

  [[nodiscard]] Themes choose_themes() const {
    const Embed embed = [&](const Names& phrases) { return reader_.read_phrases(phrases); };
    if (!brief_.themes.empty()) return Themes::listed(brief_.themes, ledger_.sample(), embed);
    if (reader_.judges().topics) return Themes::of_task(reader_.judges().topic_names);
    return Themes::find(ledger_.sample(), embed);
  }

  void add_notices(Findings& findings) const {
    ReviewFile file{.path = source_.file(), .reading = source_.reading()};
    file.reading.skipped = skipped_;
    if (const Tally repeats = source_.repeats(); repeats.count > 0) {
      file.reading.skipped[repeated_row] = repeats;
      findings.notice("", fmt::format("This report leaves out {} that repeat earlier ones.",
                                      count_of(repeats.count, "row")));
    }
    if (unrated_.count > 0) {
      const std::string some = count_of(unrated_.count, "review");
      findings.notice(fmt::format("{}:{}: {} from here on had a score that is neither stars nor "
                                  "out of ten, and count as unrated",
                                  file_, unrated_.first_line, some),
                      findings.has_stars()
                          ? fmt::format("The stars leave out {} with no usable score.", some)
                          : "");
    }
    if (!reader_.judges().unused_task.empty()) findings.notice(reader_.judges().unused_task, "");
    if (scale_.is_out_of_ten())
      findings.notice("", "The stars are half of the scores, which are out of ten.");
    std::ranges::move(remarks_on(file), std::back_inserter(findings.warnings));
    if (const std::int64_t rows = total_of(skipped_); rows > 0)
      findings.notice("", fmt::format("This report leaves out {} with no text that could be read.",
                                      count_of(rows, "row")));
    if (foreign_ > 0) {
      const std::string note =
          fmt::format("Themes and aspects leave out {} in other languages than English",
                      count_of(foreign_, "review"));
      findings.notice(
          worded("{}; `model` starter-multilingual finds themes in all", "t" + note.substr(1)),
          note + ". The overall figures count them.");
    }
    if (!reader_.judges().sentiment)
      findings.notice(worded("the model has no task of sentiment, so every review counts as "
                             "neutral; learn one, or start the model with `from` starter"),
                      "The model that was used cannot tell praise from complaints.");
    if (!reader_.finds_aspects())
      findings.notice(
          worded("the ready aspect heads are for another encoder, so no aspects are found; make "
                 "heads with kan_dist aspects learn, and give `data.aspect_heads`"),
          "");
  }

  Source& source_;
  const Brief& brief_;
  const Reader& reader_;
  std::string file_;
  Calendar calendar_;
  Tallies skipped_;
  Tally unrated_;
  Scale scale_;
  Ledger ledger_;
  ReadingStore store_;
  std::vector<ReadReview> round_;
  bool has_ended_ = false;
  std::size_t encoded_ = 0;
  std::size_t foreign_ = 0;
  Stopwatch since_report_;
};

}  // namespace

Findings study(Source& source, const Brief& brief, const Reader& reader, Comm& world) {
  std::unique_ptr<Study> leader;
  const auto on_leader = [&](const std::function<void()>& work) {
    together(world, [&] {
      if (world.leads()) work();
    });
  };
  on_leader([&] { leader = std::make_unique<Study>(source, brief, reader); });
  while (true) {
    std::string round;
    on_leader([&] { round = pack(leader->next_texts(world.size())); });
    world.broadcast(round);
    const auto texts = unpack<Names>(round);
    if (texts.empty()) break;

    std::vector<int> lengths(texts.size());
    std::ranges::transform(texts, lengths.begin(),
                           [](const std::string& text) { return static_cast<int>(text.size()); });
    const std::vector<std::vector<int>> shares = balance(lengths, world.size());
    Names reply;
    together(world, [&] {
      Names own;
      for (const int review : shares[world.rank()]) own.push_back(texts[review]);
      std::ranges::transform(reader.read(own), std::back_inserter(reply), packed);
    });
    const Names replies = world.gather(pack(reply));
    on_leader([&] {
      for (std::size_t rank = 0; rank < shares.size(); ++rank) {
        for (std::size_t i = 0; const std::string& reading : unpack<Names>(replies[rank]))
          leader->keep(texts[shares[rank][i++]], reading);
      }
    });
  }
  Findings findings;
  on_leader([&] { findings = std::move(*leader).finish(); });
  return findings;
}

}  // namespace kan::insights
