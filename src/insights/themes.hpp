#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>
#include "base/settings.hpp"
#include "insights/clusters.hpp"
#include "insights/theme_list.hpp"

namespace kan::insights {

using Embed = std::function<std::vector<PassageReading>(const Names& phrases)>;

/// Up to some thousands of passages of each side. Their hashes choose them, so the order of the
/// file makes no difference, and a text that repeats counts once.
class PassageSample {
 public:
  struct Passage {
    std::string text;
    Meaning meaning;
  };

  void add(std::string_view text, const PassageReading& passage);
  [[nodiscard]] std::vector<const Passage*> of(Side side) const;

 private:
  std::map<Side, std::map<std::uint64_t, Passage>> by_side_;
};

/// Takes out what a set of passages shares. Those to one handle share its brand too, which is no
/// theme.
class Centring {
 public:
  explicit Centring(std::span<const PassageSample::Passage* const> passages);
  [[nodiscard]] Direction operator()(std::string_view text, const Meaning& meaning) const;

 private:
  Direction mean_;
  std::map<std::string, Direction> by_handle_;
};

/// A file's themes, and which of them a passage belongs to.
class Themes {
 public:
  struct Theme {
    std::string name;
    Side side = Side::neither;  ///< of the passages that it was found in, if it was
  };

  /// Groups the complaints by their meaning, and then the praise.
  static Themes find(const PassageSample& sample, const Embed& embed);
  static Themes listed(const std::vector<ListedTheme>& list, const PassageSample& sample,
                       const Embed& embed);
  /// Those of a task, which has given each passage its `topics`.
  static Themes of_task(const Names& topics);

  [[nodiscard]] const std::vector<Theme>& all() const { return themes_; }
  /// With how typical it is of each.
  [[nodiscard]] std::vector<Nearest> of(std::string_view text, const PassageReading& passage) const;

 private:
  /// The themes of one side, or the listed ones.
  struct Space {
    [[nodiscard]] bool gives_no_reason(std::span<const float> vector) const;

    Side side;
    Centring centring;
    std::vector<Direction> verdicts;  ///< of phrases such as "very bad"
    std::vector<Direction> centres;
    std::size_t first_theme = 0;
    float least_cosine = 0;
  };

  void add_found(Side side, const PassageSample& sample, std::size_t most, const Embed& embed);

  std::vector<Theme> themes_;
  std::vector<Space> spaces_;
};

}  // namespace kan::insights
