#pragma once

#include <memory>
#include "model/answerer.hpp"
#include "model/learning/request.hpp"
#include "model/schema.hpp"

namespace kan {

class Comm;
struct MethodEntry;
struct UpdateStart;

/// A model that is about to answer.
struct Opening {
  StoredModel& model;  ///< it gives up its tensors, and must outlive the answerer
  Path origin;
  const Settings& settings;  ///< the model's own, and the user's choice of hardware and places
};

/// The methods that read text in one way: through a pretrained encoder, or as word vectors. A
/// family owns its models' inputs, tensors, updates, answers and exports. All of them throw
/// InputError.
struct Family {
  const char* input_name;     ///< what its models read text with, for messages
  const char* input_setting;  ///< the key that gives that input's place
  bool reads_encoder;
  /// Its models hold sufficient statistics, so they can take more rows, forget, route and explain.
  bool keeps_statistics;
  Options options;  ///< those that decide the numbers of all its methods

  std::unique_ptr<Answerer> (*open)(const Opening& opening);
  /// Adds a task, going on from any checkpoint of the same request. The file changes in one step or
  /// not at all. Collective. Throws Stopped once saved, if asked to stop.
  UpdateReport (*learn)(UpdateStart start, Comm& world);
  /// Writes all that answering needs, for `task` alone if it is named, and says what that was.
  /// `input` is the place of the encoder or the vectors, if they have moved.
  std::string (*write_export)(StoredModel model, const Path& origin, const std::string& input,
                              const std::string& task, const Path& output);
  /// Whether `model`, read from `file`, is an export that has learned nothing since.
  bool (*is_export)(const StoredModel& model, const Path& file);
};

/// What a method's name stands for.
struct MethodEntry {
  std::string name;
  const Family* family;
  double cost;                  ///< training time, as a multiple of ncl's
  Options options = {};         ///< those that only this method reads
  bool continual = true;        ///< if not, it learns `pool_tasks` of all its tasks, as task 0
  SpelledSettings recipe = {};  ///< what its name alone changes of the defaults

  /// The settings that decide its numbers, and that its models record.
  [[nodiscard]] Options decisive_options() const;
  /// Those of a stored model. Throws InputError for any other, which might steer the program.
  [[nodiscard]] Settings recorded_settings(const RunIdentity& identity, const Path& origin) const;
};

/// Throws InputError for a model whose family cannot do `what`, and names the method that can.
[[noreturn]] void refuse_without_statistics(const RunIdentity& identity, const Path& origin,
                                            std::string_view what);

}  // namespace kan
