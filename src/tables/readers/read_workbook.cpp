// The cells of a sheet of an xlsx workbook. FreeXL would do, but it reads as empty both a formula's
// text and the inline strings that streaming writers use.
#include <algorithm>
#include <array>
#include <charconv>
#include <regex>
#include <set>

#include "tables/readers/package.hpp"
#include "tables/readers/reader.hpp"

namespace kan::readers {
namespace {

constexpr std::size_t most_columns = 16'384;
constexpr std::size_t most_rows = 1 << 20;
constexpr std::size_t few_rows = 50;

std::size_t number_in(std::string_view digits, int base = 10) {
  std::size_t number = 0;
  std::from_chars(digits.begin(), digits.end(), number, base);
  return number;
}

/// Excel writes a control character, such as a carriage return, as _x000D_.
std::string without_controls(std::string text) {
  for (std::size_t at = 0; (at = text.find("_x00", at)) != std::string::npos; ++at) {
    if (at + 6 < text.size() && text[at + 6] == '_' && text[at + 4] < '8')
      text.replace(at, 7, 1, static_cast<char>(number_in(text.substr(at + 4, 2), 16)));
  }
  return text;
}

/// Whether a format of numbers shows a day or a year, outside its quotes, brackets and escapes.
bool shows_date(std::string_view format) {
  static const std::regex date(R"(^(?:"[^"]*"|\[[^\]]*\]|\\.|[^"\[\\])*?[dDyY])");
  const std::string start(format.substr(0, 255));
  return std::regex_search(start, date) && start != "Standard";
}

struct Sheet {
  std::string name, part;
  bool is_hidden = false;
  // These are counted at its start.
  std::size_t rows = 0, rows_of_several_cells = 0;
};

class Workbook {
 public:
  explicit Workbook(const char* file) : package_(file) {
    std::string main = "xl/workbook.xml";
    for (const auto& link : package_.links_of("")) {
      if (link.kind == "officeDocument") main = link.part;
    }
    std::map<std::string_view, std::string> parts;
    const auto links = package_.links_of(main);
    for (const auto& [id, kind, part] : links) {
      if (kind == "worksheet") parts[id] = part;
      if (kind == "sharedStrings" && package_.has(part)) read_strings(part);
      if (kind == "styles" && package_.has(part)) read_styles(part);
    }
    const auto opened = [&](std::string_view tag, Attributes& given) {
      constexpr int days_from_1904_to_1970 = 24'107;
      if (given["date1904"] == "1" || given["date1904"] == "true") epoch_ = days_from_1904_to_1970;
      if (tag == "sheet" && parts.contains(given["id"]))
        sheets.push_back(
            {std::string(given["name"]), parts[given["id"]], given["state"].ends_with("idden")});
    };
    package_.parse(main, {opened});
    if (sheets.empty()) throw std::runtime_error("it has no sheet");
  }

  void count_rows(Sheet& sheet) const {
    bool goes_on = true;
    int cells = 0;
    const auto opened = [&](std::string_view tag, Attributes& /*given*/) {
      cells = tag == "row" ? 0 : cells;
      if (tag != "v" && tag != "is") return;
      ++cells;
      sheet.rows += cells == 1 ? 1 : 0;
      sheet.rows_of_several_cells += cells == 2 ? 1 : 0;
      goes_on = sheet.rows <= few_rows;
    };
    package_.parse(sheet.part, {opened}, &goes_on);
  }

  void write_sheet(const Sheet& sheet) const {
    std::vector<std::string> cells;
    std::string type;
    bool is_date = false;
    std::size_t rows = 0;
    std::string line = std::regex_replace(sheet.name.substr(0, 255), std::regex("\n"), " ");
    write_line(line);
    const auto opened = [&](std::string_view tag, Attributes& given) {
      if (tag == "row") {
        // Empty rows keep the lines' numbers in step with the sheet's.
        for (++rows; rows < std::min(number_in(given["r"]), most_rows); ++rows) write("\n");
      }
      if (tag != "c") return;
      std::size_t column = 0;
      for (const char letter : given["r"].substr(0, 3))
        column = letter < 'A' ? column : 26 * column + letter - 'A' + 1;
      cells.resize(std::max(column, cells.size() + 1));
      if (cells.size() > most_columns) throw std::runtime_error("a row is wider than any sheet");
      type = given["t"];
      is_date = date_styles_.contains(number_in(given["s"]));
    };
    const auto closed = [&](std::string_view tag, const std::string& text) {
      if (!cells.empty() && (tag == "t" || tag == "v"))
        cells.back() += spelled(type, is_date, text);
      if (tag != "row") return;
      while (!cells.empty() && cells.back().empty()) cells.pop_back();
      for (const std::string& cell : cells) add_cell(line, cell);
      write_line(line);
      cells.clear();
    };
    package_.parse(sheet.part, {opened, closed});
  }

  std::vector<Sheet> sheets;

 private:
  [[nodiscard]] std::string spelled(const std::string& type, bool is_date,
                                    const std::string& text) const {
    if (type == "b") return text == "0" ? "FALSE" : "TRUE";
    if (type == "s") {
      if (number_in(text) >= strings_.size()) throw std::runtime_error("a cell's text is missing");
      return strings_[number_in(text)];
    }
    double number = 0;
    if ((!type.empty() && type != "n") ||
        std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc())
      return without_controls(text);
    if (is_date) return iso_time(number - epoch_);
    // A long id has more digits than a double does.
    if (text.find_first_of(".Ee") == std::string::npos) return text;
    std::array<char, 400> digits{};
    return {digits.data(),
            std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed).ptr};
  }

  void read_strings(const std::string& part) {
    bool in_pronunciation = false;
    const auto opened = [&](std::string_view tag, Attributes& /*given*/) {
      if (tag == "si") strings_.emplace_back();
      if (tag == "si" || tag == "rPh") in_pronunciation = tag == "rPh";
    };
    const auto closed = [&](std::string_view tag, const std::string& text) {
      if (tag == "t" && !in_pronunciation && !strings_.empty())
        strings_.back() += without_controls(text);
    };
    package_.parse(part, {opened, closed});
  }

  void read_styles(const std::string& part) {
    // These are built in, the later ones for East Asian dates.
    std::set<std::size_t> dates{14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58};
    bool of_cells = false;
    std::size_t style = 0;
    const auto opened = [&](std::string_view tag, Attributes& given) {
      const std::size_t format = number_in(given["numFmtId"]);
      if (tag == "numFmt" && shows_date(given["formatCode"])) dates.insert(format);
      if (tag.ends_with("Xfs")) of_cells = tag == "cellXfs";
      if (tag != "xf" || !of_cells) return;
      if (dates.contains(format)) date_styles_.insert(style);
      ++style;
    };
    package_.parse(part, {opened});
  }

  Package package_;
  std::vector<std::string> strings_;
  std::set<std::size_t> date_styles_;
  int epoch_ = 25'569;  ///< the number that it gives to 1 January 1970
};

/// Whether a short sheet holds only notes on another. Where that is unclear, the user is asked.
bool annotates(const Sheet& sheet, const Sheet& table) {
  static const std::regex notes(
      R"(\b(notes?|read ?me|info|information|about|instructions|cover|legend|metadata|dictionary|summary|details)\b)",
      std::regex::icase);
  const auto is_named = [](const Sheet& one) {
    return std::regex_search(one.name.substr(0, 255), notes);
  };
  if (sheet.rows > few_rows || is_named(table)) return false;
  const bool is_list = sheet.rows_of_several_cells <= 1 && table.rows_of_several_cells > 1;
  return sheet.rows < table.rows ? is_named(sheet) || is_list : is_named(sheet) && is_list;
}

std::vector<Sheet> sheets_with_tables(const Workbook& workbook) {
  std::vector<Sheet> sheets = workbook.sheets;
  for (Sheet& sheet : sheets) {
    if (!sheet.is_hidden) workbook.count_rows(sheet);
  }
  std::erase_if(sheets, [](const Sheet& sheet) { return sheet.rows == 0; });
  const auto is_the_table = [&](const Sheet& table) {
    return std::ranges::all_of(
        sheets, [&](const Sheet& sheet) { return &sheet == &table || annotates(sheet, table); });
  };
  const auto table = std::ranges::find_if(sheets, is_the_table);
  return table == sheets.end() ? sheets : std::vector{*table};
}

int read_workbook(const char* file, std::string_view wanted) {
  const Workbook workbook(file);
  std::vector<Sheet> chosen = wanted.empty() ? sheets_with_tables(workbook) : workbook.sheets;
  std::erase_if(chosen,
                [&](const Sheet& sheet) { return !wanted.empty() && sheet.name != wanted; });
  if (chosen.size() == 1) workbook.write_sheet(chosen[0]);
  if (chosen.size() == 1 || (chosen.empty() && wanted.empty())) return 0;
  std::string names;
  for (const auto& sheet : workbook.sheets)
    names += (names.empty() ? "'" : ", '") + sheet.name + "'";
  std::fputs(names.substr(0, 400).c_str(), stderr);
  constexpr int several_sheets = 3;
  return several_sheets;
}

}  // namespace
}  // namespace kan::readers

int main(int count, char** arguments) {
  return kan::readers::run(count, arguments, kan::readers::read_workbook);
}
