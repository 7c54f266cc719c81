#include <algorithm>
#include <mutex>

#include "base/text.hpp"
#include "clients/aspects/finder.hpp"
#include "clients/explanation.hpp"
#include "clients/family.hpp"
#include "clients/heads.hpp"
#include "clients/ready/languages.hpp"
#include "clients/stored_encoder.hpp"
#include "clients/tag_heads.hpp"
#include "encoder/encoding_team.hpp"
#include "encoder/focus.hpp"
#include "model/classes.hpp"
#include "model/scores.hpp"
#include "tables/labels.hpp"
#include "tables/task_source.hpp"
#include "text/no_answer.hpp"

namespace kan {
namespace {

class EncoderAnswerer final : public Answerer {
 public:
  EncoderAnswerer(const Opening& opening, const DataOptions& data, const EncoderBackend& backend)
      : origin_(opening.origin),
        tasks_(opening.model.identity.tasks),
        heads_(blaming(origin_,
                       [&] {
                         return analytic::Heads::load(opening.model.learner.extract(tensors_group),
                                                      opening.model.identity.tasks);
                       })),
        places_(analytic::places_by_name(opening.model.identity.tasks)),
        shared_rules_(TextRules::shared_by(heads_.text_rules)),
        encoder_(encoder_of(opening.model.identity, origin_, data.encoder), backend),
        aspects_(encoder_, {data.aspect_heads, data.aspect_list}) {
    if (std::cmp_not_equal(heads_.width(), encoder_.pretrained().width()))
      throw DamagedFile(origin_, "its heads do not fit its encoder");
    for (const TaskRecord& task : tasks_)
      tags_.push_back(task.of_tags ? tags_among(task.classes) : std::vector<TagClasses>());
  }

  void require(const Question& question) const override {
    if (question.about && (question.explain || question.tokens || question.task == routed_task))
      throw InputError(
          "an aspect's sentiment comes without `explain`, `tokens` and `route`; leave that out");
    const bool of_tags = question.task != routed_task && record_of(question.task).of_tags;
    if (of_tags && (question.explain || question.about))
      throw InputError("a task of tags neither explains nor judges an aspect; leave that out");
    if (question.aspects) aspects_.require_heads();
    const bool lacks_general = question.task == general_task && !heads_.general;
    const bool lacks_routes = question.task == routed_task && !heads_.routes;
    if ((lacks_general || lacks_routes) && heads_.terms.empty()) {
      throw InputError(
          "{} is an export, which holds too little for that; give `task`, or use the model that it "
          "came from",
          show(origin_));
    }
    if (lacks_general) {
      throw InputError(
          "{} has no task of sentiment to answer from: one that is not private, has been learned "
          "well, and has stars, positive and negative, or a label named by `positive`. Give "
          "`task`, or use "
          "the model starter",
          show(origin_));
    }
    if (lacks_routes)
      throw InputError("{} has no client that is not private, so it cannot route; give `task`",
                       show(origin_));
  }

  [[nodiscard]] std::vector<Answer> answer(const Question& question,
                                           std::span<const std::string> texts,
                                           std::span<const std::string> about) const override {
    return question.about ? answer_about(question.task, texts, about)
                          : answer_whole(question, texts);
  }

  [[nodiscard]] const char* obstacle_in(Target task, std::string_view text) const override {
    const TextRules rules = rules_of(task);
    if (rules.refuses_foreign && !language_of(text).empty()) return foreign_warning;
    if (has_plain_word(text)) return nullptr;
    std::vector<Piece> pieces;
    std::ignore = encoder_.pretrained().tokenise(text, &pieces, rules.handling);
    const auto is_known = [&](const Piece& piece) {
      return !encoder_.pretrained().is_unknown(piece) &&
             !is_no_answer(text.substr(piece.begin, piece.end - piece.begin));
    };
    return std::ranges::any_of(pieces, is_known) ? nullptr : unreadable_warning;
  }

  [[nodiscard]] std::size_t tokens_in_a_batch() const override {
    return encoder_.tokens_in_a_batch();
  }

  [[nodiscard]] std::string language_of(std::string_view text) const override {
    return encoder_.pretrained().foreign_language_of(text);
  }

  // No task of aspects is ever routed to, so one head judges them all.
  [[nodiscard]] std::vector<std::vector<Mention>> mentions(
      Target task, std::span<const std::string> texts) const override {
    return aspects_.find(texts, is_of_aspects(task) ? &head_of(task) : nullptr);
  }

 private:
  [[nodiscard]] bool is_of_aspects(Target task) const {
    const int* const index = std::get_if<int>(&task);
    return index != nullptr && tasks_.at(*index).of_aspects;
  }

  [[nodiscard]] const TaskRecord& record_of(Target task) const {
    return task == general_task ? general_record() : tasks_.at(std::get<int>(task));
  }

  [[nodiscard]] TextRules rules_of(Target task) const {
    const int* const index = std::get_if<int>(&task);
    return index == nullptr ? shared_rules_ : heads_.text_rules[places_.at(*index)];
  }

  [[nodiscard]] std::vector<Answer> answer_about(Target task, std::span<const std::string> texts,
                                                 std::span<const std::string> about) const {
    // A head of whole reviews also reads an aspect's vector, but the aspect heads are better at it.
    const int positive = positive_class_of(record_of(task).classes);
    const aspects::Heads* const judges =
        positive >= 0 && !is_of_aspects(task) ? aspects_.heads() : nullptr;
    const TextHandling handling =
        judges == nullptr ? rules_of(task).handling : judges->text.handling;
    std::vector<std::string_view> passages(texts.size());
    std::vector<std::vector<Piece>> pieces(texts.size());
    std::vector<std::vector<std::int32_t>> tokens(texts.size());
    for (std::size_t i = 0; i < texts.size(); ++i) {
      passages[i] = passage_about(about[i], texts[i], handling);
      tokens[i] = encoder_.pretrained().tokenise(passages[i], &pieces[i], handling).tokens;
    }
    std::vector<Answer> answers(texts.size());
    const auto judge = [&](std::size_t i, std::span<const float> states) {
      const std::vector<Stretch> places = places_of(about[i], passages[i]);
      std::vector<float> logits;
      if (judges != nullptr)
        logits = judges->marker->mark({passages[i], pieces[i], states}).judge(places);
      if (logits.empty()) {
        logits =
            head_of(task).logits(focused_vector(states, focus_on(places, passages[i], pieces[i])));
      } else if (positive == 1) {
        logits.erase(logits.begin() + 1);
      }
      answers[i] = {
          .label = best_class(logits), .probabilities = probabilities(logits, 1), .task = task};
    };
    encoder_.for_each_text(std::vector<TokenIds>(tokens.begin(), tokens.end()), Pooling::none,
                           judge);
    return answers;
  }

  [[nodiscard]] std::vector<Answer> answer_whole(const Question& question,
                                                 std::span<const std::string> texts) const {
    std::vector<std::vector<Piece>> pieces(texts.size());
    const TextHandling handling = rules_of(question.task).handling;
    const Array<float> vectors = encoder_.encode(texts, [&](std::size_t i) {
      return encoder_.pretrained().tokenise(texts[i], &pieces[i], handling).tokens;
    });
    std::vector<Answer> answers;
    for (int i = 0; i < std::ssize(texts); ++i) {
      const Answer start = question.task == routed_task ? route(row_of(vectors, i), question.among)
                                                        : Answer{.task = question.task};
      answers.push_back(start.task == routed_task
                            ? start
                            : label(start, question, texts[i], pieces[i], row_of(vectors, i)));
    }
    return answers;
  }

  [[nodiscard]] Answer label(Answer answer, const Question& question, std::string_view text,
                             std::vector<Piece> pieces, std::span<const float> vector) const {
    // The task that routing found may read the text otherwise than the others do.
    Array<float> own;
    if (const TextRules rules = rules_of(answer.task); rules != rules_of(question.task)) {
      if (const char* const obstacle = obstacle_in(answer.task, text)) {
        answer.has_no_text = true;
        answer.why_no_text = obstacle;
        return answer;
      }
      const std::vector<Piece> before = pieces;
      const EncodedText encoded = encoder_.pretrained().tokenise(text, &pieces, rules.handling);
      if (!std::ranges::equal(before, encoded.tokens, {}, &Piece::id)) {
        own = encoder_.encode(std::array{TokenIds(encoded.tokens)});
        vector = own.values;
      }
    }
    const analytic::Head& head = head_of(answer.task);
    const std::vector<float> logits = head.logits(vector);
    const int* const task = std::get_if<int>(&answer.task);
    const bool of_tags = task != nullptr && tasks_[*task].of_tags;
    answer.probabilities =
        of_tags ? analytic::tag_probabilities(tags_[*task], logits) : probabilities(logits, 1);
    answer.label = of_tags ? static_cast<int>(std::ranges::max_element(answer.probabilities) -
                                              answer.probabilities.begin())
                           : best_class(logits);
    if (question.explain && !of_tags)
      answer.explanation =
          explain(encoder_, head, logits, chosen_classes(record_of(answer.task), question.classes),
                  text, pieces);
    for (std::size_t i = 0; question.tokens && i < pieces.size(); ++i) {
      const Stretch place{pieces[i].begin, pieces[i].end};
      // An emoji's name may be several pieces.
      if (i > 0 && place == Stretch{pieces[i - 1].begin, pieces[i - 1].end}) continue;
      if (!trim(place.of(text)).empty()) answer.tokens.emplace_back(trim(place.of(text)));
    }
    return answer;
  }

  [[nodiscard]] const analytic::Head& head_of(Target task) const {
    return task == general_task && heads_.general ? *heads_.general
                                                  : heads_.tasks[places_.at(std::get<int>(task))];
  }

  [[nodiscard]] Answer route(std::span<const float> vector, const std::vector<bool>& among) const {
    std::call_once(made_finder_, [&] {
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): `require` has seen to it
      finder_ = std::make_unique<analytic::RouteFinder>(*heads_.routes);
    });
    std::vector<bool> by_name(among.size());
    for (std::size_t task = 0; task < among.size(); ++task)
      by_name.at(places_.at(task)) = among[task];
    const analytic::Route found = finder_->find(vector, by_name);
    if (found.nearest < 0) return {.task = routed_task};
    const auto nearest = static_cast<int>(
        std::ranges::find(places_, static_cast<std::size_t>(found.nearest)) - places_.begin());
    return {.task = found.accepted ? Target(nearest) : routed_task,
            .nearest_task = nearest,
            .similarity = found.cosine};
  }

  Path origin_;
  const std::vector<TaskRecord>& tasks_;
  analytic::Heads heads_;
  std::vector<std::size_t> places_;
  TextRules shared_rules_;
  std::vector<std::vector<TagClasses>> tags_;
  SentenceEncoder encoder_;
  AspectFinder aspects_;
  mutable std::once_flag made_finder_;
  mutable std::unique_ptr<analytic::RouteFinder> finder_;
};

}  // namespace

EncoderBackend lone_backend(const Settings& settings) {
  const auto hardware = settings.get<HardwareOptions>();
  if (needs_torch(hardware, hardware.encoder))
    return make_torch_team(settings, *make_local_comm()).backend;
  return {hardware.cpu_transformer(), hardware.threads_alone()};
}

std::unique_ptr<Answerer> make_encoder_answerer(const Opening& opening) {
  return with_other_languages(
      std::make_unique<EncoderAnswerer>(opening, opening.settings.get<DataOptions>(),
                                        lone_backend(opening.settings)),
      opening);
}

}  // namespace kan
