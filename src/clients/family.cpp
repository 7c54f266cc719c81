#include "clients/family.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "clients/heads.hpp"
#include "clients/stored_encoder.hpp"
#include "clients/update/update.hpp"
#include "model/options.hpp"

namespace kan {

namespace {

/// Vectors of two precisions differ a little, and must not meet in one task's sums.
void keep_precision(UpdateStart& start) {
  const std::string& task = start.request.task;
  const std::string& learned =
      start.model.latest_update(start.model.task_index(task, start.origin)).precision;
  const auto hardware = start.settings.get<HardwareOptions>();
  if (learned.empty() || learned == name_of(hardware.precision)) return;
  if (hardware.precision != Precision::automatic) {
    throw InputError(
        "{} was encoded in {}, so rows in {} cannot be added; leave out run.precision, or give all "
        "its rows with `relearn`",
        quote(task), printable(learned), name_of(hardware.precision));
  }
  start.settings.set("run.precision", learned, show(start.origin));
  if (learned == name_of(Precision::int8) && hardware.device == DeviceKind::automatic)
    start.settings.assign("run.device=cpu");
}

UpdateReport learn_statistics(UpdateStart start, Comm& world) {
  if (start.request.add) together(world, [&] { keep_precision(start); });
  EncodingTeam team = encoding_team(start.settings, world);
  if (world.leads() && !start.settings.get<DataOptions>().vectors.empty())
    log::warn("{} is an analytic model, so `data.vectors` is not used", show(start.origin));
  return learn_client(std::move(start), std::move(team));
}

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
  make_folder(absolute(output).parent_path());
  save_model_and_sums(output, std::move(model), Readers::usual);
  return held;
}

}  // namespace

const MethodEntry& analytic_entry() {
  static const Family family{.input_name = "encoder",
                             .input_setting = "data.encoder",
                             .reads_encoder = true,
                             .keeps_statistics = true,
                             .options = options_of<SplitOptions>(),
                             .open = make_encoder_answerer,
                             .learn = learn_statistics,
                             .write_export = export_heads,
                             .is_export = [](const StoredModel& model, const Path& /*file*/) {
                               return !model.holds_sums();
                             }};
  static const MethodEntry entry{analytic_method, &family, 0.02, options_of<EncoderOptions>()};
  return entry;
}

}  // namespace kan
