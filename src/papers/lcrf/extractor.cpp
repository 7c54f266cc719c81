#include "papers/lcrf/extractor.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "clients/aspects/crf.hpp"

namespace kan::aspects {
namespace {

using Words = std::unordered_set<std::string_view>;

Words words_in(const Aspects& aspects) {
  Words words;
  for (const std::string& aspect : aspects) {
    for (const std::string_view word : split(aspect, ' ')) words.insert(word);
  }
  return words;
}

/// Calls `add(token, hash)` for each feature. Stored models depend on these hashes.
template <typename Add>
void for_each_feature(const Sentence& sentence, const Words& reliable, const Add& add) {
  const std::vector<Token>& tokens = sentence.tokens;
  const auto count = static_cast<int>(tokens.size());
  const auto hash = [](const auto&... parts) {
    Hasher hasher;
    (hasher.add(parts), ...);
    return hasher.value();
  };
  static const Token edge;
  for (int at = 0; at < count; ++at) {
    for (const auto& [place, offset] : {std::pair{"before", -1}, {"here", 0}, {"after", 1}}) {
      const Token& token = at + offset >= 0 && at + offset < count ? tokens[at + offset] : edge;
      add(at, hash("word", place, token.word));
      add(at, hash("tag", place, token.tag));
    }
    const Token& dependent = tokens[at];
    if (reliable.contains(dependent.word)) add(at, hash("reliable", dependent.tag));
    if (dependent.head < 0 || dependent.relation == "punct") continue;
    const auto pattern = [&](std::string_view role, const Token& other) {
      return hash(dependent.relation, role, other.tag, reliable.contains(other.word) ? "A" : "O");
    };
    add(at, pattern("dependent", tokens[dependent.head]));
    add(dependent.head, pattern("head", dependent));
    if (reliable.contains(dependent.word))
      add(at, hash("reliable", dependent.relation, "dependent"));
    if (reliable.contains(tokens[dependent.head].word))
      add(dependent.head, hash("reliable", dependent.relation, "head"));
  }
}

void collect(const Sentence& sentence, const Labelling& labels, Aspects& aspects) {
  for (const auto& [first, end] : spans_in(labels)) aspects.insert(sentence.text(first, end));
}

Aspects frequent_in(const Store& store, int least_domains) {
  std::map<std::string_view, int> domains;
  Aspects frequent;
  for (const auto& entry : store) {
    for (const std::string& aspect : entry.second) {
      if (++domains[aspect] == least_domains) frequent.insert(aspect);
    }
  }
  return frequent;
}

}  // namespace

std::vector<Span> spans_in(const Labelling& labels) {
  std::vector<Span> spans;
  for (std::size_t at = 0; at < labels.size(); ++at) {
    if (labels[at] == beginning) spans.emplace_back(at, at);
    if (labels[at] != outside) spans.back().second = at + 1;
  }
  return spans;
}

Extractor::Extractor(std::span<const Sentences> products, const AspectOptions& options) {
  std::vector<Labelling> labels;
  std::vector<Aspects> labelled(products.size());
  for (std::size_t i = 0; i < products.size(); ++i) {
    for (const Sentence& sentence : products[i])
      collect(sentence, labels.emplace_back(sentence.labels), labelled[i]);
    trained_.insert(labelled[i].begin(), labelled[i].end());
  }
  // A product's own aspects would give its answers away, which no new product's can.
  std::vector<Words> reliable(products.size());
  for (std::size_t i = 0; i < products.size(); ++i) {
    for (std::size_t other = 0; other < products.size(); ++other) {
      if (other != i) reliable[i].merge(words_in(labelled[other]));
    }
  }
  // Numbered by hash, since the order in which features were met would spell out the sentences.
  std::set<std::uint64_t> hashes;
  for (std::size_t i = 0; i < products.size(); ++i) {
    for (const Sentence& sentence : products[i])
      for_each_feature(sentence, reliable[i],
                       [&](int /*token*/, std::uint64_t hash) { hashes.insert(hash); });
  }
  for (const std::uint64_t hash : hashes) features_.emplace(hash, features_.size());
  std::vector<Chain> chains;
  for (std::size_t i = 0; i < products.size(); ++i) {
    for (const Sentence& sentence : products[i]) {
      Chain& chain = chains.emplace_back(sentence.tokens.size());
      for_each_feature(sentence, reliable[i], [&](int token, std::uint64_t hash) {
        chain[token].push_back(features_[hash]);
      });
    }
  }
  weights_ = fit_crf(chains, labels, features_.size(), options.penalty, options.max_steps);
}

Extractor::Extractor(const State& state)
    : trained_(from_lines(state.text("aspects"))),
      weights_(state.get<Array<double>>("weights").values) {
  for (const std::int64_t hash : state.get<Array<std::int64_t>>("features").values)
    features_.emplace(hash, features_.size());
  if (weights_.size() != weight_count(features_.size()))
    throw InputError("the weights do not fit the features");
}

State Extractor::save() const {
  Array<std::int64_t> hashes{{std::ssize(features_)}, std::vector<std::int64_t>(features_.size())};
  for (const auto& [hash, number] : features_)
    hashes.values[number] = static_cast<std::int64_t>(hash);
  State state;
  state.set("aspects", to_lines(trained_));
  state.set("features", std::move(hashes));
  state.set("weights",
            Array<double>{{static_cast<std::int64_t>(weights_.size() / label_count), label_count},
                          weights_});
  return state;
}

Extraction Extractor::extract(const Sentences& sentences, const Aspects& more) const {
  Extraction extraction{.reliable = trained_};
  extraction.reliable.insert(more.begin(), more.end());
  const Words reliable = words_in(extraction.reliable);
  for (const Sentence& sentence : sentences) {
    Chain chain(sentence.tokens.size());
    for_each_feature(sentence, reliable, [&](int token, std::uint64_t hash) {
      if (const auto found = features_.find(hash); found != features_.end())
        chain[token].push_back(found->second);
    });
    collect(sentence, extraction.labels.emplace_back(decode(weights_, chain)), extraction.found);
  }
  return extraction;
}

Extraction Extractor::extract_lifelong(const std::string& name, const Sentences& sentences,
                                       Store& store, const AspectOptions& options) const {
  // A domain that is read again must not confirm itself.
  store.erase(name);
  Aspects frequent = frequent_in(store, options.least_domains);
  for (int round = 1;; ++round) {
    Extraction extraction = extract(sentences, frequent);
    store[name] = extraction.found;
    const Aspects before = std::exchange(frequent, frequent_in(store, options.least_domains));
    if (frequent == before || round == options.max_rounds) return extraction;
  }
}

void add_matches(const Sentence& sentence, const Aspects& reliable, Labelling& labels) {
  constexpr std::size_t longest = 8;
  for (std::size_t first = 0; first < labels.size(); ++first) {
    std::size_t end = first;
    while (end < labels.size() && end - first < longest && labels[end] == outside) ++end;
    while (end > first && !reliable.contains(sentence.text(first, end))) --end;
    for (std::size_t at = first; at < end; ++at) labels[at] = at == first ? beginning : inside;
  }
}

std::string to_lines(const Aspects& aspects) {
  std::string lines;
  for (const std::string& aspect : aspects) lines += aspect + "\n";
  return lines;
}

Aspects from_lines(const std::string& lines) {
  Aspects aspects;
  for (const std::string_view line : split(lines, '\n')) {
    if (!line.empty()) aspects.emplace(line);
  }
  return aspects;
}

}  // namespace kan::aspects
