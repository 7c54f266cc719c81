// A Parquet file as CSV.
#include <arrow/array.h>
#include <arrow/io/file.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <parquet/arrow/reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>

#include "tables/readers/reader.hpp"

namespace kan::readers {
namespace {

template <typename Value>
Value checked(arrow::Result<Value> result) {
  PARQUET_THROW_NOT_OK(result.status());
  return std::move(result).ValueUnsafe();
}

std::string spelled(const arrow::Array& column, std::int64_t row) {
  if (column.IsNull(row)) return "";
  std::shared_ptr<arrow::Scalar> value = checked(column.GetScalar(row));
  if (const auto* coded = dynamic_cast<const arrow::DictionaryScalar*>(value.get()))
    value = checked(coded->GetEncodedValue());
  if (const auto* bytes = dynamic_cast<const arrow::BaseBinaryScalar*>(value.get()))
    return std::string(bytes->view());
  const auto* const list = dynamic_cast<const arrow::BaseListScalar*>(value.get());
  if (list == nullptr) return value->ToString();
  std::string joined;
  for (std::int64_t i = 0; i < list->value->length(); ++i)
    joined += (i == 0 ? "" : ", ") + spelled(*list->value, i);
  return joined;
}

/// A struct's fields are columns of their own, named as nested JSON's are.
template <typename Visit>
void for_each_leaf(const std::string& name, const arrow::Array& column, const Visit& visit) {
  const auto* const nested = dynamic_cast<const arrow::StructArray*>(&column);
  if (nested == nullptr) visit(name, column);
  for (int i = 0; nested != nullptr && i < nested->num_fields(); ++i)
    for_each_leaf(name + "." + nested->type()->field(i)->name(), *nested->field(i), visit);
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
  std::string line;
  for (std::int64_t row = -1; const auto batch = checked(stream->Next()); row = 0) {
    PARQUET_THROW_NOT_OK(batch->Validate());
    for (; row < batch->num_rows(); ++row) {
      for (int i = 0; i < batch->num_columns(); ++i) {
        for_each_leaf(batch->column_name(i), *batch->column(i), [&](auto& name, auto& column) {
          add_cell(line, row < 0 ? name : spelled(column, row));
        });
      }
      write_row(line);
    }
  }
  return 0;
}

}  // namespace
}  // namespace kan::readers

int main(int count, char** arguments) {
  return kan::readers::run(count, arguments, kan::readers::read_parquet);
}
