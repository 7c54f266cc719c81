#include "kan/data/reviews.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <unordered_set>

#include "kan/core/error.hpp"
#include "kan/core/text.hpp"
#include "kan/data/line_reader.hpp"

namespace kan {
namespace {

bool is_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    utf8proc_int32_t code = 0;
    const auto length = static_cast<unsigned char>(text[at]) < 0x80
                            ? 1
                            : utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(&text[at]),
                                               std::ssize(text.substr(at)), &code);
    if (length < 0) return false;
    at += length;
  }
  return true;
}

/// A field without its blanks, and without the quotes of a spreadsheet that wrapped all of it.
std::string unwrap(std::string_view field) {
  field = trim(field);
  if (field.size() < 2 || !field.starts_with('"') || !field.ends_with('"')) {
    return std::string(field);
  }
  std::string inner;
  for (std::size_t at = 1; at + 1 < field.size(); ++at) {
    inner += field[at];
    if (field[at] != '"') continue;
    ++at;
    if (field[at] != '"' || at + 1 == field.size()) return std::string(field);
  }
  return std::string(trim(inner));
}

bool names_label_column(std::string_view field) {
  constexpr std::array names{"label",  "labels", "sentiment", "class", "polarity",
                             "target", "rating", "stars",     "score", "overall"};
  return std::ranges::count(names, ascii_lower(field)) > 0;
}

/// Lower for the column that is more like labels: fewer distinct values or, in a tiny file, fewer
/// phrases and more numbers.
std::array<std::size_t, 3> variety(const std::vector<Review>& reviews,
                                   std::string Review::* column) {
  std::unordered_set<std::string_view> distinct;
  std::size_t phrases = 0;
  std::size_t non_numbers = 0;
  for (const Review& review : reviews) {
    const std::string& value = review.*column;
    distinct.insert(value);
    phrases += value.find(' ') != std::string::npos ? 1 : 0;
    non_numbers += parse_number<double>(value) ? 0 : 1;
  }
  return {distinct.size(), phrases, non_numbers};
}

}  // namespace

ReviewFile read_reviews(const Path& path) {
  std::vector<Review> reviews;
  LineReader lines(path);
  while (const auto line = lines.next()) {
    if (trim(*line).empty()) continue;
    if (!is_utf8(*line))
      throw InputError("{}: this is not UTF-8; save the file as UTF-8", lines.place());
    auto fields = split(*line, '\t');
    while (fields.size() > 2 && trim(fields.back()).empty()) fields.pop_back();
    if (fields.size() != 2) {
      throw InputError(
          "{}: found {} where two are expected; write each review as its text, one tab and its "
          "label",
          lines.place(), count_of(fields.size(), "column"));
    }
    reviews.push_back({unwrap(fields[0]), unwrap(fields[1]), lines.line_number()});
  }

  if (variety(reviews, &Review::text) < variety(reviews, &Review::label)) {
    for (Review& review : reviews) std::swap(review.text, review.label);
  }
  if (!reviews.empty() && names_label_column(reviews[0].label)) reviews.erase(reviews.begin());
  if (reviews.empty()) throw InputError("{} holds no reviews; add some or remove it", show(path));
  for (const Review& review : reviews) {
    if (review.label.empty()) {
      throw InputError("{}:{}: the review has no label; add one or remove the line", show(path),
                       review.line);
    }
  }
  return {path, std::move(reviews)};
}

}  // namespace kan
