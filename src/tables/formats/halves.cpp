#include "tables/formats/halves.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "tables/formats/column_names.hpp"
#include "text/no_answer.hpp"
#include "text/normalise.hpp"

namespace kan::formats {
namespace {

bool says_nothing(const Names& clause, Half half) {
  constexpr std::string_view denials = " no not none nothing nil t cannot cant nope ";
  constexpr std::string_view praise =
      " amazing excellent fine good great love loved lovely ok okay perfect wonderful ";
  constexpr std::string_view idle =
      " a about absolutely add all any anything at bad can come comes complain complaint "
      "complaints con cons could couldn did didn dislike disliked downside downsides else even "
      "everything far fault find found had has have honestly i in is issues it like liked major me "
      "mention mind moment much negative negatives now of particular point points positive "
      "positives pro problems pros really report right s say so special specific that the there "
      "thing things think this time to us was we were yet ";
  const auto is_empty = [&](const std::string& word) {
    return has_any({word}, denials) || has_any({word}, praise) || has_any({word}, idle);
  };
  if (!std::ranges::all_of(clause, is_empty)) return false;
  const bool praises = has_any(clause, praise);
  if (!has_any(clause, denials))
    return half == Half::cons && (praises || has_any(clause, " liked "));
  // "Nothing was good" and "I didn't like it" are complaints, but "Nothing all good" is none.
  const bool dislikes = has_any(clause, " like liked ") && !has_any(clause, " nothing none no ");
  const bool is_all_praise =
      praises && clause[0] == "nothing" && has_any(clause, " all everything ");
  return half == Half::pros || is_all_praise || (!praises && !dislikes);
}

}  // namespace

Half half_named(std::string_view name) {
  const Names words = words_of(name);
  if (has_any(words, " words keywords terms phrase phrases count counts your ") &&
      !has_any(words, " what "))
    return Half::neither;
  const bool likes = has_any(words, " like liked likes love loved enjoy enjoyed ");
  // "How did you like it?" and "What would you like to add?" ask for neither.
  const bool asks_for_praise = likes && !has_any(words, " how would to ");
  // "Good phone" is more likely a review than a name.
  const bool is_plain = words.size() == 1 || (is_question(name) && !has_any(words, " is ")) ||
                        has_any(words, " the points things review ");
  if (has_any(words,
              " cons con negative negatives dislike disliked dislikes improve improved improvement "
              "improvements disadvantages drawbacks weaknesses nachteile ") ||
      (is_plain && has_any(words, " bad worst better hate minus ")) ||
      (likes && has_any(words, " not t least ")))
    return Half::cons;
  const bool praises =
      asks_for_praise ||
      has_any(words, " pros pro positive positives advantages strengths vorteile ") ||
      (is_plain && !has_any(words, " how ") && has_any(words, " good best well plus "));
  return praises ? Half::pros : Half::neither;
}

Filling filling_of(std::string_view cell, Half half) {
  constexpr std::size_t longest = 400;
  if (is_no_answer(cell)) return Filling::nothing;
  if (cell.size() > longest) return Filling::point;
  std::string plain = fold_characters(cell);
  std::ranges::replace_if(
      plain,
      [](char byte) { return std::string_view(".!;-").find(byte) != std::string_view::npos; }, ',');
  std::vector<bool> empty;
  for (const std::string_view part : split(plain, ',')) {
    if (const Names clause = words_of(part); !clause.empty())
      empty.push_back(says_nothing(clause, half));
  }
  if (empty.empty() || !empty[0] ||
      has_any(words_of(plain),
              " but except apart besides only just other although though however maybe perhaps "))
    return Filling::point;
  return std::ranges::count(empty, false) == 0 ? Filling::nothing : Filling::aside;
}

}  // namespace kan::formats
