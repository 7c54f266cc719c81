#include "papers/domains/detectors.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "papers/domains/detector.hpp"

namespace kan {
namespace {

std::vector<int> first_numbers(std::size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace

Detectors::Detectors(std::span<const Domain> domains, Space space, const DetectorOptions& options) {
  const DomainVectors all(domains, space == Space::similarities);
  for (const int domain : all.members)
    detectors_.push_back(std::make_shared<Detector>(all, domain, space, options));
}

Detectors::Detectors(const State& state, std::size_t domains) {
  while (detectors_.size() < domains) {
    detectors_.push_back(
        std::make_shared<Detector>(state.group(fmt::format("detectors/{}", detectors_.size()))));
    const auto is_known = [&](int member) { return member >= 0 && std::cmp_less(member, domains); };
    if (!std::ranges::all_of(detectors_.back()->members(), is_known)) {
      throw InputError("a classifier names a domain that is not there");
    }
  }
}

State Detectors::save() const {
  State state;
  for (std::size_t i = 0; i < detectors_.size(); ++i)
    state.nest(fmt::format("detectors/{}", i), detectors_[i]->save());
  return state;
}

double Detectors::threshold() const {
  // Against few others, much that is strange still looks likely.
  return detectors_.front()->contrasts() ? 12 / (11 + static_cast<double>(detectors_.size())) : 0.5;
}

std::vector<int> Detectors::add(std::span<const Domain> domains, const DetectorOptions& options) {
  const auto added = static_cast<int>(detectors_.size());
  std::vector<int> similar;
  std::ranges::copy_if(first_numbers(added), std::back_inserter(similar), [&](int domain) {
    // A stored model of the published form cannot grow, so all its domains are trained again.
    return !detectors_[domain]->contrasts() ||
           detectors_[domain]->accepted_share(domains[added].train, std::min(0.5, threshold())) >
               options.similar_share;
  });
  const DomainVectors all(domains, /*damped=*/true);
  for (const int domain : similar)
    detectors_[domain] = std::make_shared<Detector>(all, domain, Space::similarities, options);
  detectors_.push_back(std::make_shared<Detector>(all, added, Space::similarities, options));
  return similar;
}

std::vector<Verdict> Detectors::recognise(std::span<const Words> reviews) {
  std::vector<Verdict> verdicts(reviews.size());
  for (std::size_t i = 0; i < reviews.size(); ++i) {
    const Sparse counts = count_words(reviews[i]);
    for (int domain = 0; domain < std::ssize(detectors_); ++domain) {
      const double probability = detectors_[domain]->probability(counts);
      if (probability > verdicts[i].probability)
        verdicts[i] = {domain, probability, probability >= threshold()};
    }
  }
  return verdicts;
}

}  // namespace kan
