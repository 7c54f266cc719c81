#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/settings.hpp"

/// Inline SVG. Every mark has a tooltip with its figure.
namespace kan::reporting {

struct Series {
  std::string name;
  int colour = 0;  ///< one of the page's classes c0 to c10
  std::vector<std::optional<double>> values;
  bool dashed = false;
};

/// Values against 1, 2, 3 and so on.
std::string line_chart(const std::vector<Series>& series, const std::string& x_name,
                       const std::string& y_name);

/// A row for each name, with a dot for each series and a line at zero.
std::string dot_chart(const std::vector<Series>& series, const Names& names,
                      const std::string& x_name);

/// A lower triangle whose rows and columns both stand for `names`.
std::string heat_map(const std::vector<std::vector<double>>& rows, const Names& names, double low,
                     double high);

}  // namespace kan::reporting
