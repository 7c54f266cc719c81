#include "papers/topics/corpus.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "text/stop_words.hpp"
#include "text/tokenizer.hpp"

namespace kan::topics {
namespace {

/// Fills in the words, and returns each id's place among them.
std::unordered_map<std::int64_t, std::int32_t> read_vocabulary(const Path& path, Corpus& corpus) {
  std::unordered_map<std::int64_t, std::int32_t> places;
  LineReader lines(path);
  while (const auto line = lines.next()) {
    if (trim(*line).empty()) continue;
    const std::size_t colon = std::min(line->find(':'), line->size() - 1);
    const auto id = parse_number<std::int64_t>(trim(line->substr(0, colon)));
    const std::string_view word = trim(line->substr(colon + 1));
    if (!id || word.empty() || !places.emplace(*id, corpus.words.size()).second) {
      throw InputError("{}: expected a new id, a colon and a word, as in 7:battery; mend the line",
                       lines.place());
    }
    corpus.words.push_back(printable(word));
  }
  return places;
}

Corpus read_numbered(const Path& path) {
  Corpus corpus;
  const Path vocabulary = Path(path).replace_extension(".vocab");
  const auto places = read_vocabulary(vocabulary, corpus);
  LineReader lines(path);
  while (const auto line = lines.next()) {
    std::string ids(*line);
    std::ranges::replace(ids, '\t', ' ');
    for (const std::string_view field : split(ids, ' ')) {
      if (field.empty()) continue;
      const auto id = parse_number<std::int64_t>(field);
      if (!id || !places.contains(*id)) {
        throw InputError("{}: {} is no word id of {}; mend the line", lines.place(), quote(field),
                         show(vocabulary));
      }
      corpus.tokens.push_back(places.at(*id));
    }
    if (corpus.tokens.size() > corpus.starts.back()) corpus.starts.push_back(corpus.tokens.size());
  }
  return corpus;
}

bool says_something(const std::string& token) {
  static const auto list = split(stop_words, ' ');
  static const std::set<std::string_view> stops(list.begin(), list.end());
  const auto first = static_cast<unsigned char>(token[0]);
  return token.size() > 1 && ((first >= 'a' && first <= 'z') || first >= 0xc3) &&
         !stops.contains(token);
}

/// Builds a corpus sentence by sentence.
class Builder {
 public:
  void add(const std::string& word) {
    const auto [place, is_new] = places_.emplace(word, corpus.words.size());
    if (is_new) corpus.words.push_back(word);
    corpus.tokens.push_back(place->second);
  }
  void end_sentence() {
    if (corpus.tokens.size() > corpus.starts.back()) corpus.starts.push_back(corpus.tokens.size());
  }

  Corpus corpus;

 private:
  std::unordered_map<std::string, std::int32_t> places_;
};

void add_review(const std::string& text, Builder& builder) {
  for (const std::string& token : tokenize(text)) {
    // People often leave out the space after a full stop.
    const bool joined = token.find_first_of("./") != std::string::npos;
    for (const std::string& piece : joined ? split_at_punctuation(token) : Names{token}) {
      if (piece == "." || piece == "!" || piece == "?" || piece == "...") builder.end_sentence();
      if (says_something(piece)) builder.add(piece);
    }
  }
  builder.end_sentence();
}

Corpus without_rare_words(const Corpus& all, int least_count) {
  std::vector<int> counts(all.words.size());
  for (const std::int32_t token : all.tokens) ++counts[token];
  Builder kept;
  for (std::size_t index = 0; index < all.sentences(); ++index) {
    for (const std::int32_t token : all.sentence(index)) {
      if (counts[token] >= least_count) kept.add(all.words[token]);
    }
    kept.end_sentence();
  }
  return std::move(kept.corpus);
}

/// As for tasks, Toys_train and Toys/train are both Toys.
std::string domain_name(const std::string& stem, const Path& file) {
  const std::size_t mark = stem.find_last_of("_-.");
  const std::string last = ascii_lower(stem.substr(mark + 1));
  if (last != "train" && last != "dev" && last != "test") return stem;
  if (mark != std::string::npos) return stem.substr(0, mark);
  return weakly_canonical(absolute(file)).parent_path().filename().string();
}

}  // namespace

std::string Corpus::fingerprint() const {
  Hasher hasher;
  for (const std::string& word : words) hasher.add(word);
  return hasher.add_values(tokens).add_values(starts).hex();
}

std::map<std::string, TaskFiles> find_domains(const Path& place) {
  if (is_regular_file(place)) {
    const Path name = place.extension() == ".gz" ? place.stem().stem() : place.stem();
    return {{printable(domain_name(name.string(), place)), {{"all", place}}}};
  }
  std::map<std::string, TaskFiles> found;
  std::error_code unreadable;
  for (const Path& entry : std::filesystem::directory_iterator(place, unreadable)) {
    const Path file = is_directory(entry) ? entry / entry.filename().concat(".docs") : entry;
    if (file.extension() == ".docs" && exists(file))
      found[printable(file.stem().string())] = {{"all", file}};
  }
  return found.empty() ? find_task_files(place) : found;
}

Corpus read_corpus(const TaskFiles& files, const ReadOptions& options, int least_count) {
  const Path& first = files.begin()->second;
  Corpus corpus;
  if (first.extension() == ".docs") {
    corpus = read_numbered(first);
  } else {
    Builder builder;
    for (const auto& [split, path] : files) {
      for_each_text(path, options, [&](const std::string& text) { add_review(text, builder); });
    }
    corpus = without_rare_words(builder.corpus, least_count);
  }
  if (corpus.tokens.empty()) {
    throw InputError(
        "{}:1: the domain is empty, or has only stop words and rare ones; add text, "
        "remove it, or lower topics.least_count",
        show(first));
  }
  return corpus;
}

Occurrences::Occurrences(const Corpus& corpus)
    : sentences_(static_cast<double>(corpus.sentences())), sentences_with_(corpus.words.size()) {
  for (std::size_t index = 0; index < corpus.sentences(); ++index) {
    for (const std::int32_t word : corpus.sentence(index)) {
      auto& sentences = sentences_with_[word];
      if (sentences.empty() || sentences.back() != index) sentences.push_back(index);
    }
  }
}

double Occurrences::of_both(int one, int other) const {
  std::vector<std::size_t> both;
  std::ranges::set_intersection(sentences_with_[one], sentences_with_[other],
                                std::back_inserter(both));
  return static_cast<double>(both.size());
}

double Occurrences::pmi(int one, int other) const {
  return std::log(sentences_ * (of_both(one, other) + 1) / ((of(one) + 1) * (of(other) + 1)));
}

double Occurrences::coherence(std::span<const int> words) const {
  double total = 0;
  for (std::size_t i = 1; i < words.size(); ++i) {
    for (const int likelier : words.first(i))
      total += std::log((of_both(words[i], likelier) + 1) / std::max(1.0, of(likelier)));
  }
  return total;
}

}  // namespace kan::topics
