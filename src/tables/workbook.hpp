#pragma once

#include <deque>
#include <span>
#include <string>
#include "base/files.hpp"
#include "base/json.hpp"

namespace kan {

/// Writes an Excel workbook row by row, in bounded memory. A text is stored as text, so it is never
/// a formula. Until it is whole, its sheets lie in temporary files beside it.
class Workbook {
 public:
  /// Excel's limits, with the header's row.
  static constexpr std::size_t most_rows = 1'048'576;
  static constexpr std::size_t longest_text = 32'767;

  explicit Workbook(Path target) : target_(std::move(target)) {}

  /// Returns the sheet's number. The name must be one that Excel allows.
  std::size_t add_sheet(const std::string& name, const std::vector<std::string>& header);
  /// Each cell is null, a number or a text. Throws InputError beyond `most_rows`.
  void add_row(std::size_t sheet, std::span<const Json> cells);
  void write_to(PendingFile& file);

 private:
  struct Sheet {
    Sheet(std::string own_name, const Path& target)
        : name(std::move(own_name)), file(target, Readers::owner) {}

    std::string name;
    PendingFile file;
    std::string waiting;
    std::size_t rows = 0;
  };

  [[nodiscard]] std::string text_cell(std::string_view text);

  Path target_;
  std::deque<Sheet> sheets_;
  std::size_t texts_cut_ = 0;
};

/// As a number if that is how it would be written again, which a postcode or a long id is not.
Json typed_cell(const std::string& cell);

}  // namespace kan
