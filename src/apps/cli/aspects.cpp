#include <algorithm>

#include "apps/cli/inputs.hpp"
#include "base/json.hpp"
#include "base/mean.hpp"
#include "base/text.hpp"
#include "clients/aspects/learn_heads.hpp"
#include "model/learning/update_folder.hpp"
#include "papers/lcrf/benchmark.hpp"
#include "papers/lcrf/files.hpp"
#include "papers/lcrf/summary.hpp"

namespace kan::cli {
namespace {

using namespace aspects;

Settings aspect_settings() { return default_settings(options_of<AspectOptions>()); }

Json summary_json(const Sentences& sentences, const Extraction& extraction,
                  const std::vector<AspectSummary>& summary) {
  Json json{{"format", 1}, {"aspects", Json::array()}, {"sentences", Json::array()}};
  for (const auto& [aspect, count, positive] : summary) {
    Json& row = json["aspects"].emplace_back(Json{{"aspect", aspect}, {"count", count}});
    if (positive) row["positive"] = *positive;
  }
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    json["sentences"].push_back(
        {{"line", sentences[i].line}, {"aspects", aspects_in(sentences[i], extraction.labels[i])}});
  }
  return json;
}

std::string summary_text(const Json& summary, bool judged) {
  std::vector<Names> rows{{"aspect", "sentences", judged ? "positive" : ""}};
  for (const Json& row : summary["aspects"]) {
    rows.push_back({row["aspect"].get<std::string>(), row["count"].dump(),
                    judged ? fmt::format("{:.0f}%", 100 * row["positive"].get<double>()) : ""});
  }
  return format_table(rows);
}

Json scores_json(const std::map<std::string, ProductScores>& products) {
  Json json{{"format", 1}};
  for (const auto& [key, figure] : {std::pair{"precision", &SpanScore::precision},
                                    {"recall", &SpanScore::recall},
                                    {"f1", &SpanScore::f1}}) {
    for (std::size_t system = 0; system < products.begin()->second.size(); ++system) {
      std::vector<double> values;
      for (const auto& [name, scores] : products) {
        json["products"][name][key][systems.at(system)] =
            values.emplace_back(scores.at(system).*figure);
      }
      json[key][systems.at(system)] = mean(values);
    }
  }
  return json;
}

std::string scores_text(const Json& json) {
  std::vector<Names> rows{{"held out", "CRF: P, R, F1", "CRF+R: P, R, F1", "L-CRF: P, R, F1"}};
  if (json["f1"].contains("encoder")) rows[0].emplace_back("encoder: P, R, F1");
  const auto add = [&](const std::string& name, const Json& scores) {
    Names& row = rows.emplace_back(Names{name});
    for (const char* system : std::span(systems).first(json["f1"].size())) {
      const auto figure = [&](const char* key) { return scores[key][system].get<double>(); };
      row.push_back(fmt::format("  {:.3f} {:.3f} {:.3f}", figure("precision"), figure("recall"),
                                figure("f1")));
    }
  };
  for (const auto& [name, scores] : json["products"].items()) add(name, scores);
  add("mean", json);
  return format_table(rows) +
         "\nPrecision, recall and F1 are over occurrences of aspects, with exact spans.\n";
}

}  // namespace

int aspects_learn(const Job& job, const ModelArguments& model) {
  return alone(job, [&] {
    const Settings settings = layer(default_settings(), model.settings);
    const auto world = make_local_comm();
    const EncoderBackend backend = encoding_team(settings, *world).backend;
    auto reading = settings.get<ReadOptions>();
    if (reading.aspect_column.empty()) reading.aspect_column = "aspect";
    if (exists(Path(model.file))) Heads::load(model.file);
    const State heads =
        learn_heads(settings.get<DataOptions>().dir, reading, pretrained_of(settings), backend);
    update_state_file(model.file, heads_format, [&] { return State(heads); });
    print(fmt::format("{}: give it to insights, predict or serve with --aspect-heads\n",
                      show(model.file)));
  });
}

int aspects_train(const Job& job, const ModelArguments& model) {
  return alone(job, [&] {
    const Settings settings = layer(aspect_settings(), model.settings);
    std::vector<Sentences> training;
    std::size_t sentences = 0;
    for (const auto& [name, path] : find_conllu(settings.get<DataOptions>().dir))
      sentences += training.emplace_back(read_labelled(path)).size();
    save_extractor(model.file, Extractor(training, settings.get<AspectOptions>()));
    print(fmt::format("{}: trained on {}\n", show(model.file), count_of(sentences, "sentence")));
  });
}

int aspects_extract(const Job& job, const ModelArguments& model, const AspectArguments& arguments) {
  return alone(job, [&] {
    const Settings settings = layer(aspect_settings(), model.settings);
    const Extractor extractor = load_extractor(model.file);
    std::unique_ptr<const Predictor> judging;
    // The sentiment model does not know the settings under aspects.
    if (!arguments.sentiment.empty())
      judging = api::open(arguments.sentiment, overrides_from({.flags = model.settings.flags}));
    const Sentences sentences = read_conllu(LineReader(arguments.input));
    Store store = exists(Path(arguments.store)) ? load_store(arguments.store) : Store();
    const std::string name =
        arguments.name.empty() ? find_conllu(arguments.input).begin()->first : arguments.name;
    const Extraction extraction =
        extractor.extract_lifelong(name, sentences, store, settings.get<AspectOptions>());

    std::vector<bool> positive;
    if (judging) {
      const Predictor& predictor = *judging;
      positive = judge(sentences, predictor, predictor.task_index(model.task), arguments.positive);
    }
    if (!arguments.store.empty()) extend_store(arguments.store, name, extraction.found);
    const Json summary = summary_json(
        sentences, extraction, summarise(sentences, extraction, positive, arguments.least_count));
    print(model.json ? to_line(summary) : summary_text(summary, !positive.empty()));
  });
}

int aspects_benchmark(const Job& job, const ModelArguments& model, const Path& past) {
  const Settings settings = agreed_settings(job, aspect_settings(), model.settings);
  std::unique_ptr<SentenceEncoder> encoder;
  if (!settings.get<DataOptions>().encoder.empty()) {
    const EncoderBackend backend = encoding_team(settings, job.world()).backend;
    together(job.world(), [&] {
      encoder = std::make_unique<SentenceEncoder>(pretrained_of(settings), backend);
    });
  }
  const Json json =
      scores_json(benchmark(settings.get<DataOptions>().dir, settings.get<AspectOptions>(), past,
                            encoder.get(), job.world()));
  return alone(job, [&] { print(model.json ? to_line(json) : scores_text(json)); });
}

}  // namespace kan::cli
