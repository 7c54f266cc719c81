#pragma once

#include <nlohmann/json.hpp>

#include "model/schema.hpp"

/// For the few files that define to_json_text and from_json_text for a record. The record needs
/// nlohmann's two conversions, and `bool consistent(const Record&)`.
namespace kan {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunId, method, sequence)

void to_json(nlohmann::json& json, const TaskRecord& task);
void from_json(const nlohmann::json& json, TaskRecord& task);
void to_json(nlohmann::json& json, const RunIdentity& identity);
void from_json(const nlohmann::json& json, RunIdentity& identity);
void to_json(nlohmann::json& json, const TaskUpdate& update);
void from_json(const nlohmann::json& json, TaskUpdate& update);
void to_json(nlohmann::json& json, const Lineage& lineage);
void from_json(const nlohmann::json& json, Lineage& lineage);
bool consistent(const RunIdentity& identity);
bool consistent(const Lineage& lineage);

template <typename Record>
inline constexpr int record_format = 1;
template <>
inline constexpr int record_format<Lineage> = 2;

template <typename Record>
std::string to_json_text(const Record& record) {
  nlohmann::json json = record;
  json["format"] = record_format<Record>;
  // A path need not be UTF-8.
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

template <typename Record>
Record from_json_text(const std::string& text, const Path& origin) {
  std::string cause = "its parts do not agree";
  try {
    const auto json = nlohmann::json::parse(text);
    if (json.at("format").get<int>() > record_format<Record>) {
      throw InputError("{} is from a newer kan_dist; upgrade to read it", show(origin));
    }
    if (auto record = json.get<Record>(); consistent(record)) return record;
  } catch (const nlohmann::json::exception& error) {
    cause = printable(std::string_view(error.what()).substr(0, 200));
  }
  throw InputError("{} is damaged ({}); restore it, or delete it to redo what it records",
                   show(origin), cause);
}

}  // namespace kan
