#pragma once

#include "base/stopwatch.hpp"
#include "encoder/encoding_team.hpp"
#include "encoder/sentence_encoder.hpp"

namespace kan {

/// Where a piece of encoding keeps its progress. Only the leader loads and saves.
struct ProgressStore {
  std::string name;                                      ///< for messages
  std::function<State()> load = [] { return State(); };  ///< empty if nothing was saved
  std::function<void(const State&)> save = [](const State&) {};
};

/// Runs an encoder over rows that the ranks shard by tokens. All its calls are collective, and
/// throw Stopped, once saved, if any rank is asked to stop.
class Encoding {
 public:
  Encoding(std::shared_ptr<const Pretrained> pretrained, EncodingTeam team,
           double checkpoint_seconds);

  [[nodiscard]] std::size_t width() const { return pretrained_->width(); }

  [[nodiscard]] Precision precision() const { return team_.backend.precision; }

  /// Adds some rows, by their numbers and with their vectors, to the totals.
  using Add = std::function<void(std::span<const int> rows, std::span<const float> vectors,
                                 std::span<double> totals)>;

  /// The `size` totals of all the rows, on every rank.
  std::vector<double> reduce(const Documents& rows, std::size_t size, const Add& add,
                             const ProgressStore& store);

  /// [rows, width], on every rank.
  std::vector<float> vectors(const Documents& rows, const ProgressStore& store);

  /// Made on first use, since all the work may be done already.
  const SentenceEncoder& encoder();

 private:
  int resume(const ProgressStore& store, int rows, std::vector<double>& totals);
  /// Encodes this rank's share of a few seconds' rows from `first` on, and returns where they end.
  int advance(const Documents& rows, int first, const Add& add, std::span<double> totals);
  void report(const std::string& name, const Documents& rows, int done);

  std::shared_ptr<const Pretrained> pretrained_;
  EncodingTeam team_;
  double checkpoint_seconds_;
  std::unique_ptr<SentenceEncoder> encoder_;
  std::size_t tokens_in_a_round_ = 0;
  double tokens_since_report_ = 0;
  Stopwatch since_report_;
};

}  // namespace kan
