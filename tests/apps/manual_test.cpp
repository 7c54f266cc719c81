// What the manual and the configs repeat of the declarations. KAN_REWRITE_MANUAL=1 mends the
// manual.
#include <fmt/ranges.h>

#include <array>

#include "apps/cli/setting_flags.hpp"
#include "apps/server/options.hpp"
#include "catalogue/settings.hpp"
#include "papers/domains/options.hpp"
#include "papers/lcrf/extractor.hpp"
#include "papers/topics/options.hpp"
#include "support/scratch.hpp"

namespace kan {
namespace {

std::string values_of(const Option& option) {
  if (!option.choices.empty()) return fmt::format("{}", fmt::join(option.choices, ", "));
  const auto [least, most, fixed] = option.limits;
  const std::array kinds{"true, false", "whole, ", "", "text", "list", "path"};
  std::string kind = kinds.at(option.fallback.index());
  if (!kind.empty() && !kind.ends_with(' ')) return kind;
  return kind + (most == Limits().most ? fmt::format("from {:g}", least)
                                       : fmt::format("{:g} to {:g}", least, most));
}

std::string settings_table() {
  const Settings settings =
      default_settings(options_of<DomainOptions, DetectorOptions, DocOptions, topics::TopicOptions,
                                  aspects::AspectOptions, server::ServerOptions>());
  const SpelledSettings defaults = settings.spelled();
  std::string table =
      "| Key | Flag | Default | Values | Meaning |\n| --- | --- | --- | --- | --- |\n";
  for (const Option& option : settings.options()) {
    const auto* const spec = std::ranges::find(cli::setting_flags, option.key, &cli::FlagSpec::key);
    const auto* const path = std::get_if<Path>(&option.fallback);
    table += fmt::format("| `{}` | {} | `{}` | {} | {}{} |\n", option.key,
                         spec == cli::setting_flags.end() ? "" : fmt::format("`{}`", spec->flag),
                         path != nullptr ? '"' + path->string() + '"' : defaults.at(option.key),
                         values_of(option), option.help,
                         option.limits.fixed ? " (fixed once a model exists)" : "");
  }
  return table;
}

TEST(Manual, ListsEverySettingAsItIsDeclared) {
  const Path page = Path(KAN_SOURCE) / "docs/commands.md";
  const std::string manual = read_file(page);
  const std::string wanted = manual.substr(0, manual.find("| Key | Flag |")) + settings_table();
  if (std::getenv("KAN_REWRITE_MANUAL") != nullptr) write_file(page, wanted);
  EXPECT_EQ(read_file(page), wanted);
}

}  // namespace
}  // namespace kan
