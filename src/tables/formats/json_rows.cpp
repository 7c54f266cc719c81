#include "tables/formats/json_rows.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "tables/formats/column_names.hpp"
#include "tables/formats/json_text.hpp"

namespace kan::formats {
namespace {

// Not ordered_json, whose objects take quadratic time to fill.
using Json = nlohmann::json;

/// Builds a value as the library does, but keeps as bytes each number that a double would round.
class ExactBuilder {
 public:
  bool null() { return put(nullptr); }
  bool boolean(bool value) { return put(value); }
  bool number_integer(std::int64_t value) { return put(value); }
  bool number_unsigned(std::uint64_t value) { return put(value); }
  bool number_float(double /*rounded*/, const std::string& spelled) {
    return put(Json::binary({spelled.begin(), spelled.end()}));
  }
  bool string(std::string& value) { return put(std::move(value)); }
  static bool binary(Json::binary_t& /*value*/) { return false; }
  bool key(std::string& name) {
    key_ = std::move(name);
    return true;
  }
  bool start_object(std::size_t /*size*/) { return put(Json::object()); }
  bool start_array(std::size_t /*size*/) { return put(Json::array()); }
  bool end_object() { return end_array(); }
  bool end_array() {
    open_.pop_back();
    return true;
  }
  static bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                          const Json::exception& /*error*/) {
    return false;
  }

  static std::optional<Json> parse(const std::string& text) {
    Json root;
    ExactBuilder builder(root);
    if (!Json::sax_parse(text, &builder)) return std::nullopt;
    return std::make_optional<Json>(std::move(root));
  }

 private:
  explicit ExactBuilder(Json& root) : root_(root) {}

  bool put(Json value) {
    Json* place = &root_;
    if (!open_.empty())
      place = open_.back()->is_array() ? &open_.back()->emplace_back() : &(*open_.back())[key_];
    *place = std::move(value);
    if (place->is_structured()) open_.push_back(place);
    return true;
  }

  Json& root_;
  std::vector<Json*> open_;
  std::string key_;
};

Field field_of(const Json& value) {
  using Kind = Field::Kind;
  if (value.is_null() || (value.is_array() && value.empty())) return {};
  // As doccano writes a label.
  if (value.is_array() && value.size() == 1 && !value[0].is_structured()) return field_of(value[0]);
  if (value.is_structured()) {
    Field list{Kind::list};
    for (const Json& one : value)
      list.joined += (list.joined.empty() ? "" : ";") +
                     (one.is_structured() ? one.dump() : field_of(one).spelled);
    return list;
  }
  if (value.is_string()) return {Kind::text, value.get<std::string>()};
  if (value.is_binary())
    return {Kind::number, {value.get_binary().begin(), value.get_binary().end()}};
  return {value.is_number() ? Kind::number : Kind::text, value.dump()};
}

void add_fields(const Json& object, const std::string& prefix, Fields& fields) {
  constexpr std::size_t longest_prefix = 256;
  for (const auto& [name, value] : object.items()) {
    if (!value.is_object()) {
      fields[prefix + name] = field_of(value);
    } else if (prefix.size() + name.size() < longest_prefix) {
      add_fields(value, prefix + name + ".", fields);
    }
  }
}

const Json& member(const Json& object, const char* name) {
  static const Json none;
  return object.is_object() && object.contains(name) ? object[name] : none;
}

/// Label Studio's: each question becomes a field, and a lone one is the label.
void add_annotations(const Json& annotations, Fields& fields) {
  Fields answers;
  for (const Json& annotation : annotations) {
    if (member(annotation, "was_cancelled") == true) continue;
    for (const Json& result : member(annotation, "result")) {
      const Json& value = member(result, "value");
      const Field answer =
          field_of(member(value, value.contains("choices") ? "choices" : "rating"));
      if (answer.kind == Field::Kind::null) continue;
      Field& held =
          answers.try_emplace(field_of(member(result, "from_name")).spelled, answer).first->second;
      if (held.spelled != answer.spelled) held = {Field::Kind::list};
    }
  }
  for (const auto& [question, answer] : answers) fields[question] = answer;
  if (answers.size() <= 1) fields["label"] = answers.empty() ? Field() : answers.begin()->second;
}

JsonRow row_of(const Json& value, std::int64_t line) {
  JsonRow row{.line = line};
  if (value.is_string()) {
    row.bare_text = trim(value.get_ref<const std::string&>());
  } else if (!value.is_object()) {
    row.fault = "the record is no object; mend it";
  } else {
    add_fields(value, "", row.fields);
    if (member(value, "annotations").is_array() && member(value, "data").is_object())
      add_annotations(value["annotations"], row.fields);
  }
  return row;
}

/// {"reviews": [...]}
Json records_within(Json& value, const Names& text_names) {
  const auto holds_records = [](const Json& inner) {
    return inner.is_array() && !inner.empty() && inner[0].is_object();
  };
  if (std::ranges::count_if(value, holds_records) != 1 || value.contains("annotations")) return {};
  for (const auto& [name, field] : row_of(value, 0).fields) {
    if (field.kind != Field::Kind::list &&
        (is_usual_name(name, Role::text) || is_usual_name(name, Role::label) ||
         find_named(text_names, name)))
      return {};
  }
  return std::move(*std::ranges::find_if(value, holds_records));
}

/// {"columns": [...], "data": [[...], ...]}
Json records_of_split(const Json& value) {
  const Json& names = member(value, "columns");
  Json records;
  if (!names.is_array()) return records;
  for (const Json& cells : member(value, "data")) {
    if (!cells.is_array() || cells.size() != names.size()) return {};
    Json& record = records.emplace_back(Json::object());
    for (std::size_t i = 0; i < names.size(); ++i) record[field_of(names[i]).spelled] = cells[i];
  }
  return records;
}

/// The keys of a list or an object, with numbers in their order.
Names keys_of(const Json& value) {
  Names keys;
  for (const auto& item : value.items()) keys.push_back(item.key());
  std::ranges::stable_sort(keys, {}, [](auto& key) { return parse_number<std::int64_t>(key); });
  return keys;
}

/// {"text": {"0": ...}, ...} or {"text": [...], ...}, or by rows: {"0": {"text": ...}, ...}
Json records_of_frame(const Json& value, const Names& text_names) {
  if (value.empty() || !std::ranges::all_of(value, &Json::is_structured)) return {};
  const auto has_text = [&](const Json& object) {
    return object.is_object() && std::ranges::any_of(keys_of(object), [&](const std::string& name) {
             return is_fitting_name(name, Role::text) || find_named(text_names, name);
           });
  };
  const auto are_numbers = [](const Names& keys) {
    return !keys.empty() && std::ranges::all_of(keys, [](auto& key) {
      return parse_number<std::int64_t>(key).has_value();
    });
  };
  Json records;
  constexpr std::size_t many_keys = 5;
  if ((are_numbers(keys_of(value)) || value.size() >= many_keys) &&
      std::ranges::all_of(value, has_text)) {
    for (const std::string& key : keys_of(value)) records.push_back(value[key]);
    return records;
  }
  // A column may lack some rows.
  Json index = Json::object();
  for (const Json& column : value) {
    for (const auto& cell : column.items()) index[cell.key()] = nullptr;
  }
  const Names keys = keys_of(index);
  const auto has_them_all = [&](const Json& column) { return column.size() == keys.size(); };
  if (!are_numbers(keys) && (value.size() < 2 || !has_text(value) || has_text(index) ||
                             !std::ranges::all_of(value, has_them_all)))
    return records;
  for (std::size_t row = 0; row < keys.size(); ++row) {
    Json& record = records.emplace_back(Json::object());
    for (const auto& [name, column] : value.items()) {
      if (column.is_object()) record[name] = member(column, keys[row].c_str());
      if (column.is_array() && row < column.size()) record[name] = column[row];
    }
  }
  return records;
}

}  // namespace

void add_json_rows(const std::string& text, std::int64_t line, bool may_hold_all,
                   const Names& text_names, std::deque<JsonRow>& rows) {
  std::optional<Json> value = ExactBuilder::parse(text);
  if (!value) value = ExactBuilder::parse(to_strict_json(text));
  if (!value) {
    rows.push_back(
        {.fault = "the record is neither JSON nor a Python literal; mend it", .line = line});
    return;
  }
  Json records;
  if (may_hold_all && value->is_object()) {
    records = records_within(*value, text_names);
    if (records.is_null()) records = records_of_split(*value);
    if (records.is_null()) records = records_of_frame(*value, text_names);
  }
  if (records.is_null()) rows.push_back(row_of(*value, line));
  for (const Json& record : records) rows.push_back(row_of(record, line));
}

}  // namespace kan::formats
