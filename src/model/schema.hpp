#pragma once

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "base/settings.hpp"
#include "base/state_file.hpp"

/// What a model file holds. docs/development/formats.md gives the layout, and migrations.cpp the
/// older ones.
namespace kan {

constexpr FileFormat model_format{"model", 5};

/// A run is one method on one sequence.
struct RunId {
  std::string method;
  int sequence = 0;

  [[nodiscard]] std::string name() const { return method + "/" + std::to_string(sequence); }
  auto operator<=>(const RunId&) const = default;
};

struct TaskRecord {
  std::string name;
  Names classes;
  std::string fingerprint;
  bool of_aspects = false;  ///< its labels are about an aspect of each text
  bool is_ready = false;    ///< it is a ready model's, whose head was fitted once and for all
  bool of_tags = false;     ///< its classes are sets of tags, as tables/tags.hpp says
};

/// Everything that decides a run's numbers. A run resumes only under an equal identity.
struct RunIdentity {
  RunId id;
  std::vector<TaskRecord> tasks;  ///< in the order of learning
  SpelledSettings settings;
  std::string vectors_fingerprint;  ///< of the word vectors, or of the encoder
  std::string vectors_place;        ///< for finding them again; they may move
  bool synthetic = false;
  std::string encoder_commit;  ///< if the encoder came from the hub
  std::string precision;       ///< of the encoding in hand; empty in a model

  SpelledSettings retired;  ///< settings that only an earlier release had; never stored again

  [[nodiscard]] Names task_names() const;
};

/// A task's accuracy on reviews that its head had not learned.
struct Measurement {
  int reviews = 0;
  double accuracy = 0;
  /// With this, it is by cross-validation, and this is the accuracy without the other tasks.
  /// Otherwise it is on added reviews, before they were added.
  std::optional<double> alone;
};

/// One step of a model's lineage: the learning of one task.
struct TaskUpdate {
  std::string task;
  int train_rows = 0;  ///< 0 where an early release kept no record
  int dev_rows = 0;
  double dev_accuracy = 0;
  double dev_majority = 0;  ///< the dev accuracy of training's most common class
  double temperature = 1;   ///< divides the logits, so that probabilities are calibrated on dev
  bool stars = false;
  std::string precision;  ///< of the encoder, where that was recorded
  // Only `learn` fills these in.
  std::string date;
  std::string parent;  ///< the checksum of the model that it started from
  Names changed_settings;
  std::optional<Measurement> measured;
};

struct Lineage {
  std::vector<TaskUpdate> updates;
};

/// A learner's State has its weights under this, and in a checkpoint its progress beside them.
inline const std::string tensors_group = "tensors";

/// Beside them, what only further learning reads.
inline const std::string sums_group = "sums";

/// Within either group, what belongs to one task. Exporting a task leaves out the others'.
inline std::string task_path(int task, const std::string& name) {
  return "tasks/" + std::to_string(task) + "/" + name;
}

/// A model file's contents, apart from any word vectors of its own.
struct StoredModel {
  RunIdentity identity;
  Lineage lineage;
  State learner;
  State sums;                   ///< only if they were asked for
  std::string stored_checksum;  ///< of `learner` in the file, if a migration has changed it since

  [[nodiscard]] Names task_names() const { return identity.task_names(); }
  /// Throws InputError, with the choices, for a name that is not here. An empty name serves for a
  /// model of one task.
  [[nodiscard]] int task_index(const std::string& name, const Path& origin) const;
  [[nodiscard]] const TaskUpdate& latest_update(int task) const;

  /// Whether its file does. Of `analytic` models, only an export does not.
  [[nodiscard]] bool holds_sums() const {
    return learner.entries().contains(tensors_group + "/terms");
  }

  /// Leaves only these tasks, numbered afresh, and the updates of their names.
  void keep_tasks(const std::vector<int>& kept);

  /// Tells one version of a model from another.
  [[nodiscard]] std::string checksum() const;
};

enum class Parts : std::uint8_t { for_answering, all };

/// Any released version. Throws InputError.
StoredModel load_model(const Path& path, Parts parts = Parts::for_answering);

void save_model(const Path& path, StoredModel model);
/// The file also holds a copy of `vectors`, and needs no other.
void save_model_and_vectors(const Path& path, StoredModel model, const WordVectors& vectors,
                            Readers readers = Readers::owner);
/// The file also holds the model's `sums`, apart from what answering reads.
void save_model_and_sums(const Path& path, StoredModel model, Readers readers = Readers::owner);

/// A record as one line of JSON. Defined for RunIdentity and Lineage, and for the records of
/// checkpoints and output folders.
template <typename Record>
std::string to_json_text(const Record& record);

/// Throws InputError, naming `origin`, for text that is no such record or is from a newer release.
template <typename Record>
Record from_json_text(const std::string& text, const Path& origin);

template <typename Record>
Record read_record(const Path& path) {
  return from_json_text<Record>(read_file(path), path);
}

}  // namespace kan
