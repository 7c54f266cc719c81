#include "clients/aspects/heads.hpp"

#include <map>

#include "base/hash.hpp"
#include "clients/stored.hpp"

namespace kan::aspects {
namespace {

using analytic::put;
using analytic::take;

constexpr std::int64_t lexicon_columns = 5;

analytic::Head read_head(State state, std::int64_t classes, std::int64_t width) {
  return {take<float>(state, "weight", {classes, width}), take<float>(state, "bias", {classes}),
          take<float>(state, "centre", {width})};
}

State write_head(const analytic::Head& head) {
  State state;
  put(state, "weight", head.weight, std::ssize(head.centre));
  put(state, "bias", head.bias);
  put(state, "centre", head.centre);
  return state;
}

}  // namespace

std::string signature_of(const Pretrained& pretrained) {
  SpelledSettings settings = pretrained.settings();
  // Sentences are short.
  settings.erase("encoder.max_tokens");
  Hasher hasher;
  for (const auto& [key, value] : settings) hasher.add(value);
  const std::string_view first = first_part_of(pretrained.fingerprint());
  return hasher.add(first).hex() + pretrained.fingerprint().substr(first.size());
}

Heads Heads::load(const Path& path) {
  return read_state_file(path, heads_format, [](State& state) {
    const std::int64_t width = std::ssize(state.get<Array<float>>("words/centre").values);
    const std::int64_t words =
        std::ssize(state.get<Array<std::int64_t>>("lexicon").values) / lexicon_columns;
    Heads heads{
        state.text("encoder"),
        state.text("signature"),
        {.head = read_head(state.extract("words"), label_count, width),
         .weights = take<double>(state, "chain", {label_count + feature_buckets, label_count})},
        read_head(state.extract("sentiment"), 2, width)};
    const auto table = take<std::int64_t>(state, "lexicon", {words, lexicon_columns});
    for (auto row = table.begin(); row != table.end(); row += lexicon_columns)
      heads.tagger.lexicon[row[0]] = {row[1], row[2], row[3], row[4]};
    return heads;
  });
}

State Heads::save() const {
  State state;
  state.set("encoder", encoder);
  state.set("signature", signature);
  state.nest("words", write_head(tagger.head));
  state.nest("sentiment", write_head(sentiment));
  put(state, "chain", tagger.weights, label_count);
  std::vector<std::int64_t> table;
  // By hash, since the order in which words were met would spell out the sentences.
  for (const auto& [hash, known] : std::map(tagger.lexicon.begin(), tagger.lexicon.end()))
    table.insert(table.end(),
                 {hash, known.uses, known.uses_as_aspect, known.domains, known.domains_as_aspect});
  put(state, "lexicon", std::move(table), lexicon_columns);
  return state;
}

}  // namespace kan::aspects
