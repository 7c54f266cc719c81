#include <algorithm>
#include <cmath>

#include "cli/inputs.hpp"
#include "cli/json.hpp"
#include "kan/aspects/benchmark.hpp"
#include "kan/aspects/files.hpp"
#include "kan/core/text.hpp"
#include "kan/serve/predictor.hpp"

namespace kan::cli {
namespace {

using namespace aspects;

int positive_class(const Names& classes, const std::string& given) {
  for (const std::string& name : given.empty() ? Names{"positive", "pos", "good"} : Names{given}) {
    const auto found = std::ranges::find(classes, meaning_of(name), meaning_of);
    if (found != classes.end()) return static_cast<int>(found - classes.begin());
  }
  // Numbers come in the order of their values.
  if (given.empty() && std::isfinite(meaning_of(classes.back()).first))
    return static_cast<int>(classes.size()) - 1;
  throw InputError("give --positive the task's positive class, such as {}", quote(classes.back()));
}

/// For each sentence, whether the sentiment model finds it positive.
std::vector<bool> judge(const Sentences& sentences, const ModelArguments& model,
                        const AspectArguments& arguments) {
  constexpr std::size_t at_once = 1024;
  Predictor predictor(arguments.sentiment, overrides_from(model.settings));
  const int task = predictor.model().task_index(model.task, arguments.sentiment);
  const int positive =
      positive_class(predictor.model().identity.tasks[task].classes, arguments.positive);
  std::vector<bool> verdicts;
  Names texts;
  for (const Sentence& sentence : sentences) {
    texts.push_back(sentence.text(0, sentence.tokens.size()));
    if (texts.size() < at_once && &sentence != &sentences.back()) continue;
    for (const Answer& answer : predictor.answer(task, texts))
      verdicts.push_back(answer.label == positive);
    texts.clear();
  }
  return verdicts;
}

Json summarise(const Sentences& sentences, const Extraction& extraction,
               const std::vector<bool>& positive, int least_count) {
  Json json{{"format", 1}, {"aspects", Json::array()}, {"sentences", Json::array()}};
  std::map<std::string, std::set<std::size_t>> mentions;
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    Names own;
    for (const auto& [first, end] : spans_in(extraction.labels[i]))
      mentions[own.emplace_back(sentences[i].text(first, end))].insert(i);
    json["sentences"].push_back({{"line", sentences[i].line}, {"aspects", own}});
  }
  std::set<std::pair<std::int64_t, std::string>> most_first;
  for (const auto& [aspect, places] : mentions) {
    if (std::ssize(places) >= least_count) most_first.emplace(-std::ssize(places), aspect);
  }
  for (const auto& [minus_count, aspect] : most_first) {
    Json& row = json["aspects"].emplace_back(Json{{"aspect", aspect}, {"count", -minus_count}});
    if (positive.empty()) continue;
    const auto praised =
        std::ranges::count_if(mentions[aspect], [&](std::size_t i) { return positive[i]; });
    row["positive"] = static_cast<double>(praised) / static_cast<double>(-minus_count);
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
    for (std::size_t system = 0; system < systems.size(); ++system) {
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
  const auto add = [&](const std::string& name, const Json& scores) {
    Names& row = rows.emplace_back(Names{name});
    for (const char* system : systems) {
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

int aspects_train(const Job& job, const ModelArguments& model) {
  return alone(job, [&] {
    const Settings settings = layer(default_settings(aspect_options()), model.settings);
    Sentences training;
    for (const auto& [name, path] : find_conllu(settings.path("data.dir"))) {
      std::ranges::move(read_labelled(path), std::back_inserter(training));
    }
    save_extractor(model.file, Extractor(training, settings));
    print(fmt::format("{}: trained on {}\n", show(model.file),
                      count_of(training.size(), "sentence")));
  });
}

int aspects_extract(const Job& job, const ModelArguments& model, const AspectArguments& arguments) {
  return alone(job, [&] {
    const Settings settings = layer(default_settings(aspect_options()), model.settings);
    const Extractor extractor = load_extractor(model.file);
    const Sentences sentences = read_conllu(LineReader(arguments.input));
    Store store = exists(Path(arguments.store)) ? load_store(arguments.store) : Store();
    const std::string name =
        arguments.name.empty() ? find_conllu(arguments.input).begin()->first : arguments.name;
    const Extraction extraction = extractor.extract_lifelong(name, sentences, store, settings);

    // The sentiment model does not know the settings under aspects.
    ModelArguments sentiment = model;
    sentiment.settings = {.flags = model.settings.flags};
    const std::vector<bool> positive =
        arguments.sentiment.empty() ? std::vector<bool>() : judge(sentences, sentiment, arguments);
    if (!arguments.store.empty()) extend_store(arguments.store, name, extraction.found);
    const Json summary = summarise(sentences, extraction, positive, arguments.least_count);
    print(model.json ? to_line(summary) : summary_text(summary, !positive.empty()));
  });
}

int aspects_benchmark(const Job& job, const ModelArguments& model, const Path& past) {
  const Settings settings =
      agreed_settings(job, default_settings(aspect_options()), model.settings);
  const Json json = scores_json(benchmark(settings, past, job.world()));
  return alone(job, [&] { print(model.json ? to_line(json) : scores_text(json)); });
}

}  // namespace kan::cli
