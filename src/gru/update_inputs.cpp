#include "gru/update_inputs.hpp"

#include "gru/corpus.hpp"
#include "gru/family.hpp"
#include "gru/vectors/embed.hpp"

namespace kan {

UpdateInputs::UpdateInputs(UpdateStart start) : UpdateStart(std::move(start)) {
  const Path place = settings.get<DataOptions>().vectors;
  if (is_first()) {
    vectors.vectors = open_vectors(place);
    vectors.place = canonical(place).string();
  } else {
    vectors = vectors_of(model, origin, place);
  }
  corpus.options = {text_options(model.identity.id.method, settings),
                    settings.get<SplitOptions>().drop_leaked};
  WordEncoder encoder(*vectors.vectors, corpus.options.text);
  Task& task = corpus.tasks[request.task] =
      load_task(request.task, read_task(), tokeniser_for(encoder), corpus.options);
  for (const auto& [index, reviews] : read_checks(task))
    checks.push_back({index, encoder.encode_all(reviews.texts, reviews.labels)});
  encoder.fill(corpus.table);
  aim_at(task, vectors.vectors->fingerprint(), vectors.place);
}

}  // namespace kan
