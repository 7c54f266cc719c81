#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/state.hpp"

/// Open classification: which of the known domains a review is from, if any.
namespace kan {

/// A review as the hashes of its tokens.
using Words = std::vector<std::uint32_t>;

struct Domain {
  std::string name;
  std::vector<Words> train, dev, test;
};

struct Verdict {
  int domain = 0;  ///< the likeliest, even if it is not accepted
  double probability = 0;
  bool accepted = false;
};

class Recogniser {
 public:
  virtual ~Recogniser() = default;

  virtual std::vector<Verdict> recognise(std::span<const Words> reviews) = 0;
};

}  // namespace kan
