#include <algorithm>
#include <mutex>

#include "base/text.hpp"
#include "clients/aspects/finder.hpp"
#include "clients/explanation.hpp"
#include "clients/family.hpp"
#include "clients/heads.hpp"
#include "clients/stored_encoder.hpp"
#include "encoder/encoding_team.hpp"
#include "encoder/focus.hpp"
#include "model/scores.hpp"
#include "tables/labels.hpp"
#include "tables/task_source.hpp"
#include "text/no_answer.hpp"

namespace kan {
namespace {

/// With the same bits as the transformer's own.
std::vector<float> mean_of(std::span<const float> states, std::size_t width) {
  std::vector<float> mean(width);
  for (std::size_t first = 0; first < states.size(); first += width)
    std::ranges::transform(mean, states.subspan(first, width), mean.begin(), std::plus());
  const std::size_t rows = states.size() / width;
  for (float& value : mean) value /= static_cast<float>(rows);
  return mean;
}

EncoderBackend backend_of(const Settings& settings) {
  const auto hardware = settings.get<HardwareOptions>();
  if (needs_torch(hardware, hardware.encoder))
    return {make_torch_team(settings, *make_local_comm()).backend.make};
  return {hardware.cpu_transformer(), hardware.threads_alone()};
}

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
        encoder_(encoder_of(opening.model.identity, origin_, data.encoder), backend),
        aspects_(encoder_, {data.aspect_heads, data.aspect_list}) {
    if (std::cmp_not_equal(heads_.width(), encoder_.pretrained().width()))
      throw DamagedFile(origin_, "its heads do not fit its encoder");
  }

  void require(const Question& question) const override {
    if (question.about && (question.explain || question.tokens || question.task == routed_task))
      throw InputError(
          "an aspect's sentiment comes without `explain`, `tokens` and `route`; leave that out");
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

  [[nodiscard]] bool can_read(std::string_view text) const override {
    std::vector<Piece> pieces;
    std::ignore = encoder_.pretrained().tokenise(text, &pieces);
    return std::ranges::any_of(pieces, [&](const Piece& piece) {
      return !encoder_.pretrained().is_unknown(piece) &&
             !is_no_answer(text.substr(piece.begin, piece.end - piece.begin));
    });
  }

  // No task of aspects is ever routed to, so one head judges them all.
  [[nodiscard]] std::vector<std::vector<Mention>> mentions(Target task,
                                                           std::span<const std::string> texts,
                                                           bool with_doubtful) const override {
    return aspects_.find(texts, judge_of(task), with_doubtful);
  }

 private:
  [[nodiscard]] bool is_of_aspects(Target task) const {
    const int* const index = std::get_if<int>(&task);
    return index != nullptr && tasks_.at(*index).of_aspects;
  }

  [[nodiscard]] const analytic::Head& judge_of(Target task) const {
    return is_of_aspects(task) ? head_of(task) : aspects_.heads()->sentiment;
  }

  [[nodiscard]] std::vector<Answer> answer_about(Target task, std::span<const std::string> texts,
                                                 std::span<const std::string> about) const {
    // A head of whole reviews also reads an aspect's vector, but the ready one is better at it.
    const bool is_sentiment =
        task == general_task || are_negative_and_positive(tasks_.at(std::get<int>(task)).classes);
    const analytic::Head& head =
        is_sentiment && aspects_.heads() != nullptr ? judge_of(task) : head_of(task);
    std::vector<EncodedText> encoded(texts.size());
    std::vector<TokenIds> tokens(texts.size());
    for (std::size_t i = 0; i < texts.size(); ++i) {
      encoded[i] = tokenise_about(encoder_.pretrained(), about[i], texts[i]);
      tokens[i] = encoded[i].tokens;
    }
    std::vector<Answer> answers(texts.size());
    encoder_.for_each_text(
        tokens, Pooling::none, [&](std::size_t i, std::span<const float> states) {
          const std::vector<float> logits = head.logits(focused_vector(states, encoded[i].focus));
          answers[i] = {
              .label = best_class(logits), .probabilities = probabilities(logits, 1), .task = task};
        });
    return answers;
  }

  [[nodiscard]] std::vector<Answer> answer_whole(const Question& question,
                                                 std::span<const std::string> texts) const {
    std::vector<std::vector<Piece>> pieces(texts.size());
    std::vector<std::vector<std::int32_t>> tokens(texts.size());
    for (std::size_t i = 0; i < texts.size(); ++i)
      tokens[i] = encoder_.pretrained().tokenise(texts[i], &pieces[i]).tokens;
    std::vector<Answer> answers(texts.size());
    encoder_.for_each_text(std::vector<TokenIds>(tokens.begin(), tokens.end()),
                           question.explain ? Pooling::none : Pooling::mean,
                           [&](std::size_t i, std::span<const float> states) {
                             answers[i] = answer_one(question, texts[i], pieces[i], states);
                           });
    return answers;
  }

  [[nodiscard]] Answer answer_one(const Question& question, std::string_view text,
                                  std::span<const Piece> pieces,
                                  std::span<const float> states) const {
    std::vector<float> vector = mean_of(states, heads_.width());
    const double length = scale_to_unit(vector, vector);
    Answer answer = question.task == routed_task ? route(vector, question.among)
                                                 : Answer{.task = question.task};
    if (answer.task == routed_task) return answer;

    const analytic::Head& head = head_of(answer.task);
    const std::vector<float> logits = head.logits(vector);
    answer.label = best_class(logits);
    answer.probabilities = probabilities(logits, 1);
    if (question.explain) answer.explanation = explain(head, logits, text, pieces, states, length);
    for (const Piece& piece : question.tokens ? pieces : pieces.first(0)) {
      const std::string_view spelled = trim(text.substr(piece.begin, piece.end - piece.begin));
      if (!spelled.empty()) answer.tokens.emplace_back(spelled);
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
  SentenceEncoder encoder_;
  AspectFinder aspects_;
  mutable std::once_flag made_finder_;
  mutable std::unique_ptr<analytic::RouteFinder> finder_;
};

}  // namespace

std::unique_ptr<Answerer> make_encoder_answerer(const Opening& opening) {
  return std::make_unique<EncoderAnswerer>(opening, opening.settings.get<DataOptions>(),
                                           backend_of(opening.settings));
}

}  // namespace kan
