#include "gru/lsc/virtual_counts.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

namespace kan::lsc {
namespace {

/// P(word | class) by one task's counts alone, [words, classes].
std::vector<double> likelihoods(const WordTable& counts, double smoothing) {
  const std::size_t classes = counts.classes();
  const std::vector<float>& values = counts.values.values;
  std::vector<double> totals(classes, smoothing * static_cast<double>(counts.words.size()));
  for (std::size_t i = 0; i < values.size(); ++i) totals[i % classes] += values[i];
  std::vector<double> result(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    result[i] = (smoothing + values[i]) / totals[i % classes];
  }
  return result;
}

}  // namespace

WordTable count_words(std::span<const Bag> bags, int classes) {
  std::map<Word, std::vector<float>> counts;
  for (const Bag& bag : bags) {
    for (const auto& [word, count] : bag.words) {
      counts.try_emplace(word, classes).first->second[bag.label] += static_cast<float>(count);
    }
  }
  WordTable table{.values = {{std::ssize(counts), classes}, {}}};
  for (const auto& [word, row] : counts) {
    table.words.push_back(word);
    std::ranges::copy(row, std::back_inserter(table.values.values));
  }
  return table;
}

VirtualCounts::VirtualCounts(LscOptions options, std::span<const Bag> bags, const WordTable& own,
                             std::span<const WordTable> past)
    : options_(std::move(options)), bags_(bags), classes_(own.classes()), words_(own.words) {
  for (const WordTable& task : past) {
    std::vector<Word> both;
    std::ranges::set_union(words_, task.words, std::back_inserter(both));
    words_ = std::move(both);
  }
  const std::size_t size = words_.size() * classes_;
  const auto add = [&](const WordTable& task, std::vector<double>& to) {
    for (std::size_t i = 0; i < task.words.size(); ++i) {
      const std::size_t first = row_of(task.words[i]) * classes_;
      for (std::size_t c = 0; c < classes_; ++c)
        to[first + c] += task.values.values[i * classes_ + c];
    }
  };
  own_.resize(size);
  past_.resize(size);
  add(own, own_);
  std::vector<double> votes(size);
  for (const WordTable& task : past) {
    add(task, past_);
    const std::vector<double> shares = likelihoods(task, options_.smoothing);
    for (std::size_t i = 0; i < task.words.size(); ++i) {
      const auto row = std::span(shares).subspan(i * classes_, classes_);
      const auto best = std::ranges::max_element(row);
      if (std::ranges::count(row, *best) > 1) continue;
      ++votes[row_of(task.words[i]) * classes_ + (best - row.begin())];
    }
  }

  counts_.resize(size);
  totals_.assign(classes_, options_.smoothing * static_cast<double>(words_.size()));
  for (std::size_t i = 0; i < size; ++i) set(i / classes_, i % classes_, own_[i] + past_[i]);
  add_penalties(own, votes);

  // A class may be in dev alone, and then gets half a review.
  log_priors_.assign(classes_, 0);
  for (const Bag& bag : bags) {
    ++log_priors_[bag.label];
    auto& rows = rows_.emplace_back();
    for (const auto& entry : bag.words) rows.push_back(row_of(entry.first));
  }
  for (double& prior : log_priors_) {
    prior = std::log(std::max(prior, 0.5) / static_cast<double>(bags.size()));
  }
}

void VirtualCounts::add_penalties(const WordTable& own, const std::vector<double>& votes) {
  targets_.resize(counts_.size());
  penalties_.resize(words_.size());
  const std::vector<double> shares = likelihoods(own, options_.smoothing);
  for (std::size_t i = 0; i < own.words.size(); ++i) {
    const std::size_t row = row_of(own.words[i]);
    const std::size_t first = row * classes_;
    const auto own_shares = std::span(shares).subspan(i * classes_, classes_);
    const auto own_votes = std::span(votes).subspan(first, classes_);
    const bool is_known = std::ranges::max(own_votes) >= options_.agreeing_tasks;
    // Trust this task where it is decisive: move the word's ratio between classes, and keep its
    // total.
    const auto [least, most] = std::ranges::minmax(own_shares);
    if (most >= options_.decisive_ratio * least && !is_known) {
      ++penalties_[row];
      const auto start = std::span(counts_).subspan(first, classes_);
      const double scale =
          std::accumulate(start.begin(), start.end(), 0.0) /
          std::inner_product(own_shares.begin(), own_shares.end(), totals_.begin(), 0.0);
      for (std::size_t c = 0; c < classes_; ++c)
        targets_[first + c] += scale * own_shares[c] * totals_[c];
    }
    // Discount a word as far as the past tasks disagree about it.
    if (is_known) {
      ++penalties_[row];
      const double voters = std::accumulate(own_votes.begin(), own_votes.end(), 0.0);
      for (std::size_t c = first; c < first + classes_; ++c) {
        targets_[c] += votes[c] / voters * counts_[c];
      }
    }
  }
}

std::size_t VirtualCounts::row_of(Word word) const {
  return std::ranges::lower_bound(words_, word) - words_.begin();
}

void VirtualCounts::set(std::size_t row, std::size_t label, double count) {
  totals_[label] += count - std::exchange(counts_[row * classes_ + label], count);
}

void VirtualCounts::nudge(Word word, int label, double amount) {
  set(row_of(word), label, counts_[row_of(word) * classes_ + label] + amount);
}

std::vector<double> VirtualCounts::shares(int review) const {
  const Bag& bag = bags_[review];
  std::vector<double> scores = log_priors_;
  for (std::size_t c = 0; c < classes_ && bag.length > 0; ++c) {
    for (std::size_t i = 0; i < bag.words.size(); ++i) {
      const double count = counts_[rows_[review][i] * classes_ + c];
      scores[c] += bag.words[i].second * std::log(options_.smoothing + count);
    }
    scores[c] -= bag.length * std::log(totals_[c]);
  }
  const double largest = std::ranges::max(scores);
  double total = 0;
  for (double& score : scores) total += score = std::exp(score - largest);
  for (double& score : scores) score /= total;
  return scores;
}

double VirtualCounts::loss(int review) const {
  return -std::log(shares(review)[bags_[review].label]);
}

std::vector<double> VirtualCounts::derivatives(int review) const {
  const Bag& bag = bags_[review];
  std::vector<double> errors = shares(review);
  errors[bag.label] -= 1;
  std::vector<double> result(bag.words.size() * classes_);
  for (std::size_t i = 0; i < result.size(); ++i) {
    const std::size_t c = i % classes_;
    const double count = counts_[rows_[review][i / classes_] * classes_ + c];
    result[i] = errors[c] * (bag.words[i / classes_].second / (options_.smoothing + count) -
                             bag.length / totals_[c]);
  }
  return result;
}

void VirtualCounts::train_epoch(Key key) {
  const double pull = options_.step * options_.penalty;
  for (const int review : Random(key).permutation(bags_.size())) {
    const std::vector<double> slopes = derivatives(review);
    for (std::size_t i = 0; i < slopes.size(); ++i) {
      const std::size_t row = rows_[review][i / classes_];
      const std::size_t at = row * classes_ + i % classes_;
      // The penalties are taken implicitly: at the defaults a plain step would oscillate for ever.
      const double moved = counts_[at] - options_.step * slopes[i] + pull * targets_[at];
      set(row, i % classes_, std::max(0.0, moved / (1 + pull * penalties_[row])));
    }
  }
}

double VirtualCounts::objective() const {
  double total = 0;
  for (int review = 0; review < std::ssize(bags_); ++review) {
    total += 2 * shares(review)[bags_[review].label] - 1;
  }
  return total / static_cast<double>(bags_.size());
}

NaiveBayes VirtualCounts::classifier(Source source) const {
  const std::vector<double>* counts = &counts_;
  if (source != Source::virtual_counts) counts = source == Source::own ? &own_ : &past_;
  WordTable table{.values = {{0, static_cast<std::int64_t>(classes_)}, {}}};
  for (std::size_t row = 0; row < words_.size(); ++row) {
    const auto values = std::span(*counts).subspan(row * classes_, classes_);
    if (source != Source::virtual_counts && std::ranges::max(values) == 0) continue;
    table.words.push_back(words_[row]);
    table.values.values.insert(table.values.values.end(), values.begin(), values.end());
    ++table.values.shape[0];
  }
  std::ranges::transform(likelihoods(table, options_.smoothing), table.values.values.begin(),
                         [](double share) { return static_cast<float>(std::log(share)); });
  return {std::move(table), {log_priors_.begin(), log_priors_.end()}};
}

}  // namespace kan::lsc
