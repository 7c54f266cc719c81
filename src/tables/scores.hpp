#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace kan {

/// The number in a rating as people write it: 4, FOUR, "4 stars", "4 - Satisfied" or 8/10.
std::optional<double> score_in(std::string_view label);

/// What a column's scores are out of, which shows only once all have been seen.
class Scale {
 public:
  void add(std::string_view label);
  /// The column's name may say what they are out of, or that they make a Net Promoter Score.
  void settle(std::string_view column);

  [[nodiscard]] bool is_out_of_ten() const { return is_out_of_ten_; }
  /// From 0.5 to 5; nothing if the label is no score on this scale.
  [[nodiscard]] std::optional<double> stars(std::string_view label) const;
  /// Whole stars that have the score's side: 1 or 2 if it is low, and 4 or 5 if it is high.
  [[nodiscard]] std::optional<double> side_as_stars(std::string_view label) const;
  [[nodiscard]] const char* sides() const;

 private:
  std::int64_t count_ = 0, above_five_ = 0, above_ten_ = 0;
  double lowest_ = 1, highest_ = 0;
  bool is_known_ = false;  ///< they are stars or out of ten
  bool runs_backwards_ = false;
  bool is_out_of_ten_ = false;
  bool of_promoters_ = false;
};

}  // namespace kan
