#pragma once

#include <span>
#include <string>
#include <vector>
#include "clients/aspects/finder.hpp"
#include "clients/ready/languages.hpp"
#include "insights/judges.hpp"

namespace kan::insights {

/// A mention, and which way it leans.
struct AspectOpinion {
  Mention mention;
  double lean =
      0;  ///< its label's probability: positive for praise, negative for a complaint, or else 0
};

/// Gives reviews their sentiment, their passages' meanings and their aspects, in one pass of the
/// encoder.
class Reader {
 public:
  /// With `for_any_list`, its readings also serve other lists of aspects. Throws InputError.
  Reader(StoredModel model, const Path& origin, const Settings& settings, const std::string& task,
         bool for_any_list);

  [[nodiscard]] const Judges& judges() const { return judges_; }
  [[nodiscard]] bool finds_aspects() const { return finder_.heads() != nullptr; }
  /// All that decides a text's reading, in a word.
  [[nodiscard]] const std::string& signature() const { return signature_; }

  [[nodiscard]] std::vector<ReviewReading> read(std::span<const std::string> texts) const;
  [[nodiscard]] std::vector<PassageReading> read_phrases(
      std::span<const std::string> phrases) const;
  /// Those that `predict` gives.
  [[nodiscard]] std::vector<AspectOpinion> opinions_in(std::string_view text,
                                                       const PassageReading& passage) const;

 private:
  struct Work;

  [[nodiscard]] std::vector<Work> plan(std::span<const std::string> texts,
                                       std::span<ReviewReading> readings) const;
  void read_passage(std::string_view text, std::span<const float> rows, Work& work) const;
  [[nodiscard]] std::pair<Side, float> judge(std::span<const float> vector) const;
  void judge_foreign(std::span<const std::string> texts, std::span<ReviewReading> readings) const;

  std::string signature_;
  Judges judges_;
  bool for_any_list_;
  SentenceEncoder encoder_;
  AspectFinder finder_;
  MultilingualModel multilingual_;
};

}  // namespace kan::insights
