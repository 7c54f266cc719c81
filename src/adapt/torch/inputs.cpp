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

/// One head for all the rows, and the mean squared distance of their vectors from their mean.
std::pair<analytic::Head, double> fit_head(std::span<const float> vectors, const Documents& rows,
                                           std::size_t classes) {
  const std::size_t width = vectors.size() / rows.size();
  std::vector<double> totals(analytic::totals_size(classes, width));
  constexpr int rows_at_once = 2048;
  for (int first = 0; first < rows.size(); first += rows_at_once) {
    std::vector<int> labels(std::min(rows_at_once, rows.size() - first));
    for (int i = 0; i < std::ssize(labels); ++i) labels[i] = rows.label(first + i);
    analytic::add_rows(vectors.subspan(first * width, labels.size() * width), labels, classes,
                       totals);
  }
  const analytic::Client all{.sums = analytic::Sums::from_totals(totals, classes, width)};
  return {analytic::Solver({}).solve(all).head, all.sums.trace() / all.sums.rows()};
}

Teacher teacher_for(const Corpus& corpus, const std::map<std::string, TaskText>& texts,
                    const AdaptOptions& options) {
  EncoderOptions reading;
  reading.max_tokens = options.max_tokens;
  const auto pretrained = std::make_shared<const Pretrained>(options.teacher, reading);
  const auto tokenise = [&](const Review& review) {
    EncodedText encoded = pretrained->tokenise(review.text);
    // So the same rows count as repeats, whatever the teacher's tokeniser.
    encoded.identity = corpus.pretrained->tokenise(review.text).identity;
    return encoded;
  };
  Corpus own;
  for (const auto& [name, text] : texts)
    own.tasks[name] = load_task(name, text, tokenise, corpus.options);
  return {pretrained, pool(own).train};
}

/// Adapted folders hold this hash, so a setting that changes nothing must not change it.
std::string goal_of(const Inputs& inputs, const Settings& settings) {
  Hasher hasher;
  hasher.add(first_part_of(inputs.corpus.vectors_fingerprint));
  for (const auto& [name, task] : inputs.corpus.tasks) hasher.add(task.fingerprint);
  for (const auto& spelled : {settings_in_use(settings, options_of<AdaptOptions, SplitOptions>()),
                              inputs.corpus.pretrained->settings()}) {
    for (const auto& [key, value] : spelled) hasher.add(value);
  }
  if (inputs.teacher) {
    hasher.add(inputs.teacher->pretrained->fingerprint());
    for (const auto& [key, value] : inputs.teacher->pretrained->settings()) hasher.add(value);
  }
  return hasher.hex();
}

}  // namespace

SpelledSettings settings_in_use(const Settings& settings, const Options& some) {
  const auto options = settings.get<AdaptOptions>();
  SpelledSettings spelled = settings.spelled(some);
  spelled.erase("adapt.teacher");
  if (options.teacher.empty()) spelled.erase("adapt.teacher_share");
  if (options.frozen_layers == 0) spelled.erase("adapt.frozen_layers");
  return spelled;
}

Inputs::Inputs(const TaskSources& sources, const Settings& settings) {
  if (!settings.get<ReadOptions>().aspect_column.empty())
    throw InputError("adapting reads whole reviews; leave out `data.aspect_column`");
  const auto adapting = settings.get<AdaptOptions>();
  auto options = settings.get<EncoderOptions>();
  options.max_tokens = adapting.max_tokens;
  std::map<std::string, TaskText> texts;
  // Before any download, so that a wrong file is refused at once.
  for (const auto& [name, read] : sources) {
    const ReviewFile& train = texts.emplace(name, read()).first->second.train;
    Labels(train).require_trainable(train);
  }
  corpus = corpus_for(std::make_shared<Pretrained>(settings.get<DataOptions>().encoder, options),
                      settings.get<SplitOptions>().drop_leaked);
  if (const int layers = corpus.pretrained->options().layer; adapting.frozen_layers >= layers)
    throw InputError("no layer would learn; set `adapt.frozen_layers` below {}", layers);
  for (const auto& [name, text] : texts) {
    corpus.tasks[name] =
        load_task(name, text, tokeniser_for(*corpus.pretrained, false), corpus.options);
  }
  pooled = pool(corpus);
  if (!adapting.teacher.empty()) teacher = teacher_for(corpus, texts, adapting);
  goal = goal_of(*this, settings);
}

void Inputs::ask_teacher(EncodingTeam team) {
  if (!teacher) return;
  Encoding encoding(teacher->pretrained, std::move(team), no_deadline);
  const std::vector<float> vectors = encoding.vectors(teacher->rows, {"the teacher"});
  const analytic::Head head = fit_head(vectors, teacher->rows, pooled.classes.size()).first;
  for (std::size_t first = 0; first < vectors.size(); first += encoding.width()) {
    std::ranges::copy(head.logits(std::span(vectors).subspan(first, encoding.width())),
                      std::back_inserter(teacher->logits));
  }
}

void Inputs::study(EncodingTeam team) {
  Encoding encoding(corpus.pretrained, std::move(team), no_deadline);
  anchors = encoding.vectors(pooled.train, {"before adapting"});
  std::tie(start, spread) = fit_head(anchors, pooled.train, pooled.classes.size());
  if (pooled.dev.size() > 0)
    dev_accuracy =
        dev_accuracy_of(start, pooled, encoding.vectors(pooled.dev, {"dev, before adapting"}));
}

}  // namespace kan::adapt
