// kan_dist._native. python/kan_dist checks the arguments and shapes the results.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <cmath>

#include <nanobind/stl/optional.h>
#include "api/answers.hpp"
#include "api/evaluate.hpp"
#include "api/insights.hpp"
#include "api/models.hpp"
#include "api/reports.hpp"
#include "base/log.hpp"
#include "base/stop.hpp"
#include "kernels/hardware.hpp"
#include "model/classes.hpp"

namespace kan::python {
namespace {

namespace nb = nanobind;

/// By key, each as --set would be given it.
using Choices = std::map<std::string, std::string>;

/// `choices` must outlive it.
Overrides overrides_from(const Choices& choices) {
  return [&choices](Settings settings) {
    for (const auto& [key, value] : choices) settings.set(key, value, "kan_dist");
    return settings;
  };
}

/// What Python code has raised under this thread's call, as a signal's handler does.
thread_local std::exception_ptr raised;

/// Runs `work` without the GIL, and ends it early if anything is raised.
template <typename Work>
auto patiently(const Work& work) {
  const Interruptible interruptible([] {
    const nb::gil_scoped_acquire gil;
    if (!raised && PyErr_CheckSignals() != 0) raised = std::make_exception_ptr(nb::python_error());
    return raised != nullptr;
  });
  try {
    auto result = [&] {
      const nb::gil_scoped_release release;
      return work();
    }();
    if (!raised) return result;
  } catch (const std::exception&) {
    if (!raised) throw;
  }
  std::rethrow_exception(std::exchange(raised, nullptr));
}

std::shared_ptr<const Predictor> open(const Path& name, const Choices& choices) {
  // A forked child would wait for ever for threads that it does not have.
  return {api::open(name, overrides_from(choices)).release(),
          [owner = getpid()](const Predictor* own) {
            if (getpid() == owner) std::default_delete<const Predictor>()(own);
          }};
}

struct Model {
  Model(const Path& name, const Choices& choices)
      : predictor(patiently([&] { return open(name, choices); })) {}

  [[nodiscard]] std::string answer(const Names& texts, Target task, bool explain, bool aspects,
                                   const Names& about, const Names& classes) const {
    Json lines = Json::array();
    const Question question{.task = task,
                            .explain = explain,
                            .aspects = aspects,
                            .about = !about.empty(),
                            .classes = classes};
    for (const Answer& answer : predictor->answer(question, texts, about))
      spell_answer(*predictor, question, answer, true, lines.emplace_back(Json::object()));
    return to_line(lines);
  }

  [[nodiscard]] std::vector<std::vector<double>> probabilities(const Names& texts, Target task,
                                                               const Names& classes) const {
    const std::vector<int> chosen = chosen_classes(predictor->task(task), classes);
    std::vector<std::vector<double>> rows;
    for (const Answer& answer : predictor->answer({.task = task, .classes = classes}, texts)) {
      std::vector<double>& row = rows.emplace_back();
      for (const int label : chosen)
        row.push_back(answer.has_no_text ? NAN : answer.probabilities[label]);
    }
    return rows;
  }

  [[nodiscard]] std::string evaluate(Target task, const Names& classes, const Names& texts,
                                     const Names& labels, const std::string& labels_name,
                                     const Names& about, const Choices& choices) const {
    predictor->require({task});
    auto reading = overrides_from(choices)(predictor->settings()).get<ReadOptions>();
    reading.classes = predictor->task(task).classes;
    reading.of_tags = predictor->task(task).of_tags;
    return patiently([&] {
      return to_line(
          api::evaluate(*predictor, task, classes,
                        reviews_of("labels", texts, labels, labels_name, reading, about)));
    });
  }

  std::shared_ptr<const Predictor> predictor;
};

std::string learn(UpdateRequest request, const Names& texts, const Names& labels,
                  const std::string& labels_name, const Names& about, const Choices& choices) {
  request.train = request.erases ? "rows" : "labels";
  request.rows = [&](const ReadOptions& reading) {
    return reviews_of(request.train, texts, labels, labels_name, reading, about);
  };
  try {
    return patiently([&] {
      return to_line(as_json(api::learn(request, overrides_from(choices), *make_local_comm())));
    });
  } catch (const NeedsTrainer&) {
    throw InputError(
        "Python learns only with the method analytic, on the CPU; use the command kan_dist learn "
        "of the full package");
  }
}

/// `dates`, `groups` and `stars` have one for each of the `texts`, or are empty.
std::string find_insights(api::InsightRequest request, const std::optional<Names>& texts,
                          const Names& dates, const Names& groups, const Names& stars,
                          const Choices& choices) {
  if (texts) {
    std::vector<Record>& records = request.records.emplace();
    for (std::size_t i = 0; i < texts->size(); ++i) {
      records.push_back({.text = (*texts)[i],
                         .label = stars.empty() ? "" : stars.at(i),
                         .line = static_cast<std::int64_t>(i),
                         .date = dates.empty() ? "" : dates.at(i),
                         .group = groups.empty() ? "" : groups.at(i)});
    }
  }
  return patiently([&] {
    return to_line(
        as_json(api::find_insights(request, overrides_from(choices), *make_local_comm())));
  });
}

int threads_of(const Choices& choices) {
  return overrides_from(choices)(default_settings()).get<HardwareOptions>().threads_alone();
}

std::string keyword_for(std::string_view name) {
  if (name == "from") return "start=";
  if (name == "data.encoder" || name == "data.vectors" || name == "data.stars" ||
      name == "data.new_classes")
    return std::string(name.substr(5)) + "=";
  if (name.find('.') == std::string_view::npos) return std::string(name) + "=";
  return fmt::format("settings[\"{}\"]", name);
}

void log_to_python(log::Level level, std::string_view message) {
  constexpr std::array names{"debug", "info", "warning", "error"};
  const nb::gil_scoped_acquire gil;
  try {
    const nb::object logger = nb::module_::import_("logging").attr("getLogger")("kan_dist");
    logger.attr(names.at(static_cast<std::size_t>(level)))("%s", printable(message));
  } catch (const nb::python_error&) {
    raised = std::current_exception();
  }
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    PyErr_SetString(exit_status(error) == 2 ? PyExc_ValueError : PyExc_OSError, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    PyErr_SetString(PyExc_OSError, printable(error.what()).c_str());
  }
}

void add_answering(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> without_gil;
  nb::class_<Target>(module, "Target");  // NOLINT(bugprone-unused-raii)
  module.attr("GENERAL") = general_task;

  module.attr("ROUTED") = routed_task;
  nb::class_<Model>(module, "Model")
      .def(nb::init<const Path&, const Choices&>())
      .def("tasks", [](const Model& model) { return model.predictor->model().task_names(); })
      .def("index",
           [](const Model& model, const std::string& task) {
             return Target(model.predictor->task_index(task));
           })
      .def("classes",
           [](const Model& model, Target task) { return model.predictor->task(task).classes; })
      .def("evaluate", &Model::evaluate)
      .def("answer", &Model::answer, without_gil)
      .def("probabilities", &Model::probabilities, without_gil);
}

void add_learning(nb::module_& module) {
  nb::class_<UpdateRequest>(module, "Request")
      .def(nb::init())
      .def_rw("model", &UpdateRequest::model)
      .def_rw("task", &UpdateRequest::task)
      .def_rw("start", &UpdateRequest::from)
      .def_rw("add", &UpdateRequest::add)
      .def_rw("relearn", &UpdateRequest::relearn)
      .def_rw("private", &UpdateRequest::is_private)
      .def_rw("balanced", &UpdateRequest::balanced)
      .def_rw("tags", &UpdateRequest::tags)
      .def_rw("erases", &UpdateRequest::erases)
      .def_rw("positive", &UpdateRequest::positive);
  module.def("learn", learn);
  module.def("refresh", [](const Path& model, const Names& tasks, const Choices& choices) {
    return patiently(
        [&] { return to_line(as_json(refresh_heads(model, tasks, threads_of(choices)))); });
  });
  module.def("forget", [](const Path& model, const std::string& task, const Choices& choices) {
    return patiently(
        [&] { return to_line(as_json(forget_task(model, task, threads_of(choices)))); });
  });
  module.def("pin", [](const Path& model, const std::string& task, bool pinned) {
    return patiently([&] { return set_pinned(model, task, pinned); });
  });
  module.def("merge", [](const Path& model, const std::string& name, const Path& output) {
    return patiently([&] { return merge_tasks(model, name, output); });
  });
  module.def("export", [](const Path& model, const std::string& task, const Path& output,
                          const Choices& choices) {
    return patiently(
        [&] { return api::export_model(model, task, output, overrides_from(choices)); });
  });
}

void add_insights(nb::module_& module) {
  using api::InsightRequest;
  nb::class_<InsightRequest>(module, "InsightRequest")
      .def(nb::init())
      .def_rw("model", &InsightRequest::model)
      .def_rw("task", &InsightRequest::task)
      .def_rw("input", &InsightRequest::input)
      .def_rw("by", &InsightRequest::by)
      .def_rw("date_column", &InsightRequest::date_column)
      .def_rw("date_order", &InsightRequest::date_order)
      .def_rw("outputs", &InsightRequest::outputs)
      .def_rw("themes", &InsightRequest::themes)
      .def_rw("keep", &InsightRequest::keep)
      .def_rw("title", &InsightRequest::title)
      .def_rw("since", &InsightRequest::since)
      .def_rw("until", &InsightRequest::until)
      .def_rw("compare", &InsightRequest::compare);
  module.def("insights", find_insights, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
             nb::arg(), nb::arg());
}

}  // namespace
}  // namespace kan::python

NB_MODULE(_native, module) {  // NOLINT: the macro's own code
  using namespace kan::python;
  kan::set_wording(keyword_for);
  kan::log::divert(log_to_python);
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(translate);
  module.attr("VERSION") = KAN_VERSION;
  add_answering(module);
  add_learning(module);
  add_insights(module);
}
