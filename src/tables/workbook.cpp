#include "tables/workbook.hpp"
#include <zip.h>
#include <algorithm>
#include <fstream>
#include <map>
#include <memory>
#include "base/error.hpp"
#include "base/log.hpp"
#include "text/unicode.hpp"

namespace kan {

namespace {

constexpr std::string_view declaration =
    R"(<?xml version="1.0" encoding="UTF-8" standalone="yes"?>)";
constexpr std::string_view formats_address = "http://schemas.openxmlformats.org";

/// A to Z, then AA and so on.
std::string column_letters(std::size_t column) {
  return (column < 26 ? "" : column_letters(column / 26 - 1)) +
         static_cast<char>('A' + column % 26);
}

std::string relation(std::size_t id, std::string_view type, std::string_view target) {
  return fmt::format(
      R"(<Relationship Id="r{}" Type="{}/officeDocument/2006/relationships/{}" Target="{}"/>)", id,
      formats_address, type, target);
}

std::string content_type(std::string_view part, std::string_view type) {
  return fmt::format(
      R"(<Override PartName="/xl/{}" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"/>)",
      part, type);
}

std::string sheet_part(std::size_t sheet) {
  return fmt::format("worksheets/sheet{}.xml", sheet + 1);
}

/// All the parts but the sheets, by their names in the archive.
std::map<std::string, std::string> frame_for(const std::vector<std::string>& names) {
  std::string types =
      content_type("workbook.xml", "sheet.main") + content_type("styles.xml", "styles");
  std::string relations = relation(0, "styles", "styles.xml");
  std::string sheets;
  for (std::size_t sheet = 0; sheet < names.size(); ++sheet) {
    types += content_type(sheet_part(sheet), "worksheet");
    relations += relation(sheet + 1, "worksheet", sheet_part(sheet));
    sheets +=
        fmt::format(R"(<sheet name="{0}" sheetId="{1}" r:id="r{1}"/>)", names[sheet], sheet + 1);
  }
  const auto part = [](std::string_view element, std::string_view schema,
                       std::string_view content) {
    return fmt::format(
        R"({0}<{1} xmlns="{2}/{3}" xmlns:r="{2}/officeDocument/2006/relationships">{4}</{1}>)",
        declaration, element, formats_address, schema, content);
  };
  constexpr std::string_view spreadsheet = "spreadsheetml/2006/main";
  constexpr std::string_view package = "package/2006/relationships";
  return {
      {"[Content_Types].xml",
       part(
           "Types", "package/2006/content-types",
           R"(<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>)"
           R"(<Default Extension="xml" ContentType="application/xml"/>)" +
               types)},
      {"_rels/.rels",
       part("Relationships", package, relation(1, "officeDocument", "xl/workbook.xml"))},
      {"xl/_rels/workbook.xml.rels", part("Relationships", package, relations)},
      {"xl/workbook.xml", part("workbook", spreadsheet, "<sheets>" + sheets + "</sheets>")},
      {"xl/styles.xml",
       part(
           "styleSheet", spreadsheet,
           R"(<fonts><font/><font><b/></font></fonts><fills><fill><patternFill patternType="none"/></fill>)"
           R"(<fill><patternFill patternType="gray125"/></fill></fills><borders><border/></borders>)"
           R"(<cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf/><xf fontId="1" applyFont="1"/></cellXfs>)"
           R"(<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>)")}};
}

}  // namespace

std::size_t Workbook::add_sheet(const std::string& name, const std::vector<std::string>& header) {
  Sheet& sheet = sheets_.emplace_back(name, target_);
  sheet.waiting = fmt::format(
      R"({}<worksheet xmlns="{}/spreadsheetml/2006/main"><sheetViews><sheetView workbookViewId="0">)"
      R"(<pane ySplit="1" topLeftCell="A2" state="frozen"/></sheetView></sheetViews><cols>)",
      declaration, formats_address);
  for (std::size_t column = 0; column < header.size(); ++column) {
    constexpr std::array wide{"text", "theme", "themes", "aspects"};
    const std::size_t width = std::ranges::count(wide, ascii_lower(header[column])) > 0
                                  ? 50
                                  : std::clamp<std::size_t>(header[column].size() + 3, 12, 40);
    sheet.waiting +=
        fmt::format(R"(<col min="{0}" max="{0}" width="{1}" customWidth="1"/>)", column + 1, width);
  }
  sheet.waiting += "</cols><sheetData>";
  add_row(sheets_.size() - 1, std::vector<Json>(header.begin(), header.end()));
  return sheets_.size() - 1;
}

std::string Workbook::text_cell(std::string_view text) {
  std::string xml;
  for (std::size_t length = 0; !text.empty();) {
    const bool looks_escaped = text.starts_with("_x");
    const CodePoint code = take_character(text);
    length += code > 0xffff ? 2 : 1;
    if (length > longest_text) {
      ++texts_cut_;
      break;
    }
    // XML has no way to hold these, so Excel has an escape of its own.
    if (looks_escaped || (code >= 0 && code < ' ' && code != '\t' && code != '\n') ||
        code == 0xfffe || code == 0xffff) {
      xml += fmt::format("_x{:04X}_", code);
    } else if (code == '&' || code == '<' || code == '>') {
      xml += fmt::format("&#{};", code);
    } else {
      append_utf8(xml, code == broken_byte ? 0xfffd : code);
    }
  }
  return R"(<is><t xml:space="preserve">)" + xml + "</t></is>";
}

void Workbook::add_row(std::size_t sheet, std::span<const Json> cells) {
  Sheet& own = sheets_.at(sheet);
  if (++own.rows > most_rows)
    throw InputError("{} would have over {} rows, which Excel cannot open; write .csv instead",
                     show(target_), most_rows);
  own.waiting += fmt::format(R"(<row r="{}">)", own.rows);
  for (std::size_t column = 0; column < cells.size(); ++column) {
    const Json& cell = cells[column];
    if (cell.is_null() || (cell.is_string() && cell.get_ref<const std::string&>().empty()))
      continue;
    own.waiting += fmt::format(
        R"(<c r="{}{}"{}{}</c>)", column_letters(column), own.rows,
        own.rows == 1 ? R"( s="1")" : "",
        cell.is_number() ? "><v>" + cell.dump() + "</v>"
                         : R"( t="inlineStr">)" + text_cell(cell.get_ref<const std::string&>()));
  }
  own.waiting += "</row>";
  if (own.waiting.size() > 1 << 20) own.file.write(std::exchange(own.waiting, {}));
}

void Workbook::write_to(PendingFile& file) {
  const PendingFile packed(target_, Readers::owner);
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open(packed.temporary().c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
  const auto require = [&](bool succeeded) {
    if (!succeeded)
      throw Error("cannot write {}: {}; free some space", show(target_),
                  archive ? zip_strerror(archive.get()) : "no temporary file");
  };
  require(archive != nullptr);
  const auto add = [&](const std::string& name, zip_source_t* source) {
    const zip_int64_t index = zip_file_add(archive.get(), name.c_str(), source, 0);
    require(index >= 0);
    // Equal rows give equal bytes, and the usual level takes ten times as long.
    constexpr std::time_t year_2000 = 946'728'000;
    zip_file_set_mtime(archive.get(), index, year_2000, 0);
    zip_set_file_compression(archive.get(), index, ZIP_CM_DEFLATE, 3);
  };
  std::vector<std::string> names;
  names.reserve(sheets_.size());
  for (const Sheet& sheet : sheets_) names.push_back(sheet.name);
  const auto frame = frame_for(names);
  for (const auto& [name, xml] : frame)
    add(name, zip_source_buffer(archive.get(), xml.data(), xml.size(), 0));
  for (std::size_t sheet = 0; sheet < sheets_.size(); ++sheet) {
    sheets_[sheet].file.write(sheets_[sheet].waiting + "</sheetData></worksheet>");
    add("xl/" + sheet_part(sheet),
        zip_source_file(archive.get(), sheets_[sheet].file.temporary().c_str(), 0, -1));
  }
  require(zip_close(archive.get()) == 0);
  std::ignore = archive.release();

  std::ifstream bytes(packed.temporary(), std::ios::binary);
  for (std::string block(1 << 20, 0); bytes.read(block.data(), std::ssize(block)).gcount() > 0;)
    file.write(std::string_view(block).substr(0, bytes.gcount()));
  require(bytes.eof());
  if (texts_cut_ > 0)
    log::warn("{}: {} cut at Excel's limit of {} characters", show(target_),
              count_of(texts_cut_, "text"), longest_text);
}

Json typed_cell(const std::string& cell) {
  constexpr std::size_t exact_digits = 15;
  const Json number =
      cell.size() <= exact_digits ? Json::parse(cell, nullptr, /*allow_exceptions=*/false) : Json();
  return number.is_number() && number.dump() == cell ? number : Json(cell);
}

}  // namespace kan
