#pragma once

#include <functional>
#include <memory>

#include "infer/aspect_finder.hpp"
#include "infer/hardware.hpp"
#include "infer/layers/classifier.hpp"
#include "methods/analytic/explanation.hpp"

namespace kan {

// These stand in for a task's number.
constexpr int general_task = -1;  ///< negative or positive, by what all sentiment tasks share
constexpr int routed_task = -2;   ///< each review's own, whichever that is
constexpr int unknown_task = -3;  ///< routing found none

constexpr const char* no_text_warning = "the record has no text to judge";
constexpr const char* unreadable_warning = "the model knows none of the text's words or emoji";

struct Question {
  int task = 0;
  bool tokens = false;
  bool explain = false;
  std::vector<bool> among;  ///< marks the tasks that routing may choose; empty for all
  bool aspects = false;     ///< also find each review's aspects
  bool about = false;       ///< each text comes with an aspect, and the label is that one's

  bool operator==(const Question&) const = default;
};

struct Answer {
  int label = 0;
  std::vector<double> probabilities;  ///< for each class, calibrated
  Names tokens;                       ///< if they were asked for
  analytic::Explanation explanation;  ///< likewise
  int task = 0;                       ///< that answered
  int nearest_task = unknown_task;    ///< if routed
  double similarity = 0;              ///< to that one
  std::vector<Mention> aspects;       ///< labelled by the task if it is of aspects, else as general
  bool has_no_text = false;           ///< then it has no label, and no probabilities
  bool has_no_aspect = false;         ///< though the question was about one
  const char* why_no_text = no_text_warning;
};

/// What stands in for our own kernels, as on a card. Only the thread that made the model uses it.
struct Backend {
  /// From a learner's state and the word vectors' width.
  std::function<std::unique_ptr<Classifier>(const State& learner, int width)> classifier;
  MakeTransformer transformer;
};

struct Opening {
  StoredModel& model;  ///< it gives up its tensors, and must outlive the answerer
  Path origin;
  Path vectors;         ///< empty unless they have moved
  std::string encoder;  ///< likewise
  HardwareOptions hardware;
  int threads = 1;
  Backend backend;
  AspectFiles aspect_files;
};

/// One family of methods' way from texts to answers.
class Answerer {
 public:
  virtual ~Answerer() = default;

  /// Throws InputError, with the remedy, if the model cannot answer such a question.
  virtual void require(const Question& question) const = 0;
  [[nodiscard]] virtual std::vector<Answer> answer(const Question& question,
                                                   std::span<const std::string> texts,
                                                   std::span<const std::string> about) const = 0;
  /// Whether any token of a text is in the vocabulary, apart from punctuation.
  [[nodiscard]] virtual bool can_read(std::string_view text) const = 0;
  /// Only the aspects, at less cost than with the reviews' labels.
  [[nodiscard]] virtual std::vector<std::vector<Mention>> mentions(
      int /*task*/, std::span<const std::string> /*texts*/, bool /*with_doubtful*/) const {
    return {};
  }
};

std::unique_ptr<Answerer> make_word_answerer(const Opening& opening);
std::unique_ptr<Answerer> make_encoder_answerer(const Opening& opening);

}  // namespace kan
