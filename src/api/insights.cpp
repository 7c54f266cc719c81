#include "api/insights.hpp"
#include "base/log.hpp"
#include "comm/cores.hpp"
#include "insights/page.hpp"
#include "insights/sheets.hpp"
#include "insights/study.hpp"
#include "model/starter.hpp"
#include "tables/writer.hpp"

namespace kan::api {

namespace {

std::string kind_of(const Path& output) { return ascii_lower(output.extension().string()); }

/// Files that appear only when whole.
class Outputs {
 public:
  explicit Outputs(const InsightRequest& request) : request_(request) {
    for (const Path& output : request.outputs) {
      files_.push_back(open_output(output, request.input));
      if (kind_of(output) == ".xlsx") sheets_.try_emplace(files_.size() - 1, output, request.by);
    }
  }

  void require_room_for(std::int64_t reviews) const {
    if (sheets_.empty() || std::cmp_less(reviews, Workbook::most_rows)) return;
    throw InputError(
        "{} has {} reviews, which is more than a workbook holds; write .csv, or give `since`",
        show_input(request_.input), reviews);
  }

  void add(const insights::ReadReview& review, const insights::Entry& entry,
           const insights::Findings& findings) {
    for (auto& [place, sheets] : sheets_) sheets.add(review, entry, findings);
  }

  void write(const insights::Findings& findings) {
    const std::string title = request_.title.empty()
                                  ? "What customers say: " + show_input(request_.input.filename())
                                  : request_.title;
    for (std::size_t i = 0; i < files_.size(); ++i) {
      const std::string kind = kind_of(request_.outputs[i]);
      if (kind == ".xlsx") {
        sheets_.at(i).finish(findings, *files_[i]);
      } else if (kind == ".json") {
        files_[i]->write(to_line(as_json(findings)));
      } else {
        files_[i]->write(kind == ".csv" ? as_csv(findings) : as_page(findings, title, request_.by));
      }
      files_[i]->commit();
      log::info("wrote {}", show(request_.outputs[i]));
    }
  }

 private:
  const InsightRequest& request_;
  std::vector<std::unique_ptr<PendingFile>> files_;
  std::map<std::size_t, insights::Sheets> sheets_;
};

insights::DateOrder date_order_named(const std::string& name) {
  using insights::DateOrder;
  if (name.empty()) return DateOrder::automatic;
  if (name == "day-first") return DateOrder::day_first;
  if (name == "month-first") return DateOrder::month_first;
  throw InputError("`date_order` is {}; give day-first or month-first", quote(name));
}

/// Only a whole date will do, since "2025-03" could end on its first day or on its last.
std::optional<Day> day_named(const std::string& text, const std::string& option) {
  if (text.empty()) return std::nullopt;
  const std::optional<Day> day = read_date(text).day_first;
  if (!day || !text.starts_with(insights::iso_date(*day)))
    throw InputError("{} is {}; write a day as 2025-12-31", option, quote(text));
  return day;
}

insights::Brief brief_of(const InsightRequest& request) {
  constexpr std::array kinds{"", ".html", ".htm", ".json", ".csv", ".xlsx"};
  for (const Path& output : request.outputs) {
    if (std::ranges::count(kinds, kind_of(output)) == 0)
      throw InputError(
          "{}: insights writes .html, .xlsx, .json and .csv; give `output` one of those",
          show(output));
    if (!request.themes.empty() && weakly_canonical(output) == weakly_canonical(request.themes))
      throw InputError("{} is the list of themes; give `output` another name", show(output));
  }
  constexpr std::array periods{"", "week", "month", "quarter", "year"};
  if (std::ranges::count(periods, request.compare) == 0)
    throw InputError("`compare` is {}; give week, month, quarter or year", quote(request.compare));
  return {.order = date_order_named(request.date_order),
          .window = {day_named(request.since, worded("`since`")),
                     day_named(request.until, worded("`until`")), request.compare},
          .keep = request.keep};
}

}  // namespace

insights::Findings find_insights(const InsightRequest& request, const Overrides& overrides,
                                 Comm& world) {
  world.set_deadline(no_deadline);
  const int share = default_threads(world);
  insights::Brief brief;
  ReadOptions reading;
  std::unique_ptr<Outputs> outputs;
  std::unique_ptr<const insights::Reader> reader;
  together(world, [&] {
    brief = brief_of(request);
    if (world.leads() && !request.themes.empty())
      brief.themes = insights::read_theme_list(request.themes);
    const Path path = model_file(request.model);
    StoredModel model = load_model(path);
    if (!family_of(model.identity.id.method).reads_encoder)
      refuse_without_statistics(model.identity, path, "finding themes and aspects");
    const Settings settings = settings_of(model, path, [&](Settings base) {
      base.assign("run.device=cpu");
      if (world.size() > 1) base.assign(fmt::format("run.threads={}", share));
      return overrides(std::move(base));
    });
    reading = settings.get<ReadOptions>();
    if (!reading.aspect_column.empty())
      throw InputError(
          "insights finds the aspects itself; leave out `data.aspect_column`, and name your own in "
          "`data.aspect_list`");
    reader = std::make_unique<insights::Reader>(std::move(model), path, settings, request.task,
                                                !request.keep.empty());
    if (!world.leads()) return;
    outputs = std::make_unique<Outputs>(request);
    const insights::Judges& judges = reader->judges();
    if (judges.topics && brief.themes.empty())
      log::info("the themes are those of the task {}", quote(judges.task));
  });
  reading.finds_date = reading.finds_stars = true;
  reading.date_column = request.date_column;
  reading.group_column = request.by;
  brief.on_size = [&](std::int64_t reviews) { outputs->require_room_for(reviews); };
  brief.on_review = [&](const auto&... parts) { outputs->add(parts...); };
  insights::Source source(request.input, reading, request.records ? &*request.records : nullptr);

  insights::Findings findings = insights::study(source, brief, *reader, world);
  together(world, [&] {
    if (!world.leads()) return;
    if (!request.by.empty() && findings.groups.empty())
      findings.notice(worded("the column of `by` is blank, so nothing is compared"), "");
    for (const std::string& warning : findings.warnings) log::warn("{}", warning);
    outputs->write(findings);
  });
  return findings;
}

}  // namespace kan::api
