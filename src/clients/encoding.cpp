#include "clients/encoding.hpp"

#include <algorithm>
#include <array>

#include "base/balance.hpp"
#include "base/log.hpp"
#include "base/stop.hpp"
#include "base/text.hpp"
#include "encoder/focus.hpp"

namespace kan {

Encoding::Encoding(std::shared_ptr<const Pretrained> pretrained, EncodingTeam team,
                   double checkpoint_seconds)
    : pretrained_(std::move(pretrained)),
      team_(std::move(team)),
      checkpoint_seconds_(checkpoint_seconds) {}

const SentenceEncoder& Encoding::encoder() {
  if (encoder_) return *encoder_;
  together(team_.world,
           [&] { encoder_ = std::make_unique<SentenceEncoder>(pretrained_, team_.backend); });
  if (team_.world.leads()) log::info("encoding with {}", encoder_->describe());
  // Ranks wait for each other after a round, and a request to stop waits for its end.
  const std::size_t batches_in_a_round = team_.world.size() > 1 ? 32 : 10;
  std::array tokens{static_cast<double>(batches_in_a_round * encoder_->tokens_at_once())};
  team_.world.sum_doubles(tokens);
  tokens_in_a_round_ = static_cast<std::size_t>(tokens[0]);
  since_report_.lap();
  return *encoder_;
}

std::vector<double> Encoding::reduce(const Documents& rows, std::size_t size, const Add& add,
                                     const ProgressStore& store) {
  Comm& world = team_.world;
  // The leader's hold all that was saved, and each other rank's only what it has added since.
  std::vector<double> totals(size);
  int done = resume(store, rows.size(), totals);
  if (done == rows.size()) team_.sum(totals);
  for (Stopwatch since_save; done < rows.size();) {
    done = advance(rows, done, add, totals);
    report(store.name, rows, done);
    std::array requests{stop_requested() ? 1.0F : 0.0F,
                        since_save.seconds() >= checkpoint_seconds_ ? 1.0F : 0.0F};
    world.sum(requests);
    const auto [stop, save] = requests;
    if (stop == 0 && save == 0 && done < rows.size()) continue;
    team_.sum(totals);
    together(world, [&] {
      if (!world.leads()) return;
      State progress;
      progress.set_integer("rows", done);
      progress.set("totals", Array<double>{{std::ssize(totals)}, totals});
      store.save(progress);
    });
    if (stop > 0) throw Stopped();
    if (!world.leads() && done < rows.size()) std::ranges::fill(totals, 0);
    since_save.lap();
  }
  return totals;
}

std::vector<float> Encoding::vectors(const Documents& rows, const ProgressStore& store) {
  const auto place = [&](std::span<const int> chosen, std::span<const float> found,
                         std::span<double> all) {
    for (std::size_t i = 0; i < chosen.size(); ++i)
      std::ranges::copy(found.subspan(i * width(), width()), &all[chosen[i] * width()]);
  };
  const std::vector<double> all = reduce(rows, rows.size() * width(), place, store);
  return {all.begin(), all.end()};
}

int Encoding::resume(const ProgressStore& store, int rows, std::vector<double>& totals) {
  std::array done{0.0};
  together(team_.world, [&] {
    State saved = team_.world.leads() ? store.load() : State();
    if (saved.empty()) return;
    const std::int64_t saved_rows = saved.integer("rows");
    auto values = saved.take<Array<double>>("totals").values;
    if (saved_rows < 0 || saved_rows > rows || values.size() != totals.size())
      throw InputError("what was saved of {} does not fit its reviews; delete it", store.name);
    totals = std::move(values);
    done[0] = static_cast<double>(saved_rows);
    if (saved_rows < rows)
      log::info("{}: resuming with {} of {} encoded", store.name, saved_rows,
                count_of(rows, "review"));
  });
  team_.world.sum_doubles(done);
  return static_cast<int>(done[0]);
}

int Encoding::advance(const Documents& rows, int first, const Add& add, std::span<double> totals) {
  const SentenceEncoder& own = encoder();
  std::vector<int> lengths;
  int end = first;
  for (std::size_t tokens = 0; end < rows.size() && tokens < tokens_in_a_round_; ++end) {
    tokens += lengths.emplace_back(rows.length(end));
    tokens_since_report_ += lengths.back();
  }
  together(team_.world, [&] {
    std::vector<int> chosen = balance(lengths, team_.world.size())[team_.world.rank()];
    std::vector<TokenIds> texts;
    texts.reserve(chosen.size());
    for (int& row : chosen) texts.push_back(rows.tokens(row += first));
    if (rows.features_per_token() == 0) {
      add(chosen, own.encode(texts).values, totals);
      return;
    }
    std::vector<float> vectors(chosen.size() * width());
    own.for_each_text(texts, Pooling::none, [&](std::size_t i, std::span<const float> states) {
      std::ranges::copy(focused_vector(states, rows.features(chosen[i])), &vectors[i * width()]);
    });
    add(chosen, vectors, totals);
  });
  return end;
}

void Encoding::report(const std::string& name, const Documents& rows, int done) {
  constexpr double interval_seconds = 10;
  if (!team_.world.leads() || since_report_.seconds() < interval_seconds) return;
  const double speed = std::exchange(tokens_since_report_, 0) / since_report_.lap();
  double left = 0;
  for (int row = done; row < rows.size(); ++row) left += rows.length(row);
  log::info("{}: {} of {} encoded, at {:.0f} tokens a second; {} left", name, done,
            count_of(rows.size(), "review"), speed, duration(left / speed));
}

}  // namespace kan
