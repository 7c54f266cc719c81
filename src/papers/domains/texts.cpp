#include "papers/domains/texts.hpp"

#include <algorithm>
#include <map>

#include "base/hash.hpp"
#include "gru/vectors/word_encoder.hpp"
#include "papers/domains/options.hpp"
#include "text/tokenizer.hpp"

namespace kan {
namespace {

Words hashes_of(const Names& tokens, int max_tokens) {
  Words words(std::min<std::size_t>(tokens.size(), max_tokens));
  std::ranges::transform(std::span(tokens).first(words.size()), words.begin(), word_hash);
  return words;
}

/// Moves the last `tenths` tenths of `whole` reviews out of `reviews`.
std::vector<Words> cut_off(std::vector<Words>& reviews, std::size_t tenths, std::size_t whole) {
  const auto first = reviews.end() - static_cast<std::ptrdiff_t>(whole * tenths / 10);
  std::vector<Words> part(first, reviews.end());
  reviews.erase(first, reviews.end());
  return part;
}

}  // namespace

Words words_of(std::string_view text, int max_tokens) {
  return hashes_of(tokenize(text), max_tokens);
}

DomainReader::DomainReader(const Settings& settings, std::unique_ptr<WordVectors> vectors)
    : reading_(settings.get<ReadOptions>()),
      max_rows_(settings.get<DomainOptions>().max_rows),
      max_tokens_(settings.get<TextOptions>().max_tokens),
      vectors_(std::move(vectors)) {}

std::vector<Words> DomainReader::sample(const std::string& name, const TaskFiles& files) {
  constexpr std::size_t fewest = 10;
  if (name == unknown_domain || name.empty() || printable(name) != name) {
    throw InputError("a domain cannot be called {}; rename it", quote(name));
  }
  // The reviews with the lowest hashes: the same in any order, with no repeats, in bounded memory.
  std::map<std::uint64_t, std::string> chosen;
  for (const auto& [split, path] : files) {
    for_each_text(path, reading_, [&](const std::string& text) {
      if (!text.empty()) chosen.emplace(Hasher().add(text).value(), text);
      if (std::ssize(chosen) > max_rows_) chosen.erase(std::prev(chosen.end()));
    });
  }
  if (chosen.size() < fewest) {
    throw InputError("{}: the domain {} has {} different reviews to learn from; give it {} or more",
                     show(files.begin()->second), quote(name), chosen.size(), fewest);
  }
  std::vector<Words> reviews;
  for (const auto& entry : chosen) {
    const Names tokens = tokenize(entry.second);
    const Words& words = reviews.emplace_back(hashes_of(tokens, max_tokens_));
    for (std::size_t i = 0; vectors_ && i < words.size(); ++i) {
      if (!rows_.contains(words[i])) rows_[words[i]] = vectors_->find(tokens[i]).value_or(-1);
    }
  }
  return reviews;
}

Domain DomainReader::for_training(const std::string& name, const TaskFiles& files) {
  TaskFiles allowed = files;
  allowed.erase("test");
  if (allowed.empty()) {
    throw InputError("{} is a test file with no training file beside it; add one, or move it away",
                     show(files.at("test")));
  }
  Domain domain{name, sample(name, allowed)};
  domain.dev = cut_off(domain.train, 1, domain.train.size());
  return domain;
}

Domain DomainReader::for_benchmark(const std::string& name, const TaskFiles& files) {
  Domain domain{name, sample(name, files)};
  const std::size_t whole = domain.train.size();
  domain.test = cut_off(domain.train, 3, whole);
  domain.dev = cut_off(domain.train, 1, whole);
  return domain;
}

int DomainReader::width() const { return vectors_ ? vectors_->width() : 300; }

std::vector<float> DomainReader::vector_of(std::uint32_t word) const {
  const auto row = rows_.find(word);
  if (row == rows_.end() || row->second < 0) return {};
  std::vector<float> values(width());
  vectors_->read({&row->second, 1}, values);
  return values;
}

}  // namespace kan
