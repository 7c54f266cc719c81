#include "gru/corpus.hpp"

namespace kan {

Tokenise tokeniser_for(WordEncoder& encoder) {
  return [&encoder](const Review& review) {
    if (!review.aspect.empty())
      throw InputError(
          "only the method analytic reads `data.aspect_column`; choose it, or leave that out");
    return encoder.encode(review.text);
  };
}

Corpus load_corpus(const TaskSources& sources, const std::set<std::string>& names,
                   const WordVectors& vectors, const CorpusOptions& options) {
  Corpus corpus;
  WordEncoder encoder(vectors, options.text);
  for (const std::string& name : names) {
    corpus.tasks[name] = load_task(name, sources.at(name)(), tokeniser_for(encoder), options);
  }
  encoder.fill(corpus.table);
  corpus.vectors_fingerprint = vectors.fingerprint();
  corpus.options = options;
  return corpus;
}

}  // namespace kan
