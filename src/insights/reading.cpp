#include "insights/reading.hpp"

#include "comm/pack.hpp"

// Kept readings depend on these, so a change needs a new `readings_version`.
// cereal finds these by argument-dependent lookup, which skips unnamed namespaces.
// NOLINTBEGIN(misc-use-internal-linkage)
namespace cereal {

template <typename Archive>
void serialize(Archive& archive, kan::aspects::Marks::Word& word) {
  archive(word.place.begin, word.place.end, word.is_one_piece, word.logits);
}

template <typename Archive>
void serialize(Archive& archive, kan::aspects::Marks::Found& found) {
  archive(found.first, found.end, found.probability, found.logits);
}

template <typename Archive>
void serialize(Archive& archive, kan::insights::PassageReading& own) {
  archive(own.place.begin, own.place.end, own.side, own.probability, own.meaning, own.topics,
          own.marks.words, own.marks.aspects);
}

template <typename Archive>
void serialize(Archive& archive, kan::insights::ReviewReading& own) {
  archive(own.is_judged, own.side, own.probability, own.language, own.passages);
}

}  // namespace cereal
// NOLINTEND(misc-use-internal-linkage)

namespace kan::insights {

std::string packed(const ReviewReading& reading) { return pack(reading); }

ReviewReading unpacked_reading(const std::string& bytes) { return unpack<ReviewReading>(bytes); }

}  // namespace kan::insights
