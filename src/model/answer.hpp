#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>
#include "base/settings.hpp"
#include "text/passages.hpp"

namespace kan {

/// Negative or positive, by what all the tasks of sentiment share.
struct General {
  auto operator<=>(const General&) const = default;
};
/// Each review's own task, whichever that is.
struct Routed {
  auto operator<=>(const Routed&) const = default;
};
/// What is to answer: a task, by its number in the model, or one of those two.
using Target = std::variant<int, General, Routed>;
constexpr Target general_task = General();
constexpr Target routed_task = Routed();

constexpr const char* no_text_warning = "the record has no text to judge";
constexpr const char* unreadable_warning = "the model knows none of the text's words or emoji";
constexpr const char* foreign_warning =
    "the text is in a language that the task's encoder cannot read";
constexpr const char* no_multilingual_warning =
    "the text is not in English, and the ready model for other languages could not be opened";

struct Question {
  Target task = 0;
  bool tokens = false;
  bool explain = false;
  std::vector<bool> among;  ///< marks the tasks that routing may choose; empty for all
  bool aspects = false;     ///< also find each review's aspects
  bool about = false;       ///< each text comes with an aspect, and the label is that one's

  Names classes;  ///< the only ones to choose from; empty for all

  bool operator==(const Question&) const = default;
};

struct WordWeight {
  std::string text;
  std::size_t start = 0;  ///< in code points
  std::size_t end = 0;
  double weight = 0;
};

/// A word's weight is what the log odds of the label against the runner-up lose without it. With
/// the base, the weights add up to those log odds.
struct Explanation {
  std::vector<WordWeight> words;
  double base = 0;
  int runner_up = 0;
};

/// One place where a review speaks of an aspect.
struct Mention {
  std::string text;
  std::string listed_as;  ///< its name in the client's list, if it is there
  Stretch place;          ///< in the review, like `sentence`
  Stretch sentence;
  std::size_t start = 0;  ///< `place` in code points
  std::size_t end = 0;
  double confidence = 0;  ///< that it is an aspect

  bool is_in_vocabulary = false;  ///< each word is one token, as no slip of typing is
  int label = 0;
  std::vector<double> probabilities;
};

struct Answer {
  int label = 0;
  std::vector<double> probabilities;  ///< for each class or tag, calibrated
  Names tokens;                       ///< empty unless the question asks for them
  Explanation explanation;            ///< empty unless the question asks for it
  Target task = 0;                    ///< what answered; routed_task if routing found no task
  std::optional<int> nearest_task;    ///< the best that routing found, even if it was too far
  double similarity = 0;              ///< of the review to `nearest_task`
  std::vector<Mention> aspects;       ///< labelled by the task if it is of aspects, else as general
  bool has_no_text = false;           ///< then it has no label, and no probabilities
  bool has_no_aspect = false;         ///< the question was about an aspect, and that was blank
  const char* why_no_text = no_text_warning;
  std::string language;  ///< its code, if that is why another model answered, or none
};

}  // namespace kan
