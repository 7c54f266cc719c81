#include "apps/cli/inputs.hpp"

#include <dlfcn.h>

#include "apps/cli/config_text.hpp"
#include "apps/cli/training_stack.hpp"
#include "core/log.hpp"
#include "data/record_reader.hpp"
#include "model/starter.hpp"

namespace kan::cli {
namespace {

bool needs_torch(const HardwareOptions& hardware, KernelKind kernel) {
  if (kernel == KernelKind::reference || hardware.device == DeviceKind::cuda) return true;
  if (hardware.device == DeviceKind::cpu) return false;
  if (KAN_HAS_CUDA && dlopen("libcuda.so.1", RTLD_LAZY) != nullptr) return true;
  log::info("not using a GPU: {}",
            KAN_HAS_CUDA ? "there is no NVIDIA driver" : "this build has no CUDA");
  return false;
}

}  // namespace

Settings layer(Settings base, const SettingArguments& arguments) {
  for (const std::string& config : arguments.configs) base.load_toml(config_text(config), config);
  for (const std::string& assignment : arguments.assignments) base.assign(assignment);
  for (const auto& [flag, key, value] : arguments.flags) {
    // An unset shell variable must not turn real training into the demonstration.
    if (value.empty()) throw InputError("{} is empty; give it a value or leave it out", flag);
    base.set(key, value, flag);
  }
  return base;
}

Settings agreed_settings(const Job& job, Settings base, const SettingArguments& arguments) {
  together(job.world(), [&] {
    job.require_connected();
    base = layer(base, arguments);
  });
  return base;
}

Overrides overrides_from(const SettingArguments& arguments) {
  return [&arguments](Settings base) { return layer(std::move(base), arguments); };
}

Overrides answering_overrides(const SettingArguments& arguments) {
  return [&arguments](Settings base) {
    base.assign("run.device=cpu");
    return layer(std::move(base), arguments);
  };
}

EncodingTeam encoding_team(const Settings& settings, Comm& world) {
  const auto hardware = settings.get<HardwareOptions>();
  // Several ranks are in the trainer already, and must all choose alike.
  if (world.size() > 1 || needs_torch(hardware, hardware.encoder))
    return make_torch_team(settings, world);
  return make_cpu_team(hardware, world);
}

std::shared_ptr<const Pretrained> pretrained_of(const Settings& settings) {
  return std::make_shared<Pretrained>(settings.get<DataOptions>().encoder,
                                      settings.get<EncoderOptions>());
}

OpenModel::OpenModel(const Path& name, const SettingArguments& arguments, const Options& more) {
  const Path path = model_file(name);
  StoredModel model = load_model(path);
  settings = settings_of(model, path, [&](Settings base) {
    base.declare(more);
    return answering_overrides(arguments)(std::move(base));
  });
  const auto hardware = settings.get<HardwareOptions>();
  const std::string method = model.identity.id.method;
  Backend backend;
  const auto data = settings.get<DataOptions>();
  if (!data.encoder.empty()) require_analytic(model.identity, path, worded("`data.encoder`"));
  if (model.identity.is_analytic()) {
    if (needs_torch(hardware, hardware.encoder))
      backend.transformer = make_torch_team(settings, *make_local_comm()).backend.make;
  } else if (needs_torch(hardware, hardware.gru)) {
    require_training_stack();
    backend.classifier = [&](const State& learner, int width) {
      return make_torch_method(method, settings, learner, width);
    };
  }
  // A method's own options say what its weights mean, so a newer config must not change them.
  const SpelledSettings own =
      recorded_settings(model.identity, path).spelled(find_method(method).options);
  const SpelledSettings asked = settings.spelled();
  for (const auto& [key, value] : own) {
    if (asked.at(key) != value)
      log::warn("{} answers with {} = {}; only learn can change that", show(path), key, value);
  }
  settings.load(own, path);
  predictor =
      std::make_unique<Predictor>(std::move(model), path, data.vectors, hardware, backend,
                                  data.encoder, AspectFiles{data.aspect_heads, data.aspect_list});
}

void choose_aspect_column(const TaskRecord& task, const Path& input, ReadOptions& reading) {
  if (!task.of_aspects || !reading.aspect_column.empty()) return;
  ReadOptions with_aspects = reading;
  with_aspects.aspect_column = "aspect";
  try {
    // A pipe cannot be read twice.
    const auto first = is_regular_file(input)
                           ? RecordReader(input, with_aspects, Purpose::prediction).next()
                           : std::nullopt;
    if (first && first->fault.empty()) reading = with_aspects;
  } catch (const InputError& error) {
    log::detail("{}", error.what());
  }
  if (!reading.aspect_column.empty()) return;
  log::warn("{} learned from aspects; without --aspect-column it judges whole reviews",
            quote(task.name));
}

DomainModel open_domains(const Path& path, const SettingArguments& arguments) {
  return DomainModel(
      path, answering_overrides(arguments), [](const Settings& settings, const State& model) {
        const auto hardware = settings.get<HardwareOptions>();
        return needs_torch(hardware, hardware.gru) ? make_torch_doc(settings, model) : nullptr;
      });
}

}  // namespace kan::cli
