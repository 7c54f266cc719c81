#include "clients/update/inputs.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "clients/client_model.hpp"
#include "clients/stored_encoder.hpp"
#include "encoder/corpus.hpp"
#include "encoder/pretrained.hpp"
#include "model/options.hpp"
#include "tables/tags.hpp"

namespace kan {

ClientInputs::ClientInputs(UpdateStart start) : UpdateStart(std::move(start)) {
  if (!is_first()) {
    require_sums(model, origin, "learning");
    learned_terms_ = blaming(origin, [&] {
      return analytic::Heads::load(model.learner.group(tensors_group), model.identity.tasks).terms;
    });
  }
  read_reviews();
  Task& read = corpus.tasks.at(request.task);
  for (const auto& [index, reviews] : read_checks(read))
    checks.emplace_back(
        index, documents_of(reviews, tokeniser_for(*corpus.pretrained, !reviews.aspects.empty(),
                                                   terms_of(index).text.handling)));
  aim_at(read, corpus.pretrained->fingerprint(), corpus.pretrained->place());
  goal.encoder_commit = corpus.pretrained->commit();
  settle_terms(read);
}

const analytic::Terms& ClientInputs::terms_of(int task) const {
  return learned_terms_.at(analytic::places_by_name(model.identity.tasks).at(task));
}

void ClientInputs::read_reviews() {
  TaskText text = read_task();
  text.needs_dev = false;
  std::optional<Labels> learned;
  Names classes;
  bool stars = false;
  TextHandling handling = TextHandling::spelled_out;
  if (request.add) {
    const int index = model.task_index(request.task, origin);
    if (request.erases && terms_of(index).pooled) {
      throw InputError(
          "{} is a pool, which does not know its reviews; erase them from the tasks that it was "
          "merged from, and merge those again",
          quote(request.task));
    }
    if (model.identity.tasks[index].is_ready) {
      throw InputError(
          "{} is the ready model's task, and takes no more rows; leave out `add` and name a new "
          "`task`, which will draw on it",
          quote(request.task));
    }
    handling = terms_of(index).text.handling;
    if (model.identity.tasks[index].of_aspects != text.train.of_aspects) {
      throw InputError("{} learned from {}; {} `data.aspect_column`, or name another task",
                       quote(request.task), text.train.of_aspects ? "whole reviews" : "aspects",
                       text.train.of_aspects ? "leave out" : "give");
    }
    classes = model.identity.tasks[index].classes;
    stars = model.latest_update(index).stars;
  }
  const bool of_tags = reading().of_tags;
  if (request.erases) {
    learned = Labels(classes, stars, {});
  } else if (of_tags) {
    if (text.train.of_aspects || !request.positive.empty())
      throw InputError(
          "`tags` are of whole reviews, and no sentiment; leave out `data.aspect_column` and "
          "`positive`");
    std::vector<const ReviewFile*> files{&text.train};
    for (const std::optional<ReviewFile>* scored : {&text.dev, &text.test}) {
      if (*scored) files.push_back(&**scored);
    }
    learned = Labels(classes_of_tags(classes, files), /*learned_from_stars=*/false, {});
  } else if (request.add) {
    learned = Labels::extended(classes, stars, text.train);
  } else {
    // Before any download, so that a wrong file is refused at once.
    Labels(text.train).require_trainable(text.train);
  }
  const std::string place = settings.get<DataOptions>().encoder;
  corpus =
      corpus_for(is_first() ? std::make_shared<Pretrained>(place, settings.get<EncoderOptions>())
                            : encoder_of(model.identity, origin, place),
                 settings.get<SplitOptions>().drop_leaked);
  settings.load(corpus.pretrained->settings(), origin);
  corpus.tasks[request.task] = load_task(
      request.task, text, tokeniser_for(*corpus.pretrained, text.train.of_aspects, handling),
      corpus.options, learned ? &*learned : nullptr);
  corpus.tasks[request.task].of_tags = of_tags;
}

void ClientInputs::settle_terms(const Task& read) {
  if (read.replaces) {
    const auto& tasks = model.identity.tasks;
    terms = terms_of(*read.replaces);
    if (terms.pinned && !already_done && !request.erases) {
      throw InputError(
          "{} is pinned, and learning would change its answers; first run kan_dist pin with `undo`",
          quote(read.name));
    }
    if (tasks[*read.replaces].classes != read.classes) terms.positive = -1;
    terms.pooled = terms.pooled && request.add;
  }
  terms.of_aspects = read.of_aspects;
  terms.is_ready = false;
  if (!request.add) terms.text = TextRules::for_rows(read.train.size(), read.audit.foreign_rows);
  terms.is_private |= request.is_private;
  terms.balanced |= request.balanced;
  if (terms.positive < 0 && !read.of_tags) terms.positive = positive_class_of(read.classes);
  if (request.positive.empty()) return;
  const auto named = std::ranges::find(read.classes, meaning_of(request.positive), meaning_of);
  if (named == read.classes.end() || read.classes.size() != 2) {
    throw InputError("`positive` must name one of two classes, and {} has {}", quote(read.name),
                     quote(fmt::format("{}", fmt::join(read.classes, ", "))));
  }
  terms.positive = static_cast<int>(named - read.classes.begin());
}

}  // namespace kan
