#pragma once

#include <array>
#include <functional>
#include <memory>

#include "gru/classifier.hpp"
#include "papers/domains/recogniser.hpp"

/// Deep open classification (Shu, Xu and Liu 2017): a convolutional network, whose logits each go
/// through a sigmoid of their own and must reach a threshold.
namespace kan::doc {

constexpr std::array widths{3, 4, 5};
/// The embedding's rows start with padding and the unknown word; the vocabulary's follow, in order.
constexpr std::int32_t first_word_row = 2;

inline std::string convolution_path(int width) { return "convolution/" + std::to_string(width); }
double sigmoid(double logit);

/// As rows of the embedding, padded to the widest convolution.
void add_reviews(Documents& documents, std::span<const Words> reviews,
                 std::span<const std::int64_t> vocabulary, int label);

/// The network on the CPU, from a stored model. Throws InputError if the parts do not fit.
std::unique_ptr<Classifier> make_classifier(const State& state);

class Doc final : public Recogniser {
 public:
  using Network = std::function<Array<float>(const Documents&)>;

  /// Throws InputError if the parts do not fit.
  Doc(const State& state, std::size_t domains, Network network);

  std::vector<Verdict> recognise(std::span<const Words> reviews) override;

 private:
  std::vector<std::int64_t> vocabulary_;
  std::vector<double> thresholds_;
  Network network_;
};

}  // namespace kan::doc
