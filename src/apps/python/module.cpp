// kan_dist._native. python/kan_dist checks the arguments and shapes the results.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <cmath>

#include "apps/records/answers.hpp"
#include "apps/records/reports.hpp"
#include "core/log.hpp"
#include "core/stop.hpp"
#include "model/starter.hpp"
#include "train/options.hpp"
#include "update/learn_client.hpp"

namespace kan::python {
namespace {

namespace nb = nanobind;

/// By key, each as --set would be given it.
using Choices = std::map<std::string, std::string>;

Settings with(Settings settings, const Choices& choices) {
  for (const auto& [key, value] : choices) settings.set(key, value, "kan_dist");
  return settings;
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

std::shared_ptr<Predictor> open(const Path& name, const Choices& choices) {
  const Path path = model_file(name);
  const Settings settings = with(default_settings(), choices);
  const auto data = settings.get<DataOptions>();
  auto predictor = std::make_unique<Predictor>(
      load_model(path), path, data.vectors, settings.get<HardwareOptions>(), Backend(),
      data.encoder, AspectFiles{data.aspect_heads, data.aspect_list});
  // A forked child would wait for ever for threads that it does not have.
  return {predictor.release(), [owner = getpid()](Predictor* own) {
            if (getpid() == owner) std::default_delete<Predictor>()(own);
          }};
}

struct Model {
  Model(const Path& name, const Choices& choices)
      : predictor(patiently([&] { return open(name, choices); })) {}

  [[nodiscard]] std::string answer(const Names& texts, int task, bool explain, bool aspects,
                                   const Names& about) const {
    Json lines = Json::array();
    const Question question{
        .task = task, .explain = explain, .aspects = aspects, .about = !about.empty()};
    for (const Answer& answer : predictor->answer(question, texts, about))
      spell_answer(*predictor, question, answer, true, lines.emplace_back(Json::object()));
    return to_line(lines);
  }

  [[nodiscard]] std::vector<std::vector<double>> probabilities(const Names& texts, int task) const {
    std::vector<std::vector<double>> rows;
    for (Answer& answer : predictor->answer(task, texts)) {
      if (answer.has_no_text)
        answer.probabilities.assign(predictor->task(task).classes.size(), NAN);
      rows.push_back(std::move(answer.probabilities));
    }
    return rows;
  }

  std::shared_ptr<const Predictor> predictor;
};

std::string learn(UpdateRequest request, const Names& texts, const Names& labels,
                  const std::string& labels_name, const Names& about, const Choices& choices) {
  return patiently([&] {
    const Overrides overrides = [&](Settings base) { return with(std::move(base), choices); };
    request.train = "labels";
    UpdateStart start(std::move(request), overrides);
    start.request.rows =
        reviews_of(start.request.train, texts, labels, labels_name, start.reading(), about);
    if (!start.model.identity.is_analytic()) {
      throw InputError(
          "Python learns only with the method analytic, and this model's is {}; use the command "
          "kan_dist learn of the full package",
          start.model.identity.id.method);
    }
    const auto world = make_local_comm();
    EncodingTeam team = make_cpu_team(start.settings.get<HardwareOptions>(), *world);
    return to_line(as_json(learn_client(std::move(start), std::move(team))));
  });
}

int threads_of(const Choices& choices) {
  return with(default_settings(), choices).get<HardwareOptions>().threads_alone();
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
  module.attr("GENERAL") = general_task;
  module.attr("NO_TEXT") = no_text_warning;
  module.attr("ROUTED") = routed_task;
  nb::class_<Model>(module, "Model")
      .def(nb::init<const Path&, const Choices&>())
      .def("tasks", [](const Model& model) { return model.predictor->model().task_names(); })
      .def("index", [](const Model& model,
                       const std::string& task) { return model.predictor->task_index(task); })
      .def("classes",
           [](const Model& model, int task) { return model.predictor->task(task).classes; })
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
}
