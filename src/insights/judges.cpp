#include "insights/judges.hpp"
#include <algorithm>
#include "clients/tag_heads.hpp"
#include "encoder/options.hpp"
#include "model/classes.hpp"
#include "model/options.hpp"
#include "model/scores.hpp"
#include "model/starter.hpp"
#include "tables/labels.hpp"

namespace kan::insights {

namespace {

std::optional<SidedHead> with_sides(const analytic::Head& head, const Names& classes,
                                    const analytic::Terms& terms) {
  if (terms.positive >= 0) return SidedHead{head, terms.negative(), terms.positive};
  for (int negative = 0; negative < std::ssize(classes); ++negative) {
    for (int positive = 0; positive < std::ssize(classes); ++positive) {
      if (are_negative_and_positive({classes[negative], classes[positive]}))
        return SidedHead{head, negative, positive};
    }
  }
  return std::nullopt;
}

/// Five classes of stars are no themes, and no sides either.
bool are_stars(const Names& classes) {
  return classes.size() > 2 && std::ranges::all_of(classes, is_star, meaning_of);
}

/// The ready head for the model's encoder, if there is one.
std::optional<SidedHead> ready_head_for(const RunIdentity& identity, const Path& origin) {
  const auto reading_of = [&](const RunIdentity& own) {
    Settings settings(options_of<SplitOptions, EncoderOptions>());
    settings.load(own.settings, origin);
    const auto options = settings.get<EncoderOptions>();
    return std::tuple(own.vectors_fingerprint, options.layer, options.prefix);
  };
  for (const char* name : {"starter.h5", "plain.h5"}) {
    StoredModel ready = load_model(starter_file(name));
    if (reading_of(ready.identity) != reading_of(identity)) continue;
    return SidedHead{
        analytic::Heads::load(ready.learner.extract(tensors_group), ready.identity.tasks).tasks[0]};
  }
  return std::nullopt;
}

}  // namespace

Judges Judges::choose(StoredModel& model, const Path& origin, const std::string& task) {
  const std::vector<TaskRecord>& tasks = model.identity.tasks;
  const auto heads = blaming(
      origin, [&] { return analytic::Heads::load(model.learner.extract(tensors_group), tasks); });
  const std::vector<std::size_t> places = analytic::places_by_name(tasks);
  const auto sided = [&](int index) {
    const std::size_t place = places[index];
    if (tasks[index].of_tags) return std::optional<SidedHead>();
    return with_sides(heads.tasks[place], tasks[index].classes,
                      heads.terms.empty() ? analytic::Terms() : heads.terms[place]);
  };
  Judges judges;
  std::vector<int> own;
  for (int index = 0; index < std::ssize(tasks); ++index) {
    if (tasks[index].is_ready) {
      judges.sentiment = sided(index);
    } else {
      own.push_back(index);
    }
  }
  const bool has_choice =
      std::ranges::any_of(own, [&](int index) { return tasks[index].of_aspects; });
  if (!task.empty() || (own.size() > 1 && has_choice)) own = {model.task_index(task, origin)};
  if (own.size() == 1) {
    const TaskRecord& record = tasks[own[0]];
    judges.task = record.name;
    if (record.of_aspects) {
      judges.aspects = sided(own[0]);
      if (!judges.aspects) {
        throw InputError(
            "{} has no classes named negative and positive; learn it so, with `data.label_map`, or "
            "give another `task`",
            quote(record.name));
      }
    } else if (sided(own[0])) {
      judges.sentiment = sided(own[0]);
      judges.text = heads.text_rules[places[own[0]]];
    } else if (!are_stars(record.classes)) {
      judges.topics = heads.tasks[places[own[0]]];
      judges.topic_names = as_shown(record).classes;
      if (record.of_tags) judges.tags = tags_among(record.classes);
    } else {
      judges.unused_task = worded(
          "{} has a class for each star, so it is not used; learn it with `data.stars` merge",
          quote(record.name));
    }
  }
  if (own.size() > 1)
    judges.unused_task =
        worded("{} has several tasks, so no single one is used; name one in `task`", show(origin));
  if (!judges.sentiment) judges.sentiment = ready_head_for(model.identity, origin);
  if (!judges.sentiment && heads.general) {
    judges.sentiment = {*heads.general, 0, 1};
    judges.text = TextRules::shared_by(heads.text_rules);
  }
  return judges;
}

std::vector<int> Judges::topics_of(std::span<const float> vector) const {
  if (!topics) return {};
  const std::vector<float> logits = topics->logits(vector);
  if (tags.empty()) return {best_class(logits)};
  std::vector<int> found;
  for (int tag = 0; const double chance : analytic::tag_probabilities(tags, logits)) {
    if (chance > 0.5) found.push_back(tag);
    ++tag;
  }
  return found;
}

}  // namespace kan::insights
