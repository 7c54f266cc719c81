#pragma once

#include <cstdint>
#include <string>
#include <vector>
#include "clients/aspects/marks.hpp"

namespace kan::insights {

enum class Side : std::int8_t { complaint = -1, neither = 0, praise = 1 };

/// The direction of a text's vector at the encoder's last layer, in eight bits a value.
using Meaning = std::vector<std::int8_t>;

/// A short review, or a sentence of a longer one.
struct PassageReading {
  Stretch place;
  Side side = Side::neither;
  float probability = 0;    ///< of that side
  Meaning meaning;          ///< empty if the encoder cannot read it
  std::vector<int> topics;  ///< by the model's task of topics or tags, if it has one
  aspects::Marks marks;
};

/// All that the model says of a review. It holds no text, and no list or flag changes it.
struct ReviewReading {
  bool is_judged = false;
  Side side = Side::neither;
  float probability = 0;
  std::string language;  ///< its code, if it is foreign to the encoder
  std::vector<PassageReading> passages;
};

std::string packed(const ReviewReading& reading);
ReviewReading unpacked_reading(const std::string& bytes);

}  // namespace kan::insights
