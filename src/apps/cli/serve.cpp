#include "apps/cli/inputs.hpp"
#include "apps/server/server.hpp"
#include "base/json.hpp"
#include "model/starter.hpp"

namespace kan::cli {

int serve(const Job& job, const ModelArguments& model) {
  return alone(job, [&] {
    const Settings settings =
        layer(default_settings(options_of<server::ServerOptions>()), model.settings);
    // The server's workers each take a batch, on the CPU.
    SettingArguments for_model = model.settings;
    for_model.flags.insert(for_model.flags.end(), {{"serve", "run.threads", "1"},
                                                   {"serve", "run.device", "cpu"},
                                                   {"serve", "run.gru", "fused"},
                                                   {"serve", "run.encoder", "fused"}});
    const auto open = [&] {
      return api::open(model.file, overrides_from(for_model), options_of<server::ServerOptions>());
    };
    server::serve({model_file(model.file), open, settings.get<HardwareOptions>().threads_alone()},
                  settings.get<server::ServerOptions>(),
                  [](const std::string& url) { print(fmt::format("{{\"url\": \"{}\"}}\n", url)); });
  });
}

}  // namespace kan::cli
