#include "clients/aspects/heads.hpp"
#include "base/hash.hpp"
#include "clients/aspects/first_heads.hpp"
#include "clients/aspects/network.hpp"
#include "encoder/encoder_name.hpp"
#include "model/migrations.hpp"

namespace kan::aspects {

namespace {

class NetworkMarker final : public Marker {
 public:
  explicit NetworkMarker(Network network) : network_(std::move(network)) {}

  [[nodiscard]] Marking mark(const EncodedSentence& sentence) const override {
    const SentenceWords& words = sentence.words;
    if (words.size() == 0)
      return {{}, [](std::span<const Stretch>) { return std::vector<float>(); }};
    Pass pass(network_,
              Eigen::Map<const Network::Matrix>(words.vectors.data(), std::ssize(words.vector(0)),
                                                std::ssize(words.places)));
    constexpr std::array<double, weight_count(0)> free_steps{};
    Marking marking{likely_spans(free_steps, pass.tag_scores(), doubtful)};
    marking.judge = [&words, pass = std::move(pass)](std::span<const Stretch> places) {
      const auto [first, end] = words.within(places.empty() ? Stretch() : places[0]);
      if (first == end) return std::vector<float>();
      const Eigen::VectorXf logits = pass.sentiment_logits(first, end);
      return std::vector(logits.begin(), logits.end());
    };
    return marking;
  }

  /// F1 was greatest here on domains that were left out.
  [[nodiscard]] double sure_from(std::string_view /*phrase*/) const override { return 0.4; }

 private:
  Network network_;
};

}  // namespace

std::string signature_of(const Pretrained& pretrained) {
  SpelledSettings settings = pretrained.settings();
  // Sentences are short.
  settings.erase("encoder.max_tokens");
  Hasher hasher;
  for (const auto& [key, value] : settings) hasher.add(value);
  // An update that comes with the program is known to move the states too little to matter.
  const std::string fingerprint = EncoderName::parse(pretrained.place()).names_file()
                                      ? pretrained.fingerprint()
                                      : without_update(pretrained.fingerprint());
  const std::string_view first = first_part_of(fingerprint);
  return hasher.add(first).hex() + fingerprint.substr(first.size());
}

std::unique_ptr<Marker> network_marker(State network, std::int64_t width) {
  return std::make_unique<NetworkMarker>(Network::load(network, width));
}

Heads Heads::load(const Path& path) {
  return read_state_file(path, heads_format, [](State& state) {
    Heads heads{state.text("encoder"), state.text("signature")};
    if (state.entries().contains("chain")) {
      heads.width = std::ssize(state.get<Array<float>>("words/centre").values);
      heads.marker = read_first_heads(state, heads.width);
    } else {
      heads.width = state.integer("width");
      heads.text = {TextHandling::spelled_out, state.integer("refuses_foreign") != 0};
      heads.marker = network_marker(state.extract("network"), heads.width);
    }
    return heads;
  });
}

State Heads::stored(const Pretrained& pretrained, TextRules text, State network) {
  State state;
  state.set("encoder", pretrained.place());
  state.set("signature", signature_of(pretrained));
  state.set_integer("width", pretrained.width());
  state.set_integer("refuses_foreign", text.refuses_foreign ? 1 : 0);
  state.nest("network", std::move(network));
  return state;
}

}  // namespace kan::aspects
