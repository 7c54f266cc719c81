#include "adapt/torch/inputs.hpp"

#include "base/hash.hpp"
#include "clients/client.hpp"
#include "clients/encoding.hpp"
#include "encoder/adapt_options.hpp"
#include "encoder/corpus.hpp"
#include "model/migrations.hpp"
#include "model/options.hpp"

namespace kan::adapt {
namespace {

Task pool(const Corpus& corpus) {
  Task pooled{.name = "adapting"};
  std::map<Names, int> first_class;
  for (const auto& [name, task] : corpus.tasks) {
    const Names classes =
        are_negative_and_positive(task.classes) ? Names{"negative", "positive"} : task.classes;
    const auto [first, is_new] = first_class.emplace(classes, pooled.classes.size());
    if (is_new) pooled.classes.insert(pooled.classes.end(), classes.begin(), classes.end());
    if (is_new) pooled.parts.push_back(static_cast<int>(classes.size()));
    for (const auto split : {&Task::train, &Task::dev}) {
      const Documents& own = task.*split;
      for (int i = 0; i < own.size(); ++i)
        (pooled.*split).add(own.tokens(i), first->second + own.label(i));
    }
  }
  return pooled;
}

/// A review's rivals are the classes of its own part.
double dev_accuracy_of(const analytic::Head& head, const Task& pooled,
                       std::span<const float> vectors) {
  const std::size_t width = head.centre.size();
  double right = 0;
  for (int row = 0; row < pooled.dev.size(); ++row) {
    const std::vector<float> logits = head.logits(vectors.subspan(row * width, width));
    int first = 0;
    auto part = pooled.parts.begin();
    while (first + *part <= pooled.dev.label(row)) first += *part++;
    const auto rivals = std::span(logits).subspan(first, *part);
    right += first + (std::ranges::max_element(rivals) - rivals.begin()) == pooled.dev.label(row)
                 ? 1
                 : 0;
  }
  return right / pooled.dev.size();
}

}  // namespace

Inputs::Inputs(const TaskSources& sources, const Settings& settings) {
  if (!settings.get<ReadOptions>().aspect_column.empty())
    throw InputError("adapting reads whole reviews; leave out `data.aspect_column`");
  auto options = settings.get<EncoderOptions>();
  options.max_tokens = settings.get<AdaptOptions>().max_tokens;
  std::map<std::string, TaskText> texts;
  // Before any download, so that a wrong file is refused at once.
  for (const auto& [name, read] : sources) {
    const ReviewFile& train = texts.emplace(name, read()).first->second.train;
    Labels(train).require_trainable(train);
  }
  corpus = corpus_for(std::make_shared<Pretrained>(settings.get<DataOptions>().encoder, options),
                      settings.get<SplitOptions>().drop_leaked);
  const int frozen = settings.get<AdaptOptions>().frozen_layers;
  if (const int layers = corpus.pretrained->options().layer; frozen >= layers)
    throw InputError("no layer would learn; set `adapt.frozen_layers` below {}", layers);
  Hasher hasher;
  // Adapted folders hold this hash, so it keeps to the parts that they were all made with.
  hasher.add(first_part_of(corpus.vectors_fingerprint));
  for (const auto& [name, text] : texts) {
    corpus.tasks[name] =
        load_task(name, text, tokeniser_for(*corpus.pretrained, false), corpus.options);
    hasher.add(corpus.tasks[name].fingerprint);
  }
  SpelledSettings recipe = settings.spelled(options_of<AdaptOptions, SplitOptions>());
  if (frozen == 0) recipe.erase("adapt.frozen_layers");
  for (const auto& spelled : {recipe, corpus.pretrained->settings()}) {
    for (const auto& [key, value] : spelled) hasher.add(value);
  }
  goal = hasher.hex();
  pooled = pool(corpus);
}

void Inputs::study(EncodingTeam team) {
  Encoding encoding(corpus.pretrained, std::move(team), no_deadline);
  const Documents& rows = pooled.train;
  const std::size_t width = encoding.width();
  const std::size_t classes = pooled.classes.size();
  anchors = encoding.vectors(rows, {"before adapting"});
  std::vector<double> totals(analytic::totals_size(classes, width));
  constexpr int rows_at_once = 2048;
  for (int first = 0; first < rows.size(); first += rows_at_once) {
    std::vector<int> labels(std::min(rows_at_once, rows.size() - first));
    for (int i = 0; i < std::ssize(labels); ++i) labels[i] = rows.label(first + i);
    analytic::add_rows(std::span(anchors).subspan(first * width, labels.size() * width), labels,
                       classes, totals);
  }
  const analytic::Client all{.sums = analytic::Sums::from_totals(totals, classes, width)};
  spread = all.sums.trace() / all.sums.rows();
  start = analytic::Solver({}).solve(all).head;
  if (pooled.dev.size() > 0)
    dev_accuracy =
        dev_accuracy_of(start, pooled, encoding.vectors(pooled.dev, {"dev, before adapting"}));
}

}  // namespace kan::adapt
