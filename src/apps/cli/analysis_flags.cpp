#include "apps/cli/flags.hpp"

namespace kan::cli {
namespace {

Command add_domains_train(CLI::App& app, Arguments& given) {
  CLI::App& command = *app.add_subcommand("train", "Learn to tell a folder's domains apart");
  add_text(command, "MODEL", given.model.file, "FILE.h5", "The domain model to write")->required();
  add_settings(command, given.model.settings,
               reads_folder | chooses_system | learns_domains | computes | reads_reviews);
  command.footer(R"(Labels are not needed, and test files are not read. Examples:
  kan_dist domains train domains.h5 --data reviews
  mpirun -np 4 kan_dist domains train domains.h5 --data reviews --system doc --vectors glove.h5)");
  return [](auto& job, auto& all) { return domains_train(job, all.model); };
}

Command add_domains_add(CLI::App& app, Arguments& given) {
  CLI::App& command =
      *app.add_subcommand("add", "Add a domain, training only the similar ones again");
  add_text(command, "MODEL", given.model.file, "FILE.h5", "A cbs, counts or cumulative model")
      ->required();
  add_text(command, "--name,--task", given.model.task, "NAME", "The new domain")->required();
  add_text(command, "--train", given.input, "FILE", "Its reviews, if they are not in the folder");
  add_settings(command, given.model.settings, adds_domain | reads_reviews);
  command.footer(R"(All systems but counts need the old domains' reviews again. Example:
  kan_dist domains add domains.h5 --name Wine --train wine.csv --data reviews)");
  return [](auto& job, auto& all) { return domains_add(job, all.model, all.input); };
}

Command add_domains_predict(CLI::App& app, Arguments& given) {
  CLI::App& command = *app.add_subcommand("predict", "Name each review's domain, or say unknown");
  add_text(command, "MODEL", given.model.file, "FILE.h5", "The domain model")->required();
  add_answer_flags(command, given.predict);
  add_settings(command, given.model.settings, computes | reads_reviews);
  command.footer("Example:\n  kan_dist domains predict domains.h5 mixed.csv");
  return [](auto& job, auto& all) { return domains_predict(job, all.model, all.predict); };
}

Command add_domains_benchmark(CLI::App& app, Arguments& given) {
  CLI::App& command =
      *app.add_subcommand("benchmark", "Compare the systems on domains partly unseen");
  add_settings(command, given.model.settings,
               reads_folder | learns_domains | forms_groups | computes | reads_reviews);
  command.add_option("--seen", given.open.seen, "Shares of the domains to train on")
      ->delimiter(',')
      ->check(CLI::Range(0.01, 1.0))
      ->capture_default_str();
  command.add_option("--repeats", given.open.repeats, "Random choices of them")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  add_text(command, "--out", given.open.out, "DIR", "Keep finished trials there, to resume");
  command.add_flag("--json", given.model.json, "Print JSON");
  command.footer(R"(Example:
  mpirun -np 8 kan_dist domains benchmark --data amazon24 --vectors glove.h5 --out runs/domains)");
  return [](auto& job, auto& all) { return domains_benchmark(job, all.model, all.open); };
}

Command add_topics(CLI::App& app, Arguments& given) {
  CLI::App& command =
      *app.add_subcommand("topics", "Find each domain's topics, helped by the others'");
  add_settings(command, given.model.settings, reads_folder | reads_reviews);
  add_text(command, "--target", given.model.task, "NAME",
           "Only this domain; the others are its past");
  add_text(command, "--knowledge", given.model.file, "FILE.h5",
           "Past topics, which this run adds to");
  add_text(command, "--out", given.topics_out, "DIR", "Keeps finished parts, to resume")
      ->capture_default_str();
  command.add_flag("--json", given.model.json, "Print JSON");
  command.footer(R"(Examples:
  mpirun -np 8 kan_dist topics --data reviews --knowledge topics.h5
  kan_dist topics --data wine.csv --knowledge topics.h5)");
  return [](auto& job, auto& all) { return find_topics(job, all.model, all.topics_out); };
}

Command add_insights(CLI::App& app, Arguments& given) {
  CLI::App& command =
      *app.add_subcommand("insights", "Report on a file's reviews: themes, causes and trends");
  InsightArguments& own = given.insights;
  add_text(command, "FILE", own.input, "FILE", "Reviews; they need no labels")->required();
  command
      .add_option("-o,--output", own.outputs,
                  "A page, or figures if it ends in .xlsx, .json or .csv; may repeat")
      ->type_name("PAGE.html")
      ->allow_extra_args(false)
      ->check(
          [](const std::string& name) { return name.empty() ? "it is empty; name a file" : ""; });
  add_text(command, "--by", own.by, "COLUMN", "Compare its values, such as products or branches");
  add_text(command, "--themes", own.themes, "FILE",
           "Your own themes, a name or NAME: DESCRIPTION on each line");
  add_text(command, "--title", own.title, "TEXT", "The page's heading");
  add_text(command, "--since", own.since, "DAY",
           "Only the reviews from this day on, as 2025-01-31");
  add_text(command, "--until", own.until, "DAY", "Only those up to and on this day");
  add_text(command, "--compare", own.compare, "PERIOD",
           "The last week, month, quarter or year against the one before");
  add_text(command, "--keep", own.keep, "DIR",
           "Keep the reviews' vectors there, for a quick second look");
  add_text(command, "--date-column", own.date_column, "NAME", "If it is not found unasked");
  add_text(command, "--date-order", own.date_order, "ORDER", "If the dates do not show it")
      ->check(CLI::IsMember({"day-first", "month-first"}));
  add_text(command, "--model", given.model.file, "FILE.h5",
           "An analytic model; else the ready one");
  add_text(command, "--task", given.model.task, "NAME",
           "Its task of sentiment, aspects, topics or tags");
  add_settings(command, given.model.settings, encodes | computes | finds_aspects | reads_reviews);
  command.add_flag("--json", given.model.json, "Print JSON");
  command.add_flag("--csv", own.csv, "Print CSV")->excludes("--json");
  command.footer(R"(Examples:
  kan_dist insights reviews.csv -o report.html
  kan_dist insights reviews.csv --themes themes.txt --compare quarter --keep vectors -o report.xlsx
  mpirun -np 8 kan_dist insights reviews.parquet --by branch -o report.html -o figures.csv)");
  return [](auto& job, auto& all) { return report_insights(job, all.model, all.insights); };
}

Command add_aspects_learn(CLI::App& app, Arguments& given) {
  CLI::App& command =
      *app.add_subcommand("learn", "Make the heads with which an encoder finds and judges aspects");
  add_text(command, "HEADS", given.model.file, "FILE.h5", "The file to write")->required();
  add_settings(command, given.model.settings, reads_folder | encodes | computes | reads_reviews);
  command.footer(R"(Each product's rows have a text, an aspect and its sentiment. Example:
  kan_dist aspects learn heads.h5 --data products --encoder intfloat/e5-small-v2)");
  return [](auto& job, auto& all) { return aspects_learn(job, all.model); };
}

Command add_aspects_train(CLI::App& app, Arguments& given) {
  CLI::App& command = *app.add_subcommand("train", "Train the CRF on labelled CoNLL-U");
  add_text(command, "MODEL", given.model.file, "FILE.h5", "The aspect model to write")->required();
  add_settings(command, given.model.settings, reads_folder);
  command.footer("Example:\n  kan_dist aspects train aspects.h5 --data products");
  return [](auto& job, auto& all) { return aspects_train(job, all.model); };
}

Command add_aspects_extract(CLI::App& app, Arguments& given) {
  CLI::App& command =
      *app.add_subcommand("extract", "List a file's aspects, and how they are liked");
  AspectArguments& own = given.aspects;
  add_text(command, "MODEL", given.model.file, "FILE.h5", "The aspect model")->required();
  add_text(command, "FILE", own.input, "FILE", "CoNLL-U, from launch/parse.sh")->required();
  add_text(command, "--store", own.store, "FILE.h5",
           "Past domains' aspects, which this run adds to");
  add_text(command, "--name", own.name, "NAME", "This domain's name there; else the file's");
  CLI::Option* sentiment =
      add_text(command, "--sentiment", own.sentiment, "FILE.h5", "A model to judge each sentence");
  add_text(command, "--task", given.model.task, "NAME", "Which of its tasks")->needs(sentiment);
  add_text(command, "--positive", own.positive, "LABEL", "Its positive class, if that is not plain")
      ->needs(sentiment);
  command
      .add_option("--least-count", own.least_count, "Sentences that put an aspect in the summary")
      ->capture_default_str();
  add_settings(command, given.model.settings, opens_model);
  command.add_flag("--json", given.model.json, "Print JSON, with each sentence's aspects");
  command.footer(R"(Example:
  kan_dist aspects extract aspects.h5 toys.conllu --store store.h5 --sentiment shop.h5 --task Toys)");
  return [](auto& job, auto& all) { return aspects_extract(job, all.model, all.aspects); };
}

Command add_aspects_benchmark(CLI::App& app, Arguments& given) {
  CLI::App& command = *app.add_subcommand(
      "benchmark", "Score the CRFs, and an encoder's heads, on held-out products");
  add_settings(command, given.model.settings, reads_folder | encodes | computes);
  add_text(command, "--past", given.input, "DIR", "More past domains, as unlabelled CoNLL-U");
  command.add_flag("--json", given.model.json, "Print JSON");
  command.footer(
      "Example:\n  mpirun -np 4 kan_dist aspects benchmark --data products --past parsed");
  return [](auto& job, auto& all) { return aspects_benchmark(job, all.model, all.input); };
}

}  // namespace

void add_analysis_commands(CLI::App& app, Arguments& given, Commands& commands) {
  add_all(app, {add_insights, add_topics}, given, commands);
  CLI::App& domains =
      *app.add_subcommand("domains", "Recognise a review's domain, or that it is new");
  add_all(domains, {add_domains_train, add_domains_add, add_domains_predict, add_domains_benchmark},
          given, commands);
  domains.footer("Example:\n  kan_dist domains train domains.h5 --data reviews");
  CLI::App& aspects = *app.add_subcommand(
      "aspects", "Extract aspects with L-CRF, or train an encoder's aspect heads");
  add_all(aspects,
          {add_aspects_learn, add_aspects_train, add_aspects_extract, add_aspects_benchmark}, given,
          commands);
  aspects.footer("Example:\n  kan_dist aspects train aspects.h5 --data products");
}

}  // namespace kan::cli
