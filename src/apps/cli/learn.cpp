#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "api/reports.hpp"
#include "apps/cli/commands.hpp"
#include "apps/cli/inputs.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace kan::cli {
namespace {

UpdateRequest to_request(const ModelArguments& model, const LearnArguments& learn) {
  UpdateRequest request{model.file, model.task, learn.train, learn.dev, learn.test, learn.relearn};
  request.max_drop = learn.max_drop;
  request.from = learn.from;
  request.add = learn.add;
  request.is_private = learn.is_private;
  request.balanced = learn.balanced;
  request.positive = learn.positive;
  request.tags = learn.tags;
  for (const std::string& check : learn.checks) {
    // Either side may hold an equals sign, so the file decides.
    std::size_t equals = check.find('=');
    while (equals != check.rfind('=') && !exists(Path(check.substr(equals + 1)))) {
      equals = check.find('=', equals + 1);
    }
    if (equals == 0 || equals == std::string::npos) {
      throw InputError("--check {}: write TASK=FILE, as in Books=books_test.csv", quote(check));
    }
    request.checks.emplace_back(check.substr(0, equals), check.substr(equals + 1));
  }
  return request;
}

std::string some_of(Names names) {
  constexpr std::size_t most_named = 8;
  if (names.size() > most_named) {
    names[most_named] = fmt::format("and {} more", names.size() - most_named);
    names.resize(most_named + 1);
  }
  return printable(fmt::to_string(fmt::join(names, ", ")));
}

std::string as_text(const Measurement& measured, double majority) {
  constexpr int enough_rows = 30;
  if (!measured.alone && measured.reviews < enough_rows) {
    return fmt::format("scored {:.2f} on {} before learning them, which is too few to judge by",
                       measured.accuracy, count_of(measured.reviews, "new review"));
  }
  const char* const only = measured.reviews < enough_rows ? "only " : "";
  return fmt::format(
      "expect an accuracy of about {:.2f}, measured {}; the majority answer scores {:.2f}",
      measured.accuracy,
      measured.alone
          ? fmt::format("on {}{} left out in turn", only, count_of(measured.reviews, "review"))
          : fmt::format("on {} before learning them", count_of(measured.reviews, "new review")),
      majority);
}

std::string as_text(const TaskUpdate& update, const ClientSummary& summary) {
  Names lines;
  if (const auto& changes = summary.changes) {
    lines.push_back(fmt::format("{}, {} corrected and {} known already, for {:.0f} in all",
                                count_of(changes->added, "new review"), changes->corrected,
                                changes->known, summary.rows));
  }
  const auto& measured = update.measured;
  if (measured) lines.push_back(as_text(*measured, summary.majority));
  Names sources;
  for (const auto& [name, weight] : summary.drew_on) sources.push_back(name);
  lines.push_back("drew on " + (sources.empty() ? "no other task" : some_of(sources)));
  if (!sources.empty() && measured && measured->alone) {
    lines.back() += fmt::format(", for a gain of {:+.3f} over {:.3f} alone",
                                measured->accuracy - *measured->alone, *measured->alone);
  }
  if (!summary.solved_again.empty())
    lines.push_back("solved again the tasks that had drawn on it: " +
                    some_of(summary.solved_again));
  std::string text;
  for (const std::string& line : lines) text += fmt::format("{}: {}\n", update.task, line);
  return text;
}

std::string as_text(const UpdateReport& report) {
  const TaskUpdate& update = report.update;
  std::string text = report.summary ? as_text(update, *report.summary) : "";
  if (report.of_tags)
    text += fmt::format(
        "{}: an answer counts as right only if all its tags are; kan_dist eval scores each\n",
        update.task);
  if (update.dev_rows > 0) {
    text += fmt::format("{}: dev accuracy {:.4f} on {}; the majority answer scores {:.4f}\n",
                        update.task, update.dev_accuracy, count_of(update.dev_rows, "review"),
                        update.dev_majority);
  }
  if (report.test_accuracy) {
    text += fmt::format("{}: test accuracy {:.4f}\n", update.task, *report.test_accuracy);
  }
  if (report.checks.empty()) return text;
  std::vector<Names> rows{{"earlier task", "reviews", "before", "after", "change"}};
  for (const auto& [task, examples, before, after, too_low] : report.checks) {
    rows.push_back({task, std::to_string(examples), fmt::format("{:.4f}", before),
                    fmt::format("{:.4f}", after), fmt::format("{:+.4f}", after - before),
                    too_low ? "too far" : ""});
  }
  return text + "\n" + format_table(rows);
}

void announce(const UpdateRequest& request, const UpdateReport& report, bool json) {
  print(json ? to_line(as_json(report)) : as_text(report));
  if (report.summary) {
    for (const std::string& warning : report.summary->warnings)
      log::warn("{}: {}", request.task, warning);
  } else if (report.update.dev_rows > 0 &&
             report.update.dev_accuracy <= report.update.dev_majority) {
    log::warn(
        "the model does no better than the majority answer; check the labels with kan_dist "
        "inspect, or add reviews");
  }
  if (!report.saved) {
    const RegressionCheck& first =
        *std::ranges::find(report.checks, true, &RegressionCheck::too_low);
    throw Error(
        "{} would fall from {:.4f} to {:.4f}, so {} is unchanged. To accept that, run the "
        "same command with a --max-drop of {:.4f} or more; it will not train again",
        quote(first.task), first.before, first.after, show(request.model),
        std::ceil(1e4 * (first.before - first.after)) / 1e4);
  }
  const Path model = is_symlink(request.model) ? canonical(request.model) : request.model;
  std::string before = "; the version before is in " + show(previous_version_of(model));
  if (report.previous == Previous::removed) before = "; no earlier version is kept";
  if (report.previous == Previous::untouched) before = ", and is unchanged";
  log::info("{} holds {}{}", show(model), count_of(report.tasks.size(), "task"),
            report.update.parent.empty() ? "" : before);
}

}  // namespace

int learn(const Job& job, const ModelArguments& model, const LearnArguments& learn) {
  UpdateRequest request;
  job.world().set_deadline(loading_seconds);
  together(job.world(), [&] {
    job.require_connected();
    request = to_request(model, learn);
  });
  const UpdateReport report = api::learn(request, overrides_from(model.settings), job.world());
  return alone(job, [&] { announce(request, report, model.json); });
}

}  // namespace kan::cli
