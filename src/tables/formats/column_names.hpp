#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/settings.hpp"

/// What the name of a table's column, or of a JSON record's field, says about it.
namespace kan::formats {

enum class Role : std::uint8_t { text, label, id, date };

// A name's score for a role is one of these, or near one.
constexpr double settling_name = 12;     ///< "text", "label"
constexpr double plain_name = 10;        ///< "comment", "rating"
constexpr double usual_name = 7;         ///< "target" and "class", which often mean something else
constexpr double fitting_name = 5;       ///< "Customer Review", "brand_sentiment"
constexpr double contrary_name = -5;     ///< "Product Name" for the text
constexpr double excluding_name = -200;  ///< "owner_reply" for the text, "scraped_at" for the date

/// In lower case, parted at punctuation and at the capitals of camelCase.
Names words_of(std::string_view name);
/// The list has a space on either side of every word.
bool has_any(const Names& words, std::string_view list);

double name_score(std::string_view name, Role role);

inline bool is_usual_name(std::string_view name, Role role) {
  return name_score(name, role) >= usual_name;
}
inline bool is_fitting_name(std::string_view name, Role role) {
  return name_score(name, role) >= fitting_name;
}

/// Whether numbers under this name are ratings, as under "stars", or classes, as under "topic". A
/// name such as "label" says neither.
bool names_ratings(std::string_view name);
bool names_classes(std::string_view name);
bool names_promoter_score(std::string_view name);
bool names_scale_of_ten(std::string_view name);

/// A form's columns are named by its questions. Only some of those could not also be a review.
bool is_question(std::string_view name);
bool asks_the_customer(std::string_view name);

/// Whether two names are the same but for case, spaces and punctuation.
bool same_name(std::string_view one, std::string_view other);

/// The column that the user has named.
std::optional<std::size_t> find_named(const Names& names, std::string_view wanted);

/// The first few, for a message.
std::string list_names(const Names& names);

}  // namespace kan::formats
