#include "apps/cli/inputs.hpp"
#include "apps/server/server.hpp"
#include "base/json.hpp"
#include "base/log.hpp"
#include "encoder/encoding_team.hpp"
#include "model/starter.hpp"

namespace kan::cli {
namespace {

bool has_encoder(const Path& model) {
  return family_of(load_model(model).identity.id.method).reads_encoder;
}

}  // namespace

int serve(const Job& job, const ModelArguments& model) {
  return alone(job, [&] {
    Settings defaults = default_settings(options_of<server::ServerOptions>());
    defaults.assign("run.device=cpu");
    const Settings settings = layer(defaults, model.settings);
    const auto hardware = settings.get<HardwareOptions>();
    const Path file = model_file(model.file);
    const bool wants_gpu = needs_torch(hardware, KernelKind::fused);
    // Any model that replaces this one may need the trainer, which can take over only at the start.
    if (wants_gpu) make_torch_team.require();
    const auto open = [&] {
      // The server's workers each take a batch.
      SettingArguments for_model = model.settings;
      const auto force = [&](const char* key, const char* value) {
        for_model.flags.push_back({"serve", key, value});
      };
      force("run.threads", "1");
      if (!wants_gpu || !has_encoder(file)) {
        if (wants_gpu) log::info("not using a GPU: only a model with an encoder is served on one");
        force("run.device", "cpu");
        force("run.gru", "fused");
        force("run.encoder", "fused");
      }
      return api::open(model.file, overrides_from(for_model), options_of<server::ServerOptions>());
    };
    const int cores = hardware.threads_alone();
    const bool feeds_gpu = wants_gpu && has_encoder(file);
    server::serve({file, open, feeds_gpu ? hardware.threads_to_feed_a_gpu(cores) : cores},
                  settings.get<server::ServerOptions>(),
                  [](const std::string& url) { print(fmt::format("{{\"url\": \"{}\"}}\n", url)); });
  });
}

}  // namespace kan::cli
