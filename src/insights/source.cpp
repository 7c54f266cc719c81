#include "insights/source.hpp"
#include "base/error.hpp"

namespace kan::insights {

Source::Source(Path file, ReadOptions options, const std::vector<Record>* records)
    : file_(std::move(file)),
      options_(std::move(options)),
      records_(records),
      is_pipe_(file_ == "-" || !is_regular_file(file_)) {}

std::optional<Record> Source::read_next() {
  if (records_ != nullptr)
    return taken_ < records_->size() ? std::optional((*records_)[taken_]) : std::nullopt;
  if (!reader_) reader_ = std::make_unique<RecordReader>(file_, options_, Purpose::prediction);
  std::optional<Record> record = reader_->next();
  if (record && is_pipe_) held_.push_back(*record);
  if (record) return record;
  reading_ = reader_->reading();
  reader_.reset();
  if (is_pipe_) records_ = &held_;
  return std::nullopt;
}

std::optional<Record> Source::next() {
  while (std::optional<Record> record = read_next()) {
    ++taken_;
    if (!record->id) record->id = std::to_string(taken_);
    seen_.add(record->text.value_or("")).add(record->date).add(record->group).add(record->label);
    if (!keys_.has_seen(*record)) return record;
    if (!seen_at_first_) repeats_.add(record->line);
  }
  taken_ = 0;
  keys_ = {};
  const std::uint64_t seen = std::exchange(seen_, {}).value();
  if (seen != seen_at_first_.value_or(seen)) refuse_change();
  seen_at_first_ = seen;
  return std::nullopt;
}

void Source::refuse_change() const {
  throw InputError("{} changed while it was being read; run the command again once it is whole",
                   show_input(file_));
}

}  // namespace kan::insights
