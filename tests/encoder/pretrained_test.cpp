#include "encoder/pretrained.hpp"

#include <latch>

#include "base/random.hpp"
#include "encoder/sentence_encoder.hpp"
#include "encoder/tokenizers/untokenise.hpp"
#include "kernels/hardware.hpp"
#include "model/scores.hpp"
#include "support/scratch.hpp"

namespace kan {
namespace {

Path fixture() { return Path(KAN_SOURCE) / "tests/fixtures/v3/encoder"; }

std::shared_ptr<Pretrained> open(const Path& folder, const SpelledSettings& changes = {}) {
  Settings settings(options_of<EncoderOptions>());
  settings.load(changes, "test");
  return std::make_shared<Pretrained>(folder, settings.get<EncoderOptions>());
}

TEST(Untokenise, GivesWhatThePersonTyped) {
  for (const auto& [given, typed] :
       {std::pair{"It has n't broken , baby 's fine", "It hasn't broken , baby's fine"},
        {"so & # 34 ; good & # 34 ;", "so \" good \""},
        {"`` gon na ''", "\"gonna\""},
        {"R&D isn't  'set'", "R&D isn't  'set'"},
        {"", ""}})
    EXPECT_EQ(untokenise(given).text, typed);
}

TEST(Pretrained, ALongTextKeepsItsStartAndItsEnd) {
  const auto encoder = open(fixture(), {{"encoder.max_tokens", "6"}});
  EXPECT_EQ(encoder->tokenise("a b c d e f g").tokens, encoder->tokenise("a b f g").tokens);
  EXPECT_NE(encoder->tokenise("a b c d e f g").identity, encoder->tokenise("a b f g").identity);
}

TEST(Pretrained, PiecesOfAnyTextLieInsideItInOrder) {
  const auto encoder = open(fixture());
  const Names parts{"good",
                    "Thing",
                    " ",
                    " n't",
                    "``",
                    "''",
                    "&amp;",
                    "& # 34 ;",
                    "é",
                    "İ",
                    "好",
                    "\u200b",
                    "😀",
                    "\u0301",
                    "\t",
                    "[SEP]",
                    "x9",
                    "\xff",
                    "\xc3",
                    "&#x",
                    "\u200d",
                    "🏽",
                    "(Translated by Google)",
                    "(Original)"};
  for (int seed = 0; seed < 2000; ++seed) {
    Random random{Key(seed)};
    std::string text;
    for (int i = random.below(12); i > 0; --i) text += parts[random.below(parts.size())];
    std::vector<Piece> pieces;
    const EncodedText encoded = encoder->tokenise(text, &pieces);
    ASSERT_EQ(encoded.tokens.size(), pieces.size());
    for (std::uint32_t last = 0; const Piece& piece : std::span(pieces).first(pieces.size() - 1)) {
      ASSERT_TRUE(last <= piece.begin && piece.begin <= piece.end && piece.end <= text.size())
          << text;
      last = piece.begin;
    }
  }
}

TEST(Pretrained, DamagedFilesAreRefusedOrStillEncode) {
  const test::Scratch scratch;
  const Names files{"config.json", "model.safetensors", "vocab.txt"};
  const EncoderBackend backend{
      Settings(options_of<HardwareOptions>()).get<HardwareOptions>().cpu_transformer()};
  int refused = 0;
  for (int seed = 0; seed < 300; ++seed) {
    Random random{Key(seed)};
    for (std::size_t i = 0; i < files.size(); ++i) {
      std::string bytes = read_file(fixture() / files[i]);
      if (i == seed % files.size()) {
        const int at = random.below(std::min<std::size_t>(bytes.size(), 2000));
        bytes[at] = "0189-,:\"]}\n\xff"[random.below(12)];
        if (seed % 10 == 0) bytes.resize(random.below(bytes.size()));
      }
      scratch.write(files[i], bytes);
    }
    try {
      const SentenceEncoder encoder(open(scratch.path()), backend);
      EXPECT_EQ(encoder.encode(Names{"very good thing ~"}).shape[1], encoder.pretrained().width());
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

/// The CPU's transformer, batched as a GPU's is. No batch ends before `gate` has opened.
class LikeAGpu final : public Transformer {
 public:
  LikeAGpu(const TransformerWeights& weights, ThreadPool& pool, const std::latch& gate)
      : real_(make_cpu_transformer(weights, Precision::fp32, "auto", pool)), gate_(gate) {}

  [[nodiscard]] Array<float> run(std::span<const TokenIds> batch, Pooling pooling) const override {
    started.test_and_set();
    started.notify_all();
    gate_.wait();
    return real_->run(batch, pooling);
  }
  [[nodiscard]] Batching batching() const override { return {40, 60, true}; }
  [[nodiscard]] std::string describe() const override { return real_->describe(); }

  mutable std::atomic_flag started;

 private:
  std::unique_ptr<Transformer> real_;
  const std::latch& gate_;
};

TEST(SentenceEncoder, TokenisesLaterTextsWhileAGpuWorksOnEarlierOnes) {
  // The first slice of the texts ends with the long one.
  Names texts{"good", std::string(400, '!')};
  for (int i = 0; i < 30; ++i) texts.push_back(fmt::format("very {} thing", std::string(i, '~')));
  std::latch gate(1);
  const LikeAGpu* gpu = nullptr;
  const auto make = [&](const TransformerWeights& weights, ThreadPool& pool) {
    auto made = std::make_unique<LikeAGpu>(weights, pool, gate);
    gpu = made.get();
    return made;
  };
  const SentenceEncoder encoder(open(fixture()), {make, 2});
  const Array<float> vectors = encoder.encode(texts, [&](std::size_t text) {
    if (text == 2) {
      gpu->started.wait(false);
      gate.count_down();
    }
    return encoder.pretrained().tokenise(texts[text]).tokens;
  });
  for (int i = 0; i < std::ssize(texts); ++i) {
    const std::vector<std::int32_t> tokens = encoder.pretrained().tokenise(texts[i]).tokens;
    EXPECT_THAT(encoder.encode(std::array{TokenIds(tokens)}).values,
                testing::ElementsAreArray(row_of(vectors, i)));
  }
  EXPECT_THAT(encoder.encode(Names()).values, testing::IsEmpty());
}

}  // namespace
}  // namespace kan
