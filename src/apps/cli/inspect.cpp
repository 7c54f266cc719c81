#include "api/inspect.hpp"
#include "apps/cli/inputs.hpp"
#include "model/starter.hpp"

namespace kan::cli {

int list_texts(const Job& job, const ModelArguments& arguments) {
  return alone(job, [&] {
    for_each_text(arguments.file, layer(default_settings(), arguments.settings).get<ReadOptions>(),
                  [](const std::string& text) { print(to_line(text)); });
  });
}

int inspect(const Job& job, const ModelArguments& arguments, bool unlabelled) {
  return alone(job, [&] {
    const auto options = layer(default_settings(), arguments.settings).get<ReadOptions>();
    api::Description found = api::describe(model_file(arguments.file), options, unlabelled);
    found.json["format"] = 1;
    print(arguments.json ? to_line(found.json) : found.text);
  });
}

}  // namespace kan::cli
