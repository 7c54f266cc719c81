// JSON Lines, JSON arrays, and the Python literals of the 2014 Amazon dumps.
#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "tables/formats/chooser.hpp"
#include "tables/formats/column_names.hpp"
#include "tables/formats/halves.hpp"
#include "tables/formats/json_rows.hpp"
#include "tables/formats/json_text.hpp"

namespace kan::formats {
namespace {

const std::string too_deep =
    fmt::format("the record nests over {} deep; flatten it", deepest_nesting);

/// Without the comments or the code fence above it. The parser then refuses those by their line.
std::string_view after_remarks(std::string_view sample) {
  for (sample = trim(sample);
       sample.starts_with('#') || sample.starts_with("//") || sample.starts_with("```");) {
    sample = trim(sample.substr(std::min(sample.find('\n'), sample.size())));
  }
  return sample;
}

class JsonRecords final : public Parser {
 public:
  explicit JsonRecords(Input& input) : input_(input) {
    const std::string_view sample = after_remarks(input.sample());
    const std::string_view line = trim(sample.substr(0, sample.find('\n')));
    by_line_ = !line.starts_with('[') && ValueScanner().scan(line) == line.size();
    input.reading.format = by_line_ ? "jsonl" : "json";
  }

  [[nodiscard]] bool holds_records() const override { return !rows_.empty(); }

  std::optional<Record> next() override {
    if (rows_.empty() && !read_value()) return std::nullopt;
    if (!columns_ && rows_.front().fault.empty() && !rows_.front().bare_text) settle_columns();
    const JsonRow row = std::move(rows_.front());
    rows_.pop_front();
    if (!row.fault.empty()) throw BadRecord(row.line, row.fault);
    Record record =
        columns_ && !row.bare_text ? to_record(*columns_, row) : Record{.text = row.bare_text};
    if (const auto id = row.fields.find("id"); !columns_ && id != row.fields.end())
      set_id(record, id->second);
    record.line = row.line;
    return record;
  }

 private:
  std::optional<std::string_view> next_line() {
    const auto line = input_.next_filled_line();
    line_ = input_.lines.line_number();
    return line;
  }

  /// Passes the commas and the brackets between records.
  bool reach_element() {
    LineReader& lines = input_.lines;
    while (!lines.unread().empty() || lines.read_more()) {
      const char mark = lines.unread()[0];
      if (mark == (in_array_ ? ']' : '[')) {
        in_array_ = !in_array_;
      } else if (mark != ',' && !trim({&mark, 1}).empty()) {
        return true;
      }
      lines.skip(1);
    }
    if (in_array_) input_.refuse(line_, "the array never closes; the file may have been cut short");
    return false;
  }

  std::optional<std::string_view> next_element() {
    if (!reach_element()) return std::nullopt;
    LineReader& lines = input_.lines;
    line_ = lines.line_number() + 1;
    if (std::string_view("{\"'").find(lines.unread()[0]) == std::string_view::npos) {
      input_.refuse(
          line_,
          worded("a record should start here with '{{'; mend the file, or give `data.format`"));
    }
    for (ValueScanner scanner;;) {
      if (const auto length = scanner.scan(lines.unread())) {
        const std::string_view element = lines.unread().substr(0, *length);
        lines.skip(*length);
        return element;
      }
      if (scanner.too_deep()) input_.refuse(line_, too_deep);
      if (lines.unread().size() > LineReader::longest_line) {
        input_.refuse(line_,
                      "the record is over 16 MiB; write the reviews as JSON Lines, one to a line");
      }
      if (!lines.read_more()) {
        input_.refuse(line_, "the record never closes; the file may have been cut short");
      }
    }
  }

  bool read_value() {
    if (failure_) std::rethrow_exception(failure_);
    const auto found = by_line_ ? next_line() : next_element();
    if (!found) return false;
    std::string_view bytes = trim(found->starts_with("\ufeff") ? found->substr(3) : *found);
    if (bytes.ends_with(',')) bytes.remove_suffix(1);
    const bool may_hold_all = std::exchange(at_first_value_, false) && !in_array_;
    try {
      if (ValueScanner scanner; !scanner.scan(bytes) && scanner.too_deep())
        throw BadRecord(line_, too_deep);
      add_json_rows(input_.decode(bytes, line_), line_, may_hold_all, input_.options.text_columns,
                    rows_);
    } catch (const BadRecord& bad) {
      rows_.push_back({.fault = bad.what(), .line = bad.line});
    }
    return true;
  }

  /// Never waits for a writer who may be waiting for an answer. Returns whether the file ended.
  bool read_ahead() {
    constexpr std::size_t enough_rows = 1000;
    constexpr std::size_t enough_bytes = 4 << 20;
    const LineReader& lines = input_.lines;
    try {
      for (std::size_t bytes = 0; rows_.size() < enough_rows && bytes < enough_bytes;) {
        const bool has_value =
            by_line_ && trim(lines.unread()).find('\n') != std::string_view::npos;
        if (!input_.labelled() && !has_value && !lines.more_is_ready()) return false;
        if (!read_value()) return true;
        for (const auto& [name, field] : rows_.back().fields)
          bytes += name.size() + field.spelled.size() + 64;
      }
    } catch (const InputError&) {
      failure_ = std::current_exception();
    }
    return false;
  }

  /// Some records use ids as names, so beyond a few hundred only those count that could be read.
  [[nodiscard]] bool has_room_for(const std::string& name, std::size_t fields) const {
    constexpr std::size_t many_fields = 500;
    const ReadOptions& options = input_.options;
    if (fields < many_fields || fields >= most_columns) return fields < many_fields;
    Names wanted = options.text_columns;
    wanted.insert(wanted.end(), {options.label_column, options.id_column, options.aspect_column,
                                 options.date_column, options.group_column, "tags"});
    const auto fits = [&](Role role) { return is_fitting_name(name, role); };
    return options.keeps_cells || find_named(wanted, name) || half_named(name) != Half::neither ||
           names_ratings(name) ||
           std::ranges::any_of(std::array{Role::text, Role::label, Role::id, Role::date}, fits);
  }

  void settle_columns() {
    constexpr std::size_t most_rows = 1000;
    Sample sample{.whole_file = read_ahead(), .of_fields = true, .line = rows_.front().line};
    std::map<std::string_view, std::size_t> places;
    std::vector<Row> cells(std::min(rows_.size(), most_rows));
    for (std::size_t i = 0; i < cells.size(); ++i) {
      for (const auto& [name, field] : rows_[i].fields) {
        if (!places.contains(name) && !has_room_for(name, places.size())) continue;
        const auto [place, is_new] = places.emplace(name, places.size());
        if (is_new) sample.names.push_back(name);
        cells[i].cells.resize(places.size());
        cells[i].cells[place->second] = field.spelled;
      }
    }
    // A stream may start with ratings that have no text.
    const auto any_is = [&](Role role) {
      return std::ranges::any_of(sample.names,
                                 [&](auto& name) { return is_fitting_name(name, role); });
    };
    if (!sample.whole_file && cells.size() < most_rows && !input_.labelled() &&
        input_.options.text_columns.empty() && !any_is(Role::text) &&
        (any_is(Role::label) || sample.names.size() <= (any_is(Role::id) ? 1U : 0U)))
      return;
    // Of several fields to be joined, one may come only later.
    for (const std::string& name : input_.options.text_columns) {
      if (!sample.whole_file && input_.options.text_columns.size() > 1 &&
          !find_named(sample.names, name))
        sample.names.push_back(name);
    }
    sample.rows = cells;
    sample.width = sample.names.size();
    columns_ = choose_columns(sample, input_);
    columns_->describe(sample.names, input_.reading);
    names_ = std::move(sample.names);
    if (input_.options.keeps_cells) input_.reading.columns = names_;
  }

  static const Field& field_of(const JsonRow& row, const std::string& name) {
    static const Field none;
    auto found = row.fields.find(name);
    if (found == row.fields.end())
      found =
          std::ranges::find_if(row.fields, [&](auto& one) { return same_name(one.first, name); });
    return found == row.fields.end() ? none : found->second;
  }

  static void set_id(Record& record, const Field& id) {
    record.id = id.kind == Field::Kind::null ? std::nullopt : std::optional(id.spelled);
    record.id_is_number = id.kind == Field::Kind::number;
  }

  [[nodiscard]] Record to_record(const Columns& columns, const JsonRow& row) const {
    Record record = columns.read([&](std::size_t column) {
      const Field& field = field_of(row, names_[column]);
      if (field.kind == Field::Kind::list && input_.options.of_tags && column == columns.label)
        return field.joined;
      if (field.kind == Field::Kind::list)
        throw BadRecord(row.line,
                        fmt::format("{} holds several values; keep one", quote(names_[column])));
      return std::string(trim(field.spelled));
    });
    const auto is_null = [&](std::size_t column) {
      return field_of(row, names_[column]).kind == Field::Kind::null;
    };
    if (std::ranges::all_of(columns.text, is_null)) record.text.reset();
    for (const std::string& name : input_.reading.columns) {
      const Field& field = field_of(row, name);
      record.cells.push_back(field.spelled + field.joined);
    }
    if (columns.id) set_id(record, field_of(row, names_[*columns.id]));
    record.identity = hash_of(columns.identity, [&](std::size_t column) {
      const auto found = row.fields.find(names_[column]);
      return found == row.fields.end() ? "" : std::string_view(found->second.spelled);
    });
    // A stream's first record need not have had one.
    if (input_.options.finds_task) record.task = field_of(row, "task").spelled;
    return record;
  }

  Input& input_;
  bool by_line_ = false;
  bool in_array_ = false;
  bool at_first_value_ = true;
  std::int64_t line_ = 1;
  std::deque<JsonRow> rows_;
  std::exception_ptr failure_;  ///< met while reading ahead, and due once those rows are out
  std::optional<Columns> columns_;
  Names names_;
};

}  // namespace

bool looks_like_json(std::string_view sample, bool named_so) {
  sample = after_remarks(sample);
  if (named_so && (sample.starts_with('[') || sample.starts_with('{'))) return true;
  if (sample.starts_with('[')) sample = trim(sample.substr(1));
  if (!sample.starts_with('{')) return false;
  sample = trim(sample.substr(1));
  return sample.starts_with('"') || sample.starts_with('\'') || sample.starts_with("u'");
}

std::unique_ptr<Parser> parse_json(Input& input) { return std::make_unique<JsonRecords>(input); }

}  // namespace kan::formats
