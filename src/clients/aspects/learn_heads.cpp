#include "clients/aspects/learn_heads.hpp"

#include <map>
#include <set>

#include "base/log.hpp"
#include "clients/aspects/learn_tagger.hpp"
#include "clients/client.hpp"
#include "clients/learner.hpp"
#include "encoder/corpus.hpp"

namespace kan::aspects {
namespace {

/// 0 for negative and 1 for positive. Any other label, such as neutral, marks only an aspect's
/// place.
std::optional<int> side_of(const Review& review, const Labels& labels) {
  const std::string& label = review.label;
  if (labels.stars()) return labels.classify("", review);
  for (const char* other : {"negative", "neg", "-1"}) {
    if (are_negative_and_positive({other, label})) return 1;
  }
  for (const char* other : {"positive", "pos", "1"}) {
    if (are_negative_and_positive({label, other})) return 0;
  }
  return std::nullopt;
}

std::vector<MarkedSentence> read_product(const TaskFiles& files, const ReadOptions& reading,
                                         LabelledTexts& judged) {
  std::map<std::string, std::vector<Stretch>> marked;
  std::set<std::pair<std::string, std::string>> seen;
  for (const auto& [split, path] : files) {
    const ReviewFile file = read_reviews(path, reading);
    const Labels labels(file);
    for (const std::string& remark : remarks_on(file)) log::warn("{}", remark);
    for (const Review& review : file.reviews) {
      std::ranges::copy(places_of(review.aspect, review.text),
                        std::back_inserter(marked[review.text]));
      const auto side = side_of(review, labels);
      if (split == "test" || !side || !seen.emplace(review.text, review.aspect).second) continue;
      judged.texts.push_back(review.text);
      judged.labels.push_back(*side);
      judged.aspects.push_back(review.aspect);
    }
  }
  std::vector<MarkedSentence> sentences;
  sentences.reserve(marked.size());
  for (auto& [text, places] : marked) {
    std::ranges::sort(places);
    sentences.push_back({text, std::move(places)});
  }
  return sentences;
}

}  // namespace

Heads learn_heads(const Path& folder, const ReadOptions& reading,
                  const std::shared_ptr<const Pretrained>& pretrained, EncodingTeam team) {
  LabelledTexts judged;
  std::map<std::string, std::vector<MarkedSentence>> products;
  for (const auto& [name, files] : find_task_files(folder))
    products[name] = read_product(files, reading, judged);
  if (products.size() < 2)
    throw InputError("{} holds one product; the heads need two or more", show(folder));
  if (std::set(judged.labels.begin(), judged.labels.end()).size() < 2) {
    throw InputError(
        "{} lacks negative or positive aspects; add some, or rename its labels so with "
        "`data.label_map`",
        show(folder));
  }

  Encoding encoding(pretrained, std::move(team), no_deadline);
  const auto totals =
      analytic::add_up(documents_of(judged, tokeniser_for(*pretrained, /*of_aspects=*/true)), 2,
                       encoding, {"sentiment"});
  const analytic::Client pool{.terms = {.balanced = true},
                              .sums = analytic::Sums::from_totals(totals, 2, encoding.width())};

  std::vector<TaggedDomain> domains;
  std::vector<const TaggedDomain*> all;
  domains.reserve(products.size());
  all.reserve(products.size());
  for (const auto& [name, sentences] : products) {
    log::info("reading the aspects of {}", printable(name));
    all.push_back(&domains.emplace_back(encoding.encoder(), sentences));
  }
  // A new client's share of praise is not known, so the head assumes none.
  return {pretrained->place(), signature_of(*pretrained), learn_tagger(all),
          analytic::Solver({}).solve(pool).head};
}

}  // namespace kan::aspects
