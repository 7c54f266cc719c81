#include "insights/synonyms.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace kan::insights {
namespace {

/// Words that are merely alike are left to the themes.
constexpr std::array usual_synonyms{"price,cost,pricing",
                                    "screen,display",
                                    "picture,photo,image,pic",
                                    "sound,audio",
                                    "delivery,shipping",
                                    "staff,employee,personnel",
                                    "smell,scent,odor,odour",
                                    "taste,flavor,flavour",
                                    "atmosphere,ambience,ambiance,vibe",
                                    "waiter,waitress,waitstaff",
                                    "lift,elevator",
                                    "installation,install,setup",
                                    "size,sizing",
                                    "packaging,package",
                                    "instruction,manual,direction"};

bool are_usual_synonyms(const std::string& one, const std::string& other) {
  return std::ranges::any_of(usual_synonyms, [&](const char* line) {
    const auto words = split(line, ',');
    return std::ranges::count(words, one) > 0 && std::ranges::count(words, other) > 0;
  });
}

/// Whether one letter was added or dropped, or two were swapped. A changed one is too often another
/// word.
bool is_slip_of(std::string_view one, std::string_view other) {
  if (one.size() < other.size()) std::swap(one, other);
  if (other.size() < 5) return false;
  const std::size_t at = std::ranges::mismatch(one, other).in1 - one.begin();
  if (one.size() == other.size() + 1)
    return at > 0 && at < other.size() - 1 && one.substr(at + 1) == other.substr(at);
  return one.size() == other.size() && at + 1 < one.size() && one[at] == other[at + 1] &&
         one[at + 1] == other[at] && one.substr(at + 2) == other.substr(at + 2);
}

/// "battery life" is about the battery, and "thai food" about the food.
std::string core_of(const std::string& spelling) {
  constexpr std::array vague{"quality", "life"};
  const std::size_t space = spelling.rfind(' ');
  if (space == std::string::npos) return "";
  const std::string last = spelling.substr(space + 1);
  return aspect_key(std::ranges::count(vague, last) > 0 ? spelling.substr(0, space) : last);
}

}  // namespace

const std::string& usual_spelling(const Term& term) {
  return std::ranges::max_element(term.spellings, {}, [](auto& one) { return one.second; })->first;
}

std::vector<std::size_t> find_leaders(std::span<const Term* const> terms) {
  std::vector<std::size_t> leaders(terms.size());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Term& term = *terms[i];
    const std::string core = core_of(usual_spelling(term));
    const auto belongs_with = [&](std::size_t other) {
      const std::string& key = terms[other]->key;
      if (terms[other]->listed) return false;
      if (key == core || core_of(usual_spelling(*terms[other])) == term.key)
        return key == core || usual_spelling(*terms[other]).starts_with(usual_spelling(term));
      // Water is no slip for waiter.
      const bool may_be_slip =
          !term.is_in_vocabulary && 3 * term.opinions <= terms[other]->opinions;
      return are_usual_synonyms(key, term.key) || (may_be_slip && is_slip_of(key, term.key));
    };
    std::size_t other = term.listed ? i : 0;
    while (other < i && !belongs_with(other)) ++other;
    leaders[i] = other == i ? i : leaders[other];
  }
  return leaders;
}

}  // namespace kan::insights
