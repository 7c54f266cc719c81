#include "gru/vectors/embed.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/locks.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "tables/line_reader.hpp"

namespace kan {
namespace {

using Fields = std::vector<std::string_view>;

void split_fields(std::string_view line, Fields& fields) {
  const auto blank = [](char letter) { return letter == ' ' || letter == '\t'; };
  fields.clear();
  for (auto at = line.begin(); (at = std::find_if_not(at, line.end(), blank)) != line.end();) {
    const auto end = std::find_if(at, line.end(), blank);
    fields.emplace_back(at, end);
    at = end;
  }
}

// Through double, so that a value too small for a float becomes zero instead of an error.
std::optional<double> number(std::string_view field) { return parse_number<double>(field); }

bool is_whole(std::string_view field) { return parse_number<std::int64_t>(field).has_value(); }

/// How many of the fields are values. The rest are the word, which may hold spaces and, as in
/// "route 66", end in a whole number.
std::size_t count_values(const Fields& fields, std::size_t expected) {
  const auto last_text = std::find_if_not(fields.rbegin(), fields.rend() - 1,
                                          [](auto field) { return number(field).has_value(); });
  const auto numbers = static_cast<std::size_t>(last_text - fields.rbegin());
  if (expected == 0 || numbers <= expected) return numbers;
  const auto values = fields.end() - static_cast<std::ptrdiff_t>(expected);
  const bool word_ends_in_number = std::all_of(last_text.base(), values, is_whole) &&
                                   !std::all_of(values, fields.end(), is_whole);
  return word_ends_in_number ? expected : numbers;
}

class VectorText {
 public:
  // A word's bytes are part of the vectors' fingerprint, so they are not recoded on a guess.
  explicit VectorText(const Path& path) : lines_(path, std::string(utf8_unless_marked)) {
    if (advance() && fields_.size() == 2 && is_whole(fields_[0]) && is_whole(fields_[1])) {
      promised_words_ = parse_number<std::size_t>(fields_[0]);
      width_ = parse_number<std::size_t>(fields_[1]).value_or(0);
      advance();
      refuse_binary(path);
    } else if (!fields_.empty()) {
      width_ = count_values(fields_, 0);
    }
    if (fields_.empty()) throw InputError("{} holds no vectors; check the download", show(path));
    if (width_ < 1 || width_ > WordVectors::widest) {
      throw InputError(
          "{}: expected a word and then 1 to {} numbers with spaces between; name a GloVe, "
          "word2vec "
          "or fastText file in text form",
          lines_.place(), WordVectors::widest);
    }
  }

  [[nodiscard]] int width() const { return static_cast<int>(width_); }

  std::size_t copy_to(VectorWriter& writer) {
    std::vector<float> values(width_);
    std::size_t words = 0;
    do {
      writer.add(parse(values), values);
      ++words;
    } while (advance());
    if (promised_words_ && words != *promised_words_) {
      throw InputError(
          "{}: the header promises {} words but there are {}; fetch the file again, or correct its "
          "first line",
          lines_.place(), *promised_words_, words);
    }
    return words;
  }

 private:
  bool advance() {
    fields_.clear();
    while (fields_.empty()) {
      const auto line = lines_.next();
      if (!line) return false;
      split_fields(*line, fields_);
      // The word is itself a space, or nothing. Its place comes before the first field.
      const bool lacks_word =
          width_ == 0 ? fields_.size() > 2 && number(fields_[0]) && !is_whole(fields_[0])
                      : fields_.size() == width_;
      if (lacks_word && !fields_.empty() && line->data() != fields_[0].data() && number(fields_[0]))
        fields_.insert(fields_.begin(), line->substr(0, 1));
    }
    return true;
  }

  /// After its header, word2vec's binary form has a word and then raw floats.
  void refuse_binary(const Path& path) const {
    const auto is_raw = [](std::string_view field) { return printable(field) != field; };
    if (fields_.size() < 2 || std::none_of(fields_.begin() + 1, fields_.end(), is_raw)) return;
    throw InputError(
        "{} is in word2vec's binary form; save it as text, as gensim's save_word2vec_format does "
        "with binary=False",
        show(path));
  }

  /// Fills `values` and returns the word.
  std::string_view parse(std::vector<float>& values) const {
    if (fields_.size() != width_ + 1) {
      const std::size_t found = count_values(fields_, width_);
      if (fields_.size() <= width_ || found > width_) {
        throw InputError(
            "{}: {} has {} where the vectors' width is {}; mend or remove the line{}",
            lines_.place(), quote(fields_[0]), count_of(found, "value"), width_,
            promised_words_ ? "" : ", or state the width in a first line 'WORDS WIDTH'");
      }
    }
    const std::size_t first = fields_.size() - width_;
    for (std::size_t i = 0; i < width_; ++i) {
      const auto value = number(fields_[first + i]);
      if (!value || !(std::abs(*value) <= std::numeric_limits<float>::max())) {
        throw InputError("{}: {} is not a finite number; mend or remove the line", lines_.place(),
                         quote(fields_[first + i]));
      }
      values[i] = static_cast<float>(*value);
    }
    return {fields_[0].begin(), fields_[first - 1].end()};
  }

  LineReader lines_;
  Fields fields_;
  std::size_t width_ = 0;
  std::optional<std::size_t> promised_words_;
};

/// A folder of the cache for this version of this file.
Path cache_entry(const Path& text) {
  const auto changed = last_write_time(text).time_since_epoch().count();
  const std::array<std::int64_t, 2> version{static_cast<std::int64_t>(file_size(text)), changed};
  return cache_folder() / "vectors" /
         Hasher().add(canonical(text).string()).add_values(version).hex();
}

}  // namespace

Conversion convert_vectors(const Path& text, const Path& output) {
  if (is_hdf5_file(text)) {
    throw InputError("{} is HDF5 already; give it to `data.vectors` as it is", show(text));
  }
  VectorText source(text);
  VectorWriter writer(output, source.width());
  const std::size_t words = source.copy_to(writer);
  return {.words = words, .repeated = writer.commit(), .width = source.width()};
}

std::unique_ptr<WordVectors> open_vectors(const Path& path) {
  require_readable(path);
  if (is_hdf5_file(path)) return open_vector_file(path);
  if (!is_regular_file(path)) {
    throw InputError("{} is not a regular file; convert it first with kan_dist embed", show(path));
  }
  const Path folder = cache_entry(path);
  const Path converted = folder / "vectors.h5";
  if (!exists(converted)) {
    make_folder(folder);
    Lease lease(folder / "lock");
    if (lease.acquire(std::numeric_limits<double>::infinity()) && !exists(converted)) {
      remove_temporaries(folder);
      log::info("converting {} once, into {}", show(path), show(converted));
      convert_vectors(path, converted);
    }
  }
  return open_vector_file(converted);
}

}  // namespace kan
