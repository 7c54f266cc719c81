// A sheet of an xlsx workbook as CSV. FreeXL would do, but it reads as empty both a formula's text
// and the inline strings that streaming writers use.
#include <expat.h>
#include <zip.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <memory>
#include <vector>

#include "tables/readers/reader.hpp"

namespace kan::readers {
namespace {

constexpr zip_uint64_t largest_part = zip_uint64_t{1} << 30;
constexpr std::size_t most_columns = 16'384;
constexpr std::size_t most_rows = 1 << 20;

using Attributes = std::map<std::string_view, std::string_view>;

/// Tags and attributes come without their prefixes. `text` is what stood since the last tag opened.
struct Listener {
  std::function<void(std::string_view tag, Attributes& attributes)> opened;
  std::function<void(std::string_view tag, const std::string& text)> closed = [](auto, auto&) {};
  std::string text;
};

std::string_view local(std::string_view name) { return name.substr(name.find(':') + 1); }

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

class Workbook {
 public:
  explicit Workbook(const char* file) : archive_(zip_open(file, ZIP_RDONLY, nullptr), zip_discard) {
    if (!archive_) throw std::runtime_error("it has no zip directory");
    std::map<std::string, std::string> parts;
    parse("xl/_rels/workbook.xml.rels", {[&](auto /*tag*/, Attributes& given) {
            const std::string target(given["Target"]);
            const std::string part = target.starts_with('/') ? target.substr(1) : "xl/" + target;
            if (given["Type"].ends_with("/worksheet")) parts[std::string(given["Id"])] = part;
            if (given["Type"].ends_with("/sharedStrings")) strings_part_ = part;
          }});
    parse("xl/workbook.xml", {[&](auto tag, Attributes& given) {
            const auto part = parts.find(std::string(given["id"]));
            if (tag == "sheet" && part != parts.end())
              sheets.push_back(
                  {std::string(given["name"]), part->second, given["state"].ends_with("idden")});
          }});
  }

  struct Sheet {
    std::string name;
    std::string part;
    bool hidden = false;
  };

  bool is_empty(const Sheet& sheet) {
    bool empty = true;
    parse(sheet.part, {[&](auto tag, auto&) { empty = empty && tag != "v" && tag != "is"; }},
          &empty);
    return empty;
  }

  void write_sheet(const Sheet& sheet) {
    const std::vector<std::string> strings = shared_strings();
    std::vector<std::string> cells;
    std::string type;
    std::size_t rows = 0;
    std::size_t width = 0;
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
    };
    const auto closed = [&](std::string_view tag, const std::string& text) {
      if (!cells.empty() && (tag == "t" || tag == "v"))
        cells.back() += spelled(type, text, strings);
      if (tag != "row") return;
      while (!cells.empty() && cells.back().empty()) cells.pop_back();
      cells.resize(width = std::max(width, cells.size()));
      std::string line;
      for (const std::string& cell : cells) add_cell(line, cell);
      write_row(line);
      cells.clear();
    };
    parse(sheet.part, {opened, closed});
  }

  std::vector<Sheet> sheets;

 private:
  static std::string spelled(const std::string& type, const std::string& text,
                             const std::vector<std::string>& strings) {
    if (type == "b") return text == "0" ? "FALSE" : "TRUE";
    if (type != "s") return without_controls(text);
    if (number_in(text) >= strings.size()) throw std::runtime_error("a cell's text is missing");
    return strings[number_in(text)];
  }

  std::vector<std::string> shared_strings() {
    std::vector<std::string> strings;
    bool in_pronunciation = false;
    const auto opened = [&](std::string_view tag, Attributes& /*given*/) {
      if (tag == "si") strings.emplace_back();
      if (tag == "si" || tag == "rPh") in_pronunciation = tag == "rPh";
    };
    const auto closed = [&](std::string_view tag, const std::string& text) {
      if (tag == "t" && !in_pronunciation && !strings.empty())
        strings.back() += without_controls(text);
    };
    if (!strings_part_.empty()) parse(strings_part_, {opened, closed});
    return strings;
  }

  /// It stops early once `goes_on` is false.
  void parse(const std::string& part, Listener listener, const bool* goes_on = nullptr) {
    zip_stat_t sizes{};
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(
        zip_fopen(archive_.get(), part.c_str(), 0), zip_fclose);
    if (!member || zip_stat(archive_.get(), part.c_str(), 0, &sizes) != 0)
      throw std::runtime_error(part + " is missing");
    if (sizes.size > largest_part || (sizes.size > 32 << 20 && sizes.size / 500 > sizes.comp_size))
      throw std::runtime_error("a part of it unpacks to over 1 GiB, or to over 500 times its size");
    const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(
        XML_ParserCreate(nullptr), XML_ParserFree);
    listen(parser.get(), listener);
    std::vector<char> piece(1 << 16);
    zip_uint64_t total = 0;
    for (zip_int64_t size = 1; size > 0 && (goes_on == nullptr || *goes_on);) {
      size = zip_fread(member.get(), piece.data(), piece.size());
      total += size;
      if (size < 0 || total > sizes.size ||
          XML_Parse(parser.get(), piece.data(), static_cast<int>(size), size == 0 ? 1 : 0) !=
              XML_STATUS_OK)
        throw std::runtime_error(part + " is damaged");
    }
  }

  static void listen(XML_Parser parser, Listener& listener) {
    XML_SetUserData(parser, &listener);
    XML_SetStartElementHandler(parser, [](void* data, const char* tag, const char** pairs) {
      Attributes attributes;
      for (; *pairs != nullptr; pairs += 2) attributes[local(pairs[0])] = pairs[1];
      static_cast<Listener*>(data)->text.clear();
      static_cast<Listener*>(data)->opened(local(tag), attributes);
    });
    XML_SetEndElementHandler(parser, [](void* data, const char* tag) {
      static_cast<Listener*>(data)->closed(local(tag), static_cast<Listener*>(data)->text);
    });
    XML_SetCharacterDataHandler(parser, [](void* data, const char* bytes, int size) {
      static_cast<Listener*>(data)->text.append(bytes, size);
    });
  }

  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_;
  std::string strings_part_;
};

int read_workbook(const char* file, std::string_view wanted) {
  Workbook workbook(file);
  std::vector<Workbook::Sheet> chosen = workbook.sheets;
  std::erase_if(chosen, [&](const Workbook::Sheet& sheet) {
    return wanted.empty() ? sheet.hidden || workbook.is_empty(sheet) : sheet.name != wanted;
  });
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
