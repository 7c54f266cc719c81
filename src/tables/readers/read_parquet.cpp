// The cells of a Parquet file.
#include <arrow/array.h>
#include <arrow/io/file.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/table.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>

#include <algorithm>

#include "tables/readers/reader.hpp"

namespace kan::readers {
namespace {

template <typename Value>
Value checked(arrow::Result<Value> result) {
  PARQUET_THROW_NOT_OK(result.status());
  return std::move(result).ValueUnsafe();
}

std::string as_uuid(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    if (text.size() % 5 == 3 && text.size() >= 8 && text.size() <= 23) text += '-';
    text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  }
  return text;
}

/// pandas stores a period as its number since 1970, and its length beside the column. Empty for any
/// other column.
std::string period_start(const arrow::Field& field, const arrow::Scalar& value) {
  const auto* const count = dynamic_cast<const arrow::Int64Scalar*>(&value);
  const auto& about = field.metadata();
  if (count == nullptr || !about ||
      about->Get("ARROW:extension:name").ValueOr("") != "pandas.period")
    return "";
  const std::string unit = about->Get("ARROW:extension:metadata").ValueOr("");
  const auto number = static_cast<double>(count->value);
  for (const auto& [name, days] : {std::pair{"\"D\"", 1}, {"\"W-SUN\"", 7}}) {
    if (unit.find(name) != std::string::npos) return iso_time(number * days - (days == 7 ? 10 : 0));
  }
  for (const auto& [name, months] : {std::pair{"\"M\"", 1}, {"\"Q-DEC\"", 3}, {"\"Y-DEC\"", 12}}) {
    constexpr double mean_month = 30.436875;
    if (unit.find(name) != std::string::npos)
      return iso_time(std::floor((number * months + 0.5) * mean_month)).substr(0, 8) + "01";
  }
  return "";
}

std::string spelled(const arrow::Field& field, const arrow::Array& column, std::int64_t row) {
  if (column.IsNull(row)) return "";
  std::shared_ptr<arrow::Scalar> value = checked(column.GetScalar(row));
  if (const auto* extended = dynamic_cast<const arrow::ExtensionScalar*>(value.get()))
    value = std::shared_ptr(extended->value);
  if (const auto* coded = dynamic_cast<const arrow::DictionaryScalar*>(value.get()))
    value = checked(coded->GetEncodedValue());
  if (const auto* bytes = dynamic_cast<const arrow::BaseBinaryScalar*>(value.get()))
    return value->type->id() == arrow::Type::FIXED_SIZE_BINARY ? as_uuid(bytes->view())
                                                               : std::string(bytes->view());
  if (std::string day = period_start(field, *value); !day.empty()) return day;
  const auto* const list = dynamic_cast<const arrow::BaseListScalar*>(value.get());
  if (list == nullptr) return value->ToString();
  std::string joined;
  for (std::int64_t i = 0; i < list->value->length(); ++i)
    joined += (i == 0 ? "" : ", ") + spelled(field, *list->value, i);
  return joined;
}

/// A struct's fields become columns of their own, named as nested JSON's are, and null where it is.
std::shared_ptr<arrow::Table> flattened(const std::shared_ptr<arrow::RecordBatch>& batch,
                                        arrow::MemoryPool* pool) {
  auto table = checked(arrow::Table::FromRecordBatches({batch}));
  while (std::ranges::any_of(table->fields(), [](const auto& field) {
    return field->type()->id() == arrow::Type::STRUCT;
  }))
    table = checked(table->Flatten(pool));
  return table;
}

int read_parquet(const char* file, std::string_view /*sheet*/) {
  constexpr std::int64_t rows_at_once = 1024;
  constexpr std::int64_t largest_group = std::int64_t{2} << 30;
  // Arrow's own allocator reserves more than the cap allows.
  arrow::MemoryPool* const pool = arrow::system_memory_pool();
  parquet::ReaderProperties streaming(pool);
  streaming.enable_buffered_stream();
  streaming.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties batches(/*use_threads=*/false);
  batches.set_batch_size(rows_at_once);
  batches.set_pre_buffer(false);
  parquet::arrow::FileReaderBuilder builder;
  PARQUET_THROW_NOT_OK(builder.Open(checked(arrow::io::ReadableFile::Open(file, pool)), streaming));
  const auto about = builder.raw_reader()->metadata();
  for (int group = 0; group < about->num_row_groups(); ++group) {
    if (about->RowGroup(group)->total_byte_size() > largest_group)
      throw std::runtime_error("a group of its rows is over 2 GiB");
  }
  const auto reader = checked(builder.memory_pool(pool)->properties(batches)->Build());
  const auto stream = checked(reader->GetRecordBatchReader());
  std::string line = "\n";
  for (std::int64_t row = -1; const auto batch = checked(stream->Next()); row = 0) {
    PARQUET_THROW_NOT_OK(batch->Validate());
    for (const auto table = flattened(batch, pool); row < table->num_rows(); ++row) {
      for (int i = 0; i < table->num_columns(); ++i) {
        const arrow::Field& field = *table->field(i);
        add_cell(line, row < 0 ? field.name() : spelled(field, *table->column(i)->chunk(0), row));
      }
      write_line(line);
    }
  }
  return 0;
}

}  // namespace
}  // namespace kan::readers

int main(int count, char** arguments) {
  return kan::readers::run(count, arguments, kan::readers::read_parquet);
}
