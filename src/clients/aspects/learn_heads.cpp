#include "clients/aspects/learn_heads.hpp"
#include <deque>
#include <map>
#include <set>
#include "base/log.hpp"
#include "base/text.hpp"
#include "clients/aspects/learn_network.hpp"
#include "tables/labels.hpp"
#include "tables/task_source.hpp"

namespace kan::aspects {

namespace {

/// Its place among `sentiment_classes`. Any other label, such as conflict, marks only where an
/// aspect stands.
std::optional<int> sentiment_of(const Review& review, const Labels& labels) {
  if (labels.stars()) {
    const std::optional<int> side = labels.classify("", review);
    return side ? 2 * *side : 1;
  }
  for (const auto& spelling :
       {std::array{"negative", "neutral", "positive"}, {"neg", "neu", "pos"}, {"-1", "0", "1"}}) {
    const auto* const found = std::ranges::find(spelling, meaning_of(review.label), meaning_of);
    if (found != spelling.end()) return static_cast<int>(found - spelling.begin());
  }
  return std::nullopt;
}

std::vector<MarkedSentence> read_product(const TaskFiles& files, const ReadOptions& reading) {
  std::map<std::string, std::set<MarkedAspect>> marked;
  for (const auto& [split, path] : files) {
    ReviewFile file = read_reviews(path, reading);
    const Labels labels(file);
    // Those are of blank aspects and texts, which here teach what is no aspect.
    file.reading.doubts.clear();
    for (const std::string& remark : remarks_on(file)) log::warn("{}", remark);
    for (const Review& review : file.reviews) {
      std::set<MarkedAspect>& aspects = marked[review.text];
      for (const Stretch& place : places_of(review.aspect, review.text))
        aspects.insert({place, split == "test" ? std::nullopt : sentiment_of(review, labels)});
    }
  }
  std::vector<MarkedSentence> sentences;
  sentences.reserve(marked.size());
  for (const auto& [text, aspects] : marked)
    sentences.push_back({text, {aspects.begin(), aspects.end()}});
  return sentences;
}

}  // namespace

State learn_heads(const Path& folder, const ReadOptions& reading,
                  const std::shared_ptr<const Pretrained>& pretrained,
                  const EncoderBackend& backend) {
  std::map<std::string, std::vector<MarkedSentence>> products;
  std::set<std::optional<int>> labels;
  std::int64_t sentences = 0;
  for (const auto& [name, files] : find_task_files(folder)) {
    for (const MarkedSentence& sentence : products[name] = read_product(files, reading)) {
      for (const MarkedAspect& aspect : sentence.aspects) labels.insert(aspect.label);
      ++sentences;
    }
  }
  if (!labels.contains(0) || !labels.contains(2)) {
    throw InputError(
        "{} lacks negative or positive aspects; add some, or rename its labels so with "
        "`data.label_map`",
        show(folder));
  }

  const SentenceEncoder encoder(pretrained, backend);
  std::deque<EncodedProduct> encoded;
  std::vector<const EncodedProduct*> all;
  std::int64_t foreign = 0;
  for (auto& [name, marked] : products) {
    log::info("reading the aspects of {}", printable(name));
    all.push_back(&encoded.emplace_back(encoder, std::move(marked)));
    foreign += encoded.back().foreign_sentences;
  }
  log::info("training on {}", count_of(sentences, "sentence"));
  ThreadPool pool(backend.threads);
  return Heads::stored(*pretrained, TextRules::for_rows(sentences, foreign),
                       learn_network(all, pool));
}

}  // namespace kan::aspects
