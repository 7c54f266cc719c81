#include <cmath>

#include "apps/cli/inputs.hpp"
#include "apps/cli/record_stream.hpp"
#include "encoder/sentence_encoder.hpp"
#include "model/scores.hpp"

namespace kan::cli {

int encode(const Job& job, const ModelArguments& arguments, PredictArguments files) {
  return alone(job, [&] {
    const Settings settings = answering_overrides(arguments.settings)(default_settings());
    const EncoderBackend backend = encoding_team(settings, *make_local_comm()).backend;
    const SentenceEncoder encoder(pretrained_of(settings), backend);
    const auto answer = [&](const RecordBatch& batch, std::span<Json> lines) {
      std::vector<std::vector<std::int32_t>> tokens(lines.size());
      const Array<float> vectors = encoder.encode(batch.texts, [&](std::size_t i) {
        return tokens[i] = encoder.pretrained().tokenise(batch.texts[i]).tokens;
      });
      for (int i = 0; i < std::ssize(lines); ++i) {
        lines[i]["tokens"] = tokens[i];
        for (const double value : row_of(vectors, i))
          lines[i]["vector"].push_back(std::round(value * 1e9) / 1e9);
      }
    };
    files.csv = !arguments.json && !names_json(files.output);
    answer_records(files, settings.get<ReadOptions>(), {"tokens", "vector"}, answer);
  });
}

}  // namespace kan::cli
