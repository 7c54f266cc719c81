#include "apps/cli/inputs.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "clients/ready/make.hpp"

namespace kan::cli {

int make_starter(const Job& job, const ModelArguments& model, const StarterArguments& own) {
  return alone(job, [&] {
    const Settings settings = layer(default_settings(), model.settings);
    const auto world = make_local_comm();
    ReadyRequest request{model.file, own.pool};
    for (const std::string& given : own.weights) {
      const std::size_t mark = given.rfind('=');
      request.weights[given.substr(0, mark)] =
          parse_number<double>(given.substr(mark + 1)).value_or(0);
    }
    std::vector<Names> rows{{"domain", "rows", "accuracy when left out"}};
    for (const auto& [name, count, accuracy] :
         make_ready_model(request, settings, encoding_team(settings, *world)))
      rows.push_back({name, std::to_string(count), fmt::format("{:.3f}", accuracy)});
    print(format_table(rows));
  });
}

}  // namespace kan::cli
