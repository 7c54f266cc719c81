#include "insights/naming.hpp"
#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include "base/text.hpp"
#include "encoder/tokenizers/untokenise.hpp"
#include "text/stop_words.hpp"
#include "text/unicode.hpp"

namespace kan::insights {

namespace {

using Clause = Names;

bool is_among(std::string_view words, const std::string& word) {
  return fmt::format(" {} ", words).find(" " + word + " ") != std::string::npos;
}

bool is_stop_word(const std::string& word) {
  static const auto all = [] {
    const auto words = split(stop_words, ' ');
    return std::set<std::string_view>(words.begin(), words.end());
  }();
  return all.contains(word) || word.size() < 2 || word.find('\'') != std::string::npos;
}

/// In lower case, and parted at punctuation, at words such as "but", and at handles and links.
std::vector<Clause> clauses_in(std::string_view passage) {
  std::string spaced;
  const std::string folded = fold_characters(untokenise(passage).text);
  for (std::string_view rest = folded; !rest.empty();) {
    if (rest.starts_with(" ' ")) {
      // Some exports space out an apostrophe, as in "don ' t".
      spaced += '\'';
      rest.remove_prefix(3);
      continue;
    }
    const bool is_address = rest.starts_with('@') || rest.starts_with("http");
    if (is_address) rest.remove_prefix(std::min(rest.find(' '), rest.size()) - 1);
    const CodePoint code = take_character(rest);
    const bool joins = (code == '\'' || code == '-' || code == '/') && !spaced.empty() &&
                       spaced.back() != ' ' && !rest.starts_with(' ');
    const bool is_kept = code == ' ' || code == '$' || joins || is_word_character(code) ||
                         (code >= 0x3040 && code < 0xa000);
    if (is_kept && !is_address) {
      append_utf8(spaced, code);
    } else {
      spaced += " . ";
    }
  }
  std::vector<Clause> clauses(1);
  for (const std::string_view word : split(spaced, ' ')) {
    if (is_among(". but although though however because which", std::string(word))) {
      clauses.emplace_back();
    } else if (!word.empty()) {
      clauses.back().emplace_back(word);
    }
  }
  return clauses;
}

using Shares = std::map<std::string, double>;

/// How many of the passages have each word.
Shares count_words(const std::vector<std::string_view>& passages) {
  Shares counts;
  for (const std::string_view passage : passages) {
    std::set<std::string> words;
    for (const Clause& clause : clauses_in(passage)) words.insert(clause.begin(), clause.end());
    for (const std::string& word : words) counts[word] += is_stop_word(word) ? 0 : 1;
  }
  return counts;
}

/// A phrase that starts or stops in the middle of a thought makes a poor name.
double wholeness_of(const Clause& clause, std::size_t first, std::size_t end) {
  const bool is_denied = first > 0 && (is_among("no not never too", clause[first - 1]) ||
                                       clause[first - 1].ends_with("n't"));
  const bool opens = !is_stop_word(clause[first]) ||
                     is_among("no not never too very", clause[first]) ||
                     clause[first].ends_with("n't");
  const bool closes = end == clause.size();
  const bool dangles =
      is_among("a an the and or of for to in on at with is was that my", clause[end - 1]);
  if (is_denied || !opens || dangles || (is_stop_word(clause[end - 1]) && !closes)) return 0;
  const bool follows_stop_word = first == 0 || is_stop_word(clause[first - 1]);
  const bool pauses = closes || is_among("and or so", clause[end]);
  const double for_start = follows_stop_word ? 1 : 0.6;
  if (pauses) return for_start;
  return for_start * (is_stop_word(clause[end]) ? 0.6 : 0.3);
}

std::vector<Phrase> phrases_of(std::span<const std::string_view> passages, const Shares& weights) {
  constexpr std::size_t most_passages = 150;
  constexpr std::size_t most_words = 6;
  constexpr std::size_t longest = 60;
  constexpr std::size_t most_phrases = 36;
  std::map<std::string, double> merits;
  for (const std::string_view passage : passages.first(std::min(passages.size(), most_passages))) {
    for (const Clause& clause : clauses_in(passage)) {
      for (std::size_t first = 0; first < clause.size(); ++first) {
        double weight = 0;
        double breadth = 1;
        for (std::size_t end = first + 1; end <= std::min(clause.size(), first + most_words);
             ++end) {
          weight += weights.at(clause[end - 1]);
          // A word that the theme's other passages lack makes the name too narrow.
          if (weights.at(clause[end - 1]) == 0 && !is_stop_word(clause[end - 1])) breadth *= 0.6;
          const auto words = std::span(clause).first(end).subspan(first);
          const std::string text = fmt::to_string(fmt::join(words, " "));
          const double merit = (0.01 + weight) * breadth * wholeness_of(clause, first, end) *
                               (words.size() == 1 ? 0.3 : 1) / std::pow(words.size(), 0.25);
          if (merit > 0 && text.size() <= longest) merits[text] = std::max(merits[text], merit);
        }
      }
    }
  }
  std::vector<Phrase> phrases;
  phrases.reserve(merits.size());
  for (const auto& [text, merit] : merits) phrases.push_back({text, merit});
  std::ranges::stable_sort(phrases, std::greater(), &Phrase::merit);
  phrases.resize(std::min(phrases.size(), most_phrases));
  const double best = phrases.empty() ? 1 : phrases[0].merit;
  for (Phrase& phrase : phrases) phrase.merit /= best;
  return phrases;
}

}  // namespace

std::vector<std::vector<Phrase>> telling_phrases(
    std::span<const std::vector<std::string_view>> themes) {
  std::vector<Shares> counts;
  Shares all;
  double passages = 0;
  for (const auto& theme : themes) {
    for (const auto& [word, count] : counts.emplace_back(count_words(theme))) all[word] += count;
    passages += static_cast<double>(theme.size());
  }
  std::vector<std::vector<Phrase>> phrases;
  for (std::size_t i = 0; i < themes.size(); ++i) {
    const auto own = static_cast<double>(themes[i].size());
    // A word that all the themes use, such as the brand, weighs nothing.
    for (auto& [word, weight] : counts[i]) {
      const double elsewhere = (all[word] - weight + 1) / (passages - own + 2);
      weight = weight < 2 ? 0 : weight / own * std::max(0.0, std::log(weight / own / elsewhere));
    }
    phrases.push_back(phrases_of(themes[i], counts[i]));
  }
  return phrases;
}

}  // namespace kan::insights
