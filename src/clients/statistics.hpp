#pragma once

#include <span>
#include <vector>

/// The method `analytic`. docs/research/analytic.md has its formulas, under the same letters.
namespace kan::analytic {

/// A symmetric matrix's lower triangle, column by column.
constexpr std::size_t triangle_size(std::size_t width) { return width * (width + 1) / 2; }

/// Sums while rows are being added, end to end for one all-reduce: the classes' counts, each one's
/// sum of x, and the triangle of the sum of x x'.
constexpr std::size_t totals_size(std::size_t classes, std::size_t width) {
  return classes * (1 + width) + triangle_size(width);
}

/// Vectors of length 1 are first rounded to 18 binary places. Their products then add exactly, up
/// to 131,072 rows at the very least, so no order of rows or ranks changes a bit. A `sign` of -1
/// takes the rows away again.
void add_rows(std::span<const float> vectors, std::span<const int> labels, std::size_t classes,
              std::span<double> totals, double sign = 1);

/// All that a task leaves behind.
struct Sums {
  static Sums from_totals(std::span<const double> totals, std::size_t classes, std::size_t width);

  [[nodiscard]] std::vector<double> totals() const;

  [[nodiscard]] std::size_t classes() const { return counts.size(); }
  [[nodiscard]] std::size_t width() const { return class_sums.size() / counts.size(); }
  [[nodiscard]] double rows() const;
  [[nodiscard]] std::vector<double> mean() const;
  [[nodiscard]] double trace() const;

  std::vector<double> counts;
  std::vector<double> class_sums;  ///< [classes, width]
  /// The triangle of S. Floats would not do about the origin, since all vectors lie close together.
  std::vector<float> scatter;
};

struct Part {
  const Sums* sums;
  std::vector<int> class_of;  ///< in the whole, for each of its own
};

/// The sums of all the parts' rows. A class of theirs that has none may be numbered -1.
Sums merge(std::span<const Part> parts, std::size_t classes);

/// The triangle of the weighted sum of their scatters.
std::vector<double> add_scatters(std::span<const Sums* const> sums,
                                 std::span<const double> weights);

}  // namespace kan::analytic
