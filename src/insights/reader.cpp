#include "insights/reader.hpp"
#include <algorithm>
#include <cmath>
#include "base/hash.hpp"
#include "clients/family.hpp"
#include "clients/stored_encoder.hpp"
#include "kernels/hardware.hpp"
#include "model/scores.hpp"
#include "model/starter.hpp"
#include "tables/task_source.hpp"
#include "text/no_answer.hpp"

namespace kan::insights {

namespace {

constexpr int readings_version = 2;

Meaning meaning_from(std::span<const float> vector) {
  float largest = 1e-30F;
  for (const float value : vector) largest = std::max(largest, std::abs(value));
  Meaning meaning;
  for (const float value : vector)
    meaning.push_back(static_cast<std::int8_t>(std::lround(127 * value / largest)));
  return meaning;
}

void add_rows_to(std::vector<float>& sum, std::span<const float> rows, std::size_t width) {
  sum.resize(width);
  for (; !rows.empty(); rows = rows.subspan(width))
    std::ranges::transform(sum, rows.first(width), sum.begin(), std::plus());
}

}  // namespace

struct Reader::Work {
  std::size_t review = 0;
  PassageReading reading;
  bool has_aspects = false;
  bool has_meaning = false;
  std::vector<Piece> pieces;
  std::vector<std::int32_t> tokens;
  std::vector<float> sum;  ///< of its tokens' states
};

Reader::Reader(StoredModel model, const Path& origin, const Settings& settings,
               const std::string& task, bool for_any_list)
    : signature_(model.checksum()),
      judges_(Judges::choose(model, origin, task)),
      for_any_list_(for_any_list),
      encoder_(encoder_of(model.identity, origin, settings.get<DataOptions>().encoder,
                          /*all_layers=*/true),
               lone_backend(settings)),
      finder_(encoder_,
              {settings.get<DataOptions>().aspect_heads, settings.get<DataOptions>().aspect_list}),
      multilingual_(settings) {
  const auto data = settings.get<DataOptions>();
  if (judges_.aspects || !data.aspect_list.empty()) finder_.require_heads();
  const auto fits = [&](const analytic::Head& head) {
    return std::ssize(head.centre) == encoder_.pretrained().width();
  };
  if ((judges_.sentiment && !fits(judges_.sentiment->head)) ||
      (judges_.topics && !fits(*judges_.topics)) ||
      (judges_.aspects && !fits(judges_.aspects->head)))
    throw DamagedFile(origin, "its heads do not fit its encoder");
  Hasher hasher;
  hasher.add(fmt::format("{} {} {} {}", readings_version, signature_,
                         encoder_.pretrained().fingerprint(),
                         name_of(settings.get<HardwareOptions>().precision)));
  hasher.add(judges_.task)
      .add(read_file(data.aspect_heads.empty() ? starter_file("aspects.h5") : data.aspect_heads));
  for (const char* name : {"starter.h5", "plain.h5", "multilingual.h5"})
    hasher.add(read_file(starter_file(name)));
  signature_ = hasher.hex();
}

std::vector<Reader::Work> Reader::plan(std::span<const std::string> texts,
                                       std::span<ReviewReading> readings) const {
  const Pretrained& pretrained = encoder_.pretrained();
  const TextHandling handling =
      finds_aspects() ? finder_.heads()->text.handling : judges_.text.handling;
  std::vector<Work> all;
  for (std::size_t review = 0; review < texts.size(); ++review) {
    if (judges_.text.refuses_foreign)
      readings[review].language = pretrained.foreign_language_of(texts[review]);
    for (const Stretch& place : finder_.passages_of(texts[review])) {
      const std::string_view text = place.of(texts[review]);
      Work work{review, {place}};
      EncodedText encoded = pretrained.tokenise(text, &work.pieces, handling);
      const auto is_known = [&](const Piece& piece) {
        return piece.end > 0 && !pretrained.is_unknown(piece);
      };
      work.has_aspects = finder_.looks_at(text, encoded);
      work.has_meaning = readings[review].language.empty() && !is_no_answer(text) &&
                         std::ranges::any_of(work.pieces, is_known);
      work.tokens = std::move(encoded.tokens);
      if (work.has_aspects || work.has_meaning) all.push_back(std::move(work));
    }
  }
  return all;
}

std::pair<Side, float> Reader::judge(std::span<const float> vector) const {
  if (!judges_.sentiment) return {Side::neither, 1};
  const std::vector<float> logits = judges_.sentiment->head.logits(vector);
  const int label = best_class(logits);
  return {judges_.sentiment->side_of(label), probabilities(logits, 1)[label]};
}

void Reader::read_passage(std::string_view text, std::span<const float> rows, Work& work) const {
  const std::size_t width = encoder_.pretrained().width();
  const std::span<const float> states = rows.first(rows.size() - width);
  PassageReading& own = work.reading;
  if (work.has_aspects)
    own.marks = finder_.mark({own.place.of(text), work.pieces, states},
                             judges_.aspects ? &judges_.aspects->head : nullptr, for_any_list_);
  if (!work.has_meaning) return;
  add_rows_to(work.sum, states, width);
  std::vector<float> vector(width);
  scale_to_unit(work.sum, vector);
  std::tie(own.side, own.probability) = judge(vector);
  own.topics = judges_.topics_of(vector);
  own.meaning = meaning_from(rows.last(width));
}

void Reader::judge_foreign(std::span<const std::string> texts,
                           std::span<ReviewReading> readings) const {
  std::vector<std::size_t> places;
  Names foreign;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (readings[i].language.empty()) continue;
    places.push_back(i);
    foreign.push_back(texts[i]);
  }
  const Predictor* const model = foreign.empty() ? nullptr : multilingual_.get();
  if (model == nullptr) return;
  for (std::size_t i = 0; const Answer& answer : model->answer({0}, foreign)) {
    ReviewReading& reading = readings[places[i++]];
    if (answer.has_no_text) continue;
    reading.is_judged = true;
    reading.side = SidedHead().side_of(answer.label);
    reading.probability = static_cast<float>(answer.probabilities[answer.label]);
  }
}

std::vector<ReviewReading> Reader::read(std::span<const std::string> texts) const {
  std::vector<ReviewReading> readings(texts.size());
  std::vector<Work> all = plan(texts, readings);
  std::vector<TokenIds> tokens;
  tokens.reserve(all.size());
  for (const Work& work : all) tokens.emplace_back(work.tokens);
  encoder_.for_each_text(tokens, Pooling::none_and_top,
                         [&](std::size_t i, std::span<const float> rows) {
                           read_passage(texts[all[i].review], rows, all[i]);
                         });

  // A second pass over the whole of a long review would double the time, so its passages' states
  // stand in.
  std::vector<std::vector<float>> sums(texts.size());
  for (Work& work : all) {
    if (work.has_meaning) add_rows_to(sums[work.review], work.sum, work.sum.size());
    readings[work.review].passages.push_back(std::move(work.reading));
  }
  for (std::size_t i = 0; i < texts.size(); ++i) {
    ReviewReading& reading = readings[i];
    if (sums[i].empty()) continue;
    scale_to_unit(sums[i], sums[i]);
    reading.is_judged = true;
    std::tie(reading.side, reading.probability) = judge(sums[i]);
    // Most sentences of a long review only tell the story.
    constexpr float plain_enough = 0.65F;
    for (PassageReading& passage : reading.passages) {
      if (reading.passages.size() > 1 && passage.probability < plain_enough)
        passage.side = Side::neither;
    }
  }
  judge_foreign(texts, readings);
  return readings;
}

std::vector<PassageReading> Reader::read_phrases(std::span<const std::string> phrases) const {
  std::vector<std::vector<std::int32_t>> tokens;
  for (const std::string& phrase : phrases)
    tokens.push_back(encoder_.pretrained().tokenise(phrase).tokens);
  std::vector<PassageReading> readings(phrases.size());
  encoder_.for_each_text(std::vector<TokenIds>(tokens.begin(), tokens.end()), Pooling::none_and_top,
                         [&](std::size_t i, std::span<const float> rows) {
                           Work work{.has_meaning = true};
                           read_passage(phrases[i], rows, work);
                           readings[i] = std::move(work.reading);
                         });
  return readings;
}

std::vector<AspectOpinion> Reader::opinions_in(std::string_view text,
                                               const PassageReading& passage) const {
  static const SidedHead heads;
  std::vector<AspectOpinion> opinions;
  for (Mention& mention : mentions_in(text, passage.place, passage.marks, finder_.list())) {
    const Side side = (judges_.aspects ? *judges_.aspects : heads).side_of(mention.label);
    const double lean = static_cast<int>(side) * mention.probabilities[mention.label];
    opinions.push_back({std::move(mention), lean});
  }
  return opinions;
}

}  // namespace kan::insights
