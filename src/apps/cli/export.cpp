#include "model/export.hpp"

#include "apps/cli/inputs.hpp"
#include "core/text.hpp"
#include "encoders/pretrained/pretrained.hpp"
#include "methods/analytic/heads.hpp"
#include "model/starter.hpp"
#include "model/vectors.hpp"

namespace kan::cli {
namespace {

std::string export_heads(StoredModel model, const Path& origin, const std::string& encoder,
                         const std::string& task, const Path& output) {
  if (!encoder.empty()) {
    const auto moved = encoder_of(model.identity, origin, encoder);
    model.identity.vectors_place = moved->place();
    model.identity.encoder_commit = moved->commit();
  }
  analytic::strip_for_export(model, origin, task);
  std::string held =
      fmt::format("{} for the encoder {}", count_of(model.identity.tasks.size(), "head"),
                  printable(model.identity.vectors_place));
  write_export(std::move(model), origin, nullptr, output);
  return held;
}

}  // namespace

int export_command(const Job& job, const ModelArguments& arguments, const Path& output) {
  return alone(job, [&] {
    const Path origin = model_file(arguments.file);
    StoredModel model = load_model(origin);
    const auto data =
        settings_of(model, origin, overrides_from(arguments.settings)).get<DataOptions>();
    const std::string held =
        model.identity.is_analytic()
            ? export_heads(std::move(model), origin, data.encoder, arguments.task, output)
            : count_of(export_model(std::move(model), origin, data.vectors, arguments.task, output),
                       "task") +
                  " and the word vectors";
    print(fmt::format("{}: {}, {:.1f} MB\n", show(output), held,
                      static_cast<double>(file_size(output)) / 1e6));
  });
}

}  // namespace kan::cli
