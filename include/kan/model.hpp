#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

/// The installed library: load a model that kan_dist wrote, and predict with it.
namespace kan {

/// A text that cannot be judged, such as an empty one or "N/A", gets an empty label, probabilities
/// that are NaN, and a warning.
struct Prediction {
  std::string label;
  double probability = 0;             ///< of that label, calibrated on the task's dev split
  std::vector<double> probabilities;  ///< in the order of Model::classes
  std::string warning;
};

/// Every failure is a std::runtime_error whose message names the cause and the remedy. A Model is
/// constant, and any number of threads may call it at once.
class [[gnu::visibility("default")]] Model {
 public:
  /// `file` may be "starter", the ready model. `vectors` is needed only if the word vectors, or the
  /// encoder's folder, have moved. Up to `threads` share the work of one call; 0 is every core.
  explicit Model(const std::filesystem::path& file, const std::filesystem::path& vectors = {},
                 int threads = 0);
  Model(Model&&) noexcept;
  Model& operator=(Model&&) noexcept;
  ~Model();

  [[nodiscard]] std::vector<std::string> tasks() const;

  /// Here and below, `task` may be empty if the model has only one.
  [[nodiscard]] std::vector<std::string> classes(const std::string& task) const;

  /// Texts are raw UTF-8. Many at once are much faster than one at a time.
  [[nodiscard]] std::vector<Prediction> predict_all(const std::string& task,
                                                    const std::vector<std::string>& texts) const;
  [[nodiscard]] Prediction predict(const std::string& task, const std::string& text) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace kan
