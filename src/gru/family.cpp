#include "gru/family.hpp"
#include <algorithm>
#include "base/text.hpp"
#include "gru/best/options.hpp"
#include "gru/ewc/options.hpp"
#include "gru/hat/options.hpp"
#include "gru/kan/options.hpp"
#include "gru/lsc/options.hpp"
#include "gru/owm/options.hpp"
#include "gru/srk/options.hpp"
#include "gru/vectors/stored_vectors.hpp"
#include "model/learning/start.hpp"

namespace kan {

namespace {

std::string export_with_vectors(StoredModel model, const Path& origin, const std::string& vectors,
                                const std::string& task, const Path& output) {
  const ModelVectors found = vectors_of(model, origin, vectors);
  if (!task.empty()) model.keep_tasks({model.task_index(task, origin)});
  // A path may name another client.
  model.identity.vectors_place.clear();
  std::string held = count_of(model.identity.tasks.size(), "task") + " and the word vectors";
  // A method that answers from counts of the reviews' words must export those too.
  const bool holds_counts = find_gru_method(model.identity.id.method)->reads_words;
  make_folder(absolute(output).parent_path());
  save_model_and_vectors(output, std::move(model), *found.vectors,
                         holds_counts ? Readers::owner : Readers::usual);
  return held;
}

bool is_export_with_vectors(const StoredModel& model, const Path& file) {
  return open_stored_vectors(file, model_format) && model.lineage.updates.back().parent.empty();
}

}  // namespace

const std::vector<GruMethod>& gru_methods() {
  static const Family family{
      .input_name = "word vectors",
      .input_setting = "data.vectors",
      .reads_encoder = false,
      .keeps_statistics = false,
      .options = options_of<TrainingOptions, TextOptions>(),
      .open = make_word_answerer,
      .learn = [](UpdateStart start,
                  Comm& world) { return update_by_training(std::move(start), world); },
      .write_export = export_with_vectors,
      .is_export = is_export_with_vectors};
  static const std::vector<GruMethod> methods{
      {{"kan", &family, 2.3, options_of<KanOptions>()}},
      {{"ncl", &family, 1}},
      {{"one", &family, 1}},
      {{"ewc", &family, 1.1, options_of<EwcOptions>()}},
      {{"hat", &family, 1.1, options_of<HatOptions>()}, make_hat_classifier},
      {{"owm", &family, 1.3, options_of<OwmOptions>()}},
      {{"srk", &family, 4.6, options_of<SrkOptions>()}, make_srk_classifier},
      {{"lsc", &family, 0.02, options_of<LscOptions>()}, make_lsc_classifier, /*reads_words=*/true},
      {{.name = "joint", .family = &family, .cost = 1, .continual = false}},
      {{"kan-random", &family, 0.85, options_of<KanOptions>()}},
      {{"best", &family, 1, options_of<BestOptions>(), /*continual=*/true, best_recipe()},
       make_best_classifier,
       /*reads_words=*/true}};
  return methods;
}

const GruMethod* find_gru_method(const std::string& name) {
  const auto found =
      std::ranges::find(gru_methods(), name, [](const GruMethod& one) { return one.entry.name; });
  return found == gru_methods().end() ? nullptr : &*found;
}

TextOptions text_options(const std::string& method, const Settings& settings) {
  auto options = settings.get<TextOptions>();
  options.keep_words = find_gru_method(method)->reads_words;
  return options;
}

}  // namespace kan
