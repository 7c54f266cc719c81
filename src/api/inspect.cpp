#include "api/inspect.hpp"

#include <fmt/ranges.h>

#include "base/text.hpp"
#include "experiment/run_folder.hpp"
#include "experiment/status.hpp"
#include "papers/domains/domain_model.hpp"
#include "papers/lcrf/files.hpp"
#include "papers/topics/knowledge.hpp"
#include "tables/task_source.hpp"

namespace kan::api {
namespace {

Description describe_past(const Path& path, const std::string& kind, const auto& by_domain) {
  Names names;
  for (const auto& domain : by_domain) names.push_back(domain.first);
  return {{{"kind", kind}, {"domains", names}},
          printable(fmt::format("{}: the {} of the domains {}", path.string(), kind,
                                fmt::join(names, ", "))) +
              "\n"};
}

Description describe_stored_file(const Path& path) {
  const std::string kind = kind_of_file(path);
  if (kind == "vectors") {
    const auto vectors = open_vector_file(path);
    return {{{"kind", kind},
             {"words", vectors->size()},
             {"width", vectors->width()},
             {"fingerprint", vectors->fingerprint()}},
            fmt::format("{}: {} of width {}, fingerprint {}\n", show(path),
                        count_of(vectors->size(), "vector"), vectors->width(),
                        printable(vectors->fingerprint()))};
  }
  if (kind == domains_format.kind) {
    const DomainModel model(path);
    const RunIdentity& about = model.identity();
    return {{{"kind", kind},
             {"system", about.id.method},
             {"domains", model.names()},
             {"settings", about.settings}},
            printable(fmt::format("{}: a {} model of the domains {}", path.string(),
                                  about.id.method, fmt::join(model.names(), ", "))) +
                "\n"};
  }
  if (kind == topics::knowledge_format.kind)
    return describe_past(path, kind, topics::load_knowledge(path));
  if (kind == aspects::store_format.kind)
    return describe_past(path, kind, aspects::load_store(path));
  if (kind == aspects::extractor_format.kind) {
    const std::size_t known = aspects::load_extractor(path).extract({}).reliable.size();
    return {{{"kind", kind}, {"aspects", known}},
            fmt::format("{}: a CRF trained on {}\n", show(path), count_of(known, "aspect"))};
  }
  if (kind != checkpoint_format.kind) return describe_model(path);
  const RunIdentity identity = read_checkpoint(path).result.identity;
  return {{{"kind", kind}, {"method", identity.id.method}, {"sequence", identity.id.sequence}},
          fmt::format("{}: a sound checkpoint of run {}; the command that wrote it will resume\n",
                      show(path), printable(identity.id.name()))};
}

Description describe_experiment(const Path& out) {
  const Progress progress = read_progress(out);
  Description found{
      {{"kind", "experiment"}},
      fmt::format("{}: {}\n{}", show(out), progress.headline(), progress.table(false))};
  found.json.update(Json::parse(progress.json()));
  return found;
}

Description describe_tasks(const Path& folder, const ReadOptions& options) {
  Description all{{{"kind", "tasks"}}, ""};
  for (const auto& [name, read] : find_tasks(folder, options)) {
    TaskText text = read();
    Json& task = all.json["tasks"].emplace_back(Json{{"name", name}});
    const auto add = [&](const char* split, ReviewFile& file) {
      const Description one = describe_reviews(std::move(file));
      task[split] = one.json;
      all.text += (all.text.empty() ? "" : "\n") + one.text;
    };
    add(text.test ? "train" : "all", text.train);
    if (text.dev) add("dev", *text.dev);
    if (text.test) add("test", *text.test);
  }
  return all;
}

}  // namespace

Description describe(const Path& path, const ReadOptions& options, bool unlabelled) {
  if (is_directory(path)) {
    if (exists(experiment_file(path))) return describe_experiment(path);
    if (exists(path / "model.h5")) return describe_model(path / "model.h5");
    return describe_tasks(path, options);
  }
  if (is_hdf5_file(path) || path.extension() == ".h5") {
    return is_hdf5_file(path) ? describe_stored_file(path) : describe_model(path);
  }
  if (unlabelled) return describe_unlabelled(path, options);
  // Three-star reviews may come first.
  return describe_reviews(survey_reviews(path, options, 200 * preview_size));
}

}  // namespace kan::api
