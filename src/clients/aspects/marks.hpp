#pragma once

#include <cstdint>
#include <string_view>
#include <vector>
#include "clients/aspects/list.hpp"
#include "model/answer.hpp"

namespace kan::aspects {

/// All that the heads say of a passage. With any list, its mentions follow from this alone.
struct Marks {
  struct Word {
    Stretch place;
    bool is_one_piece = false;
    std::vector<float> logits;  ///< if it were an aspect; empty unless a list may ask for it
  };
  struct Found {
    std::size_t first = 0;
    std::size_t end = 0;
    double probability = 0;
    std::vector<float> logits;
  };

  std::vector<Word> words;
  std::vector<Found> aspects;
};

/// In order, by their place in `text`, of which `passage` was marked. They lack `start` and `end`.
std::vector<Mention> mentions_in(std::string_view text, Stretch passage, const Marks& marks,
                                 const AspectList& list);

/// Whether a text has more than numbers, signs and emoji.
bool has_letter(std::string_view text);

}  // namespace kan::aspects
