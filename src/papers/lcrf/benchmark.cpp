#include "papers/lcrf/benchmark.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "clients/aspects/heads.hpp"
#include "clients/aspects/learn_network.hpp"
#include "model/learning/shared_work.hpp"
#include "papers/lcrf/files.hpp"

namespace kan::aspects {
namespace {

using Domains = std::map<std::string, Sentences>;

using Spans = std::vector<Span>;

Array<double> score(const std::vector<Spans>& truths, const std::vector<Spans>& answers) {
  double right = 0;
  double given = 0;
  double wanted = 0;
  for (std::size_t i = 0; i < truths.size(); ++i) {
    wanted += static_cast<double>(truths[i].size());
    for (const Span& span : answers[i]) {
      ++given;
      right += std::ranges::binary_search(truths[i], span) ? 1 : 0;
    }
  }
  return {{3},
          {right / std::max(given, 1.0), right / std::max(wanted, 1.0),
           2 * right / std::max(given + wanted, 1.0)}};
}

Array<double> score(const Sentences& sentences, const std::vector<Labelling>& labels) {
  std::vector<Spans> truths(sentences.size());
  std::vector<Spans> answers(sentences.size());
  std::ranges::transform(sentences, truths.begin(), spans_in, &Sentence::labels);
  std::ranges::transform(labels, answers.begin(), spans_in);
  return score(truths, answers);
}

/// Its words with spaces between, and nothing of the parse.
MarkedSentence marked(const Sentence& sentence) {
  MarkedSentence plain{sentence.text(0, sentence.tokens.size())};
  for (const auto& [first, end] : spans_in(sentence.labels)) {
    const std::size_t last_byte = sentence.text(0, end).size();
    plain.aspects.push_back({{last_byte - sentence.text(first, end).size(), last_byte}});
  }
  return plain;
}

/// The encoder's view of each product.
class Tagging {
 public:
  Tagging(const Domains& products, const SentenceEncoder& encoder)
      : width_(encoder.pretrained().width()), threads_(encoder.threads()) {
    for (const auto& [name, sentences] : products) {
      std::vector<MarkedSentence> plain(sentences.size());
      std::ranges::transform(sentences, plain.begin(), marked);
      encoded_.try_emplace(name, encoder, std::move(plain));
    }
  }

  [[nodiscard]] Array<double> hold_out(const std::string& held) const {
    std::vector<const EncodedProduct*> others;
    for (const auto& [name, product] : encoded_) {
      if (name != held) others.push_back(&product);
    }
    ThreadPool pool(threads_);
    const auto marker = network_marker(learn_network(others, pool), width_);
    std::vector<Spans> truths;
    std::vector<Spans> answers;
    for (const SentenceWords& words : encoded_.at(held).words) {
      const MarkedSentence& sentence = encoded_.at(held).sentences[truths.size()];
      truths.emplace_back();
      for (const MarkedAspect& aspect : sentence.aspects)
        truths.back().emplace_back(aspect.place.begin, aspect.place.end);
      answers.emplace_back();
      const EncodedSentence encoded{.text = sentence.text, .words = words};
      for (const LikelySpan& span : marker->mark(encoded).spans) {
        const Stretch place{words.places[span.first].begin, words.places[span.end - 1].end};
        if (span.probability >= marker->sure_from(place.of(sentence.text)))
          answers.back().emplace_back(place.begin, place.end);
      }
    }
    return score(truths, answers);
  }

 private:
  int width_;
  int threads_;
  std::map<std::string, EncodedProduct> encoded_;
};

State hold_out(const std::string& held, const Domains& products, const Domains& past,
               const AspectOptions& options) {
  log::info("holding out {}", held);
  std::vector<Sentences> training;
  for (const auto& [name, sentences] : products) {
    if (name != held) training.push_back(sentences);
  }
  const Extractor extractor(training, options);
  Store store;
  for (const Domains* domains : {&products, &past}) {
    for (const auto& [name, sentences] : *domains) {
      if (name != held) extractor.extract_lifelong(name, sentences, store, options);
    }
  }
  const Sentences& test = products.at(held);
  const Extraction lifelong = extractor.extract_lifelong(held, test, store, options);
  std::vector<Labelling> plain = extractor.extract(test).labels;
  State scores;
  scores.set("lcrf", score(test, lifelong.labels));
  scores.set("crf", score(test, plain));
  for (std::size_t i = 0; i < test.size(); ++i) add_matches(test[i], lifelong.reliable, plain[i]);
  scores.set("crf_r", score(test, plain));
  return scores;
}

}  // namespace

std::map<std::string, ProductScores> benchmark(const Path& folder, const AspectOptions& options,
                                               const Path& past, const SentenceEncoder* encoder,
                                               Comm& world) {
  Domains products;
  Domains unlabelled;
  Names names;
  std::unique_ptr<Tagging> tagging;
  together(world, [&] {
    for (const auto& [name, path] : find_conllu(folder))
      products[names.emplace_back(name)] = read_labelled(path);
    if (names.size() < 2) {
      throw InputError("{} holds one product; holding one out needs two or more", show(folder));
    }
    if (encoder != nullptr) tagging = std::make_unique<Tagging>(products, *encoder);
    if (past.empty()) return;
    for (const auto& [name, path] : find_conllu(past))
      unlabelled[name] = read_conllu(LineReader(path));
  });
  require_agreement(world, to_lines({names.begin(), names.end()}), "products");
  const std::vector<State> states = SharedWork(world, 1, "")
                                        .run(
                                            names.size(), [&](std::size_t i) { return names[i]; },
                                            [&](std::size_t i) {
                                              State scores =
                                                  hold_out(names[i], products, unlabelled, options);
                                              if (tagging)
                                                scores.set("encoder", tagging->hold_out(names[i]));
                                              return scores;
                                            });
  std::map<std::string, ProductScores> scores;
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::ranges::transform(std::span(systems).first(states[i].entries().size()),
                           std::back_inserter(scores[names[i]]), [&](const char* system) {
                             const std::vector<double>& figures =
                                 states[i].get<Array<double>>(system).values;
                             return SpanScore{figures[0], figures[1], figures[2]};
                           });
  }
  return scores;
}

}  // namespace kan::aspects
