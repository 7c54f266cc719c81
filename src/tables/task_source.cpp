#include "tables/task_source.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "tables/labels.hpp"

namespace kan {
namespace {

/// The file's name without its extensions, if it may hold reviews.
std::optional<std::string> review_stem(const Path& file) {
  constexpr std::array extensions{".tsv",   ".txt",    ".tab",     ".csv", ".json",
                                  ".jsonl", ".ndjson", ".parquet", ".xlsx"};
  const Path name = unpacked_name(file);
  const std::string stem = ascii_lower(name.stem().string());
  if (std::ranges::count(extensions, ascii_lower(name.extension().string())) == 0 ||
      stem == "readme" || stem == "license" || stem.starts_with("~$")) {
    return std::nullopt;
  }
  return name.stem().string();
}

std::optional<std::string> split_named(std::string_view word) {
  std::string lower = ascii_lower(word);
  if (lower == "val" || lower == "valid" || lower == "validation") return "dev";
  if (lower == "train" || lower == "dev" || lower == "test") return lower;
  return std::nullopt;
}

std::vector<Path> visible_entries(const Path& folder) {
  std::error_code error;
  std::vector<Path> entries;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (!entry.path().filename().string().starts_with('.')) entries.push_back(entry.path());
  }
  if (error) {
    throw InputError("cannot read the folder {}: {}; give `data.dir` a folder of review files",
                     show(folder), error.message());
  }
  std::ranges::sort(entries);
  return entries;
}

void add_file(TaskFiles& splits, const std::string& split, const Path& file) {
  const bool clashes =
      splits.contains(split) || splits.contains("all") || (split == "all" && !splits.empty());
  if (clashes) {
    const Path& other = splits.contains(split) ? splits[split] : splits.begin()->second;
    throw InputError("{} and {} both hold the same task's reviews; move one away", show(other),
                     show(file));
  }
  splits[split] = file;
}

TaskText read_task(const TaskFiles& splits, ReadOptions options) {
  const auto read = [&](const char* split) { return read_reviews(splits.at(split), options); };
  if (splits.contains("all")) return {read("all"), {}, {}};
  TaskText text{read("train")};
  options.classes = Labels(text.train).classes();
  text.needs_test = splits.contains("test");
  if (text.needs_test) text.test = read("test");
  if (splits.contains("dev")) text.dev = read("dev");
  return text;
}

}  // namespace

std::map<std::string, TaskFiles> find_task_files(const Path& folder) {
  std::map<std::string, TaskFiles> tasks;
  for (const Path& entry : visible_entries(folder)) {
    if (is_directory(entry)) {
      for (const Path& file : visible_entries(entry)) {
        const auto split = split_named(review_stem(file).value_or(""));
        if (split) add_file(tasks[entry.filename().string()], *split, file);
      }
    } else if (const auto stem = review_stem(entry)) {
      const std::size_t mark = stem->find_last_of("_-.");
      const auto split = split_named(stem->substr(mark + 1));
      if (split && mark == std::string::npos) {
        // The folder is itself one task.
        add_file(tasks[weakly_canonical(absolute(entry).parent_path()).filename()], *split, entry);
      } else {
        add_file(tasks[split ? stem->substr(0, mark) : *stem], split.value_or("all"), entry);
      }
    }
  }
  if (tasks.empty()) {
    throw InputError(
        "{} holds no tasks; add NAME_train.tsv and NAME_test.tsv, NAME/train.tsv and "
        "NAME/test.tsv, or one NAME.tsv for each",
        show(folder));
  }
  return tasks;
}

TaskSources find_tasks(const Path& folder, const ReadOptions& options, bool needs_test) {
  TaskSources sources;
  for (const auto& [name, splits] : find_task_files(folder)) {
    if (printable(name) != name) {
      throw InputError("{}: a task's name must be printable UTF-8; rename the file",
                       show(splits.begin()->second));
    }
    for (const char* needed : {"train", "test"}) {
      if (splits.contains(needed) || splits.contains("all") ||
          (!needs_test && needed == std::string("test")))
        continue;
      throw InputError(
          "{0} has no {1} file beside it; add {2}_{1}.tsv, or give the task as one file {2}.tsv to "
          "be split",
          show(splits.begin()->second), needed, name);
    }
    sources[name] = [files = splits, options] { return read_task(files, options); };
  }
  return sources;
}

}  // namespace kan
