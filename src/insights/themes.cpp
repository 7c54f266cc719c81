#include "insights/themes.hpp"
#include <algorithm>
#include <cmath>
#include "base/hash.hpp"
#include "base/text.hpp"
#include "insights/naming.hpp"

namespace kan::insights {

namespace {

using Passages = std::vector<const PassageSample::Passage*>;

constexpr std::size_t most_themes = 12;

std::string first_handle_in(std::string_view text) {
  const std::string_view rest = text.substr(std::min(text.find('@'), text.size()));
  const auto* const end =
      std::find_if(rest.begin() + (rest.empty() ? 0 : 1), rest.end(),
                   [](unsigned char byte) { return std::isalnum(byte) == 0 && byte != '_'; });
  return ascii_lower({rest.begin(), end});
}

Names bare_verdicts(Side side) {
  if (side == Side::complaint) {
    return {"terrible",    "very bad",          "the worst ever",
            "I hate it",   "very disappointed", "I do not recommend it",
            "never again", "do not buy this",   "avoid this place",
            "useless",     "worst app",         "bad product"};
  }
  return {"great",
          "very good",
          "the best ever",
          "I love it",
          "very happy with it",
          "I highly recommend it",
          "I will be back",
          "thank you",
          "excellent product",
          "amazing experience",
          "nice app"};
}

/// A few dozen passages bear only a few themes.
std::size_t themes_borne_by(std::size_t passages) {
  constexpr std::size_t fewest = 8;
  return passages < fewest ? 0 : std::lround(std::sqrt(static_cast<double>(passages) / 2));
}

/// The phrase that is nearest to the theme in meaning, has its telling words, and takes its side.
/// "The game is fun, but..." opens many complaints, and names none.
std::string name_for(const std::vector<Phrase>& phrases, Side side, std::span<const float> centre,
                     const Centring& centring, const Embed& embed) {
  constexpr double for_words = 0.2;
  constexpr double for_side = 0.15;
  Names texts;
  for (const Phrase& phrase : phrases) texts.push_back(phrase.text);
  std::string name;
  double best = -2;
  for (std::size_t i = 0; const PassageReading& own : embed(texts)) {
    const double agreement =
        static_cast<int>(side) * static_cast<int>(own.side) * double{own.probability};
    const double merit = cosine(centring("", own.meaning), centre) + for_words * phrases[i].merit +
                         for_side * (agreement < 0 ? 3 : 1) * agreement;
    if (merit > best) name = phrases[i].text;
    best = std::max(best, merit);
    ++i;
  }
  for (std::size_t at = 0; at < name.size(); ++at) {
    const std::string_view rest = std::string_view(name).substr(at);
    const bool is_i = at > 0 && name[at - 1] == ' ' &&
                      (rest == "i" || rest.starts_with("i ") || rest.starts_with("i'"));
    if (at == 0 || is_i)
      name[at] = static_cast<char>(std::toupper(static_cast<unsigned char>(name[at])));
  }
  return name;
}

}  // namespace

void PassageSample::add(std::string_view text, const PassageReading& passage) {
  constexpr std::size_t most = 4000;
  if (passage.meaning.empty()) return;
  auto& own = by_side_[passage.side];
  const std::uint64_t hash = Hasher().add(text).value();
  if (own.size() == most && hash > own.rbegin()->first) return;
  own.try_emplace(hash, Passage{std::string(text), passage.meaning});
  if (own.size() > most) own.erase(std::prev(own.end()));
}

Passages PassageSample::of(Side side) const {
  Passages passages;
  if (!by_side_.contains(side)) return passages;
  for (const auto& [hash, passage] : by_side_.at(side)) passages.push_back(&passage);
  return passages;
}

Centring::Centring(std::span<const PassageSample::Passage* const> passages) {
  constexpr std::size_t fewest = 10;
  std::vector<Direction> all;
  std::map<std::string, std::vector<Direction>> by_handle;
  for (const PassageSample::Passage* passage : passages) {
    all.push_back(direction_of(passage->meaning));
    if (const std::string handle = first_handle_in(passage->text); !handle.empty())
      by_handle[handle].push_back(all.back());
  }
  mean_ = mean_of(all);
  for (const auto& [handle, own] : by_handle) {
    if (own.size() >= fewest) by_handle_[handle] = mean_of(own);
  }
}

Direction Centring::operator()(std::string_view text, const Meaning& meaning) const {
  const auto own = by_handle_.find(first_handle_in(text));
  return away_from(direction_of(meaning), own == by_handle_.end() ? mean_ : own->second);
}

bool Themes::Space::gives_no_reason(std::span<const float> vector) const {
  // "The service is awful" has about 0.33, and "I was very disappointed with this restaurant" 0.4.
  constexpr float least = 0.38F;
  return nearest_of(verdicts, vector).cosine >= least;
}

void Themes::add_found(Side side, const PassageSample& sample, std::size_t most,
                       const Embed& embed) {
  const Passages passages = sample.of(side);
  if (std::min(most, themes_borne_by(passages.size())) == 0) return;
  Space space{side, Centring(passages), {}, {}, themes_.size()};
  for (const PassageReading& own : embed(bare_verdicts(side)))
    space.verdicts.push_back(space.centring("", own.meaning));
  std::vector<Direction> vectors;
  std::vector<std::string_view> texts;
  for (const PassageSample::Passage* passage : passages) {
    Direction vector = space.centring(passage->text, passage->meaning);
    if (space.gives_no_reason(vector)) continue;
    vectors.push_back(std::move(vector));
    texts.emplace_back(passage->text);
  }
  const std::vector<Direction> centres =
      find_centres(vectors, std::min(most, themes_borne_by(vectors.size())));
  if (centres.empty()) return;

  std::vector<std::pair<Nearest, std::string_view>> members;
  members.reserve(vectors.size());
  for (std::size_t i = 0; i < vectors.size(); ++i)
    members.emplace_back(nearest_of(centres, vectors[i]), texts[i]);
  std::ranges::stable_sort(members, std::greater(),
                           [](auto& member) { return member.first.cosine; });
  // The tenth that fit worst are of no theme, unless even they fit well.
  space.least_cosine = std::min(0.25F, members[members.size() * 9 / 10].first.cosine);
  std::vector<std::vector<std::string_view>> by_theme(centres.size());
  for (const auto& [nearest, text] : members) by_theme[nearest.index].push_back(text);
  for (std::size_t i = 0; std::vector<Phrase>& phrases : telling_phrases(by_theme)) {
    std::erase_if(phrases, [&](const Phrase& phrase) {
      return std::ranges::any_of(
          themes_, [&](auto& theme) { return ascii_lower(theme.name) == phrase.text; });
    });
    // Passages of mere emoji or links have no phrase, and give no reason either.
    if (!phrases.empty()) {
      themes_.push_back({name_for(phrases, side, centres[i], space.centring, embed), side});
      space.centres.push_back(centres[i]);
    }
    ++i;
  }
  spaces_.push_back(std::move(space));
}

Themes Themes::find(const PassageSample& sample, const Embed& embed) {
  constexpr std::size_t most_of_praise = 4;
  const std::size_t praise = sample.of(Side::praise).size();
  const std::size_t complaints = sample.of(Side::complaint).size();
  const std::size_t for_praise =
      std::min({most_of_praise, themes_borne_by(praise),
                most_themes * praise / std::max<std::size_t>(1, praise + complaints)});
  Themes themes;
  themes.add_found(Side::complaint, sample, most_themes - for_praise, embed);
  themes.add_found(Side::praise, sample, for_praise == 0 ? 0 : most_themes - themes.themes_.size(),
                   embed);
  return themes;
}

Themes Themes::listed(const std::vector<ListedTheme>& list, const PassageSample& sample,
                      const Embed& embed) {
  Themes themes;
  Names phrases;
  for (const auto& [name, description] : list) {
    themes.themes_.push_back({name});
    phrases.push_back(description.empty() ? name : fmt::format("{}: {}", name, description));
  }
  // What all names share is taken out of them, which needs some that mean nothing if they are few.
  if (list.size() < 4)
    phrases.insert(phrases.end(), {"thing", "subject", "place", "person", "time"});
  std::vector<Direction> names;
  for (const PassageReading& own : embed(phrases)) names.push_back(direction_of(own.meaning));
  const Direction shared = mean_of(names);
  names.resize(list.size());
  for (Direction& name : names) name = away_from(std::move(name), shared);

  Passages passages;
  for (const Side side : {Side::complaint, Side::neither, Side::praise})
    std::ranges::copy(sample.of(side), std::back_inserter(passages));
  Space space{.side = Side::neither, .centring = Centring(passages), .least_cosine = 0.1F};
  // Each name moves halfway to the passages that it draws. A second step would drift.
  std::vector<std::vector<Direction>> drawn(names.size());
  for (const PassageSample::Passage* passage : passages) {
    Direction vector = space.centring(passage->text, passage->meaning);
    if (const Nearest own = nearest_of(names, vector); own.cosine >= space.least_cosine)
      drawn[own.index].push_back(std::move(vector));
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Direction pull = away_from(mean_of(drawn[i]));
    std::ranges::transform(pull, names[i], names[i].begin(), std::plus());
    space.centres.push_back(away_from(std::move(names[i])));
  }
  themes.spaces_.push_back(std::move(space));
  return themes;
}

Themes Themes::of_task(const Names& topics) {
  Themes themes;
  for (const std::string& topic : topics) themes.themes_.push_back({topic});
  return themes;
}

std::vector<Nearest> Themes::of(std::string_view text, const PassageReading& passage) const {
  std::vector<Nearest> found;
  if (passage.meaning.empty()) return found;
  for (const int topic : spaces_.empty() ? passage.topics : std::vector<int>())
    found.push_back({static_cast<std::size_t>(topic), 1});
  for (const Space& space : spaces_) {
    if (static_cast<int>(space.side) * static_cast<int>(passage.side) < 0) continue;
    const Direction vector = space.centring(text, passage.meaning);
    const Nearest own = nearest_of(space.centres, vector);
    if (own.cosine < space.least_cosine || space.gives_no_reason(vector)) continue;
    if (found.empty() || own.cosine > found[0].cosine)
      found = {{space.first_theme + own.index, own.cosine}};
  }
  return found;
}

}  // namespace kan::insights
