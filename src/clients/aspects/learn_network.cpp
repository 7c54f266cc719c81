#include "clients/aspects/learn_network.hpp"
#include <algorithm>
#include <cmath>
#include <numeric>
#include "base/stop.hpp"
#include "clients/aspects/network.hpp"

namespace kan::aspects {

namespace {

using WordMatrix = Eigen::Map<const Network::Matrix>;

struct Example {
  WordMatrix words;
  Labelling labels;
  std::vector<Verdict> verdicts;
  float tag_weight = 0;
};

Example example_of(const MarkedSentence& sentence, const SentenceWords& words) {
  Example example{{words.vectors.data(), std::ssize(words.vector(0)), std::ssize(words.places)},
                  Labelling(words.size(), outside)};
  for (const auto& [place, label] : sentence.aspects) {
    const auto [first, end] = words.within(place);
    for (std::size_t word = first; word < end; ++word) {
      if (example.labels[word] == outside)
        example.labels[word] = word == first ? beginning : inside;
    }
    if (const int known = label.value_or(-1); known >= 0 && first < end)
      example.verdicts.push_back({first, end, known});
  }
  return example;
}

/// People disagree on what is worth marking, so in finding aspects each product weighs the same.
std::vector<Example> examples_of(std::span<const EncodedProduct* const> products) {
  constexpr float mean_tag_weight = 0.2F;
  std::vector<float> sizes;
  for (const EncodedProduct* product : products) {
    sizes.push_back(0);
    for (const SentenceWords& words : product->words)
      sizes.back() += static_cast<float>(words.size());
  }
  const float mean_size =
      std::reduce(sizes.begin(), sizes.end()) / static_cast<float>(sizes.size());
  std::vector<Example> examples;
  for (std::size_t i = 0; i < products.size(); ++i) {
    for (std::size_t row = 0; const SentenceWords& words : products[i]->words) {
      const MarkedSentence& sentence = products[i]->sentences[row++];
      if (words.size() == 0) continue;
      // A product of a few sentences would otherwise shake every step that it is in.
      examples.emplace_back(example_of(sentence, words)).tag_weight =
          mean_tag_weight * std::min(mean_size / sizes[i], 3.0F);
    }
  }
  if (examples.empty()) throw InputError("the sentences have no words; check `data.text_column`");
  return examples;
}

Network initial_network(Eigen::Index width) {
  Network network(width, std::clamp<Eigen::Index>(width / 3, 1, 128));
  Random random(Key().with("aspect network"));
  for (Network::Matrix& part : network.parts) {
    const double bound = 1 / std::sqrt(part.cols());
    for (float& weight : part.reshaped())
      weight = static_cast<float>(random.uniform(-bound, bound));
  }
  constexpr float words_to_fade = 7;
  for (Eigen::Index offset = -Network::reach; offset <= Network::reach; ++offset)
    network.parts[Network::distance](Network::reach + offset) =
        -static_cast<float>(std::abs(offset)) / words_to_fade;
  return network;
}

/// AdamW on vectors that are centred and scaled, since an encoder's all lie close together.
class Training {
 public:
  explicit Training(std::vector<Example> examples)
      : examples_(std::move(examples)),
        network_(initial_network(examples_[0].words.rows())),
        centre_(Eigen::VectorXf::Zero(examples_[0].words.rows())) {
    float words = 0;
    for (const Example& example : examples_) {
      centre_ += example.words.rowwise().sum();
      words += static_cast<float>(example.words.cols());
    }
    centre_ /= words;
    // Each vector has length 1.
    scale_ =
        std::sqrt(static_cast<float>(centre_.size()) / std::max(1 - centre_.squaredNorm(), 1e-6F));
  }

  Network run(ThreadPool& pool) && {
    constexpr std::size_t epochs = 6;
    constexpr std::size_t fewest_steps = 300;
    const std::size_t steps = std::max(fewest_steps, epochs * examples_.size() / batch_size);
    std::vector<int> waiting;
    for (std::size_t step = 0; step < steps; ++step) {
      if (interrupted()) throw Stopped();
      const Key key = Key().with("aspect step").with(step);
      while (waiting.size() < batch_size) {
        const std::vector<int> order =
            Random(key.with(waiting.size())).permutation(examples_.size());
        waiting.insert(waiting.begin(), order.begin(), order.end());
      }
      pool.for_each_checked(shards, [&](int shard) {
        constexpr std::size_t size = batch_size / shards;
        find_gradient(std::span(waiting).last(batch_size).subspan(shard * size, size),
                      key.with("dropout").with(shard), gradients_[shard]);
      });
      waiting.resize(waiting.size() - batch_size);
      update(static_cast<float>(step), static_cast<float>(steps));
    }
    // The stored network takes the vectors as they are.
    Network::Matrix& first = network_.parts[Network::input];
    first.leftCols(centre_.size()) *= scale_;
    first.col(centre_.size()) -= first.leftCols(centre_.size()) * centre_;
    return std::move(network_);
  }

 private:
  static constexpr std::size_t batch_size = 32;
  static constexpr int shards = 4;

  [[nodiscard]] Network zeros() const {
    return {centre_.size(), network_.parts[Network::input].rows()};
  }

  void find_gradient(std::span<const int> rows, Key key, Network& gradient) const {
    constexpr float inputs_kept = 0.6F;
    flush_denormals();
    Random random(key);
    for (Network::Matrix& part : gradient.parts) part.setZero();
    for (const int row : rows) {
      const Example& example = examples_[row];
      Eigen::VectorXf scales(centre_.size());
      for (float& scale : scales) scale = random.uniform() < inputs_kept ? scale_ / inputs_kept : 0;
      const Pass pass(network_, scales.asDiagonal() * (example.words.colwise() - centre_), &random);
      pass.add_gradient(example.labels, example.tag_weight, example.verdicts, gradient);
    }
  }

  void update(float step, float steps) {
    constexpr float warm_up = 50;
    constexpr float decay = 0.05F;
    constexpr float first_kept = 0.9F;
    constexpr float second_kept = 0.999F;
    const float rate = 2e-3F * std::min((step + 1) / warm_up, 1 - step / steps);
    const float first_weight = 1 - std::pow(first_kept, step + 1);
    const float second_weight = 1 - std::pow(second_kept, step + 1);
    for (std::size_t part = 0; part < Network::part_count; ++part) {
      auto slopes = gradients_[0].parts[part].array();
      for (int shard = 1; shard < shards; ++shard) slopes += gradients_[shard].parts[part].array();
      auto first = first_moments_.parts[part].array();
      auto second = second_moments_.parts[part].array();
      first = first_kept * first + (1 - first_kept) * slopes;
      second = second_kept * second + (1 - second_kept) * slopes.square();
      auto weights = network_.parts[part].array();
      weights -= rate * (decay * weights +
                         first / first_weight / ((second / second_weight).sqrt() + 1e-6F));
    }
  }

  std::vector<Example> examples_;
  Network network_;
  Eigen::VectorXf centre_;
  float scale_ = 1;
  std::vector<Network> gradients_ = std::vector(shards, zeros());
  Network first_moments_ = zeros();
  Network second_moments_ = zeros();
};

}  // namespace

EncodedProduct::EncodedProduct(const SentenceEncoder& encoder, std::vector<MarkedSentence> marked)
    : sentences(std::move(marked)), words(sentences.size()) {
  std::vector<std::vector<Piece>> pieces(sentences.size());
  std::vector<std::vector<std::int32_t>> tokens;
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    EncodedText encoded = encoder.pretrained().tokenise(sentences[i].text, &pieces[i]);
    foreign_sentences += encoded.language.empty() ? 0 : 1;
    tokens.push_back(std::move(encoded.tokens));
  }
  encoder.for_each_text(std::vector<TokenIds>(tokens.begin(), tokens.end()), Pooling::none,
                        [&](std::size_t i, std::span<const float> states) {
                          words[i] = {sentences[i].text, pieces[i], states};
                        });
}

State learn_network(std::span<const EncodedProduct* const> products, ThreadPool& pool) {
  return Training(examples_of(products)).run(pool).save();
}

}  // namespace kan::aspects
