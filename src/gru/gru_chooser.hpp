#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "base/files.hpp"
#include "kernels/cuda_kernels.hpp"

namespace kan {

/// Chooses among our GRUs for one GPU, and gives none that has not matched the CPU's there at the
/// shape in question. Any thread may ask.
class GruChooser {
 public:
  struct Circumstances {
    int gpu = 0;
    int compute_major = 0;
    bool rounds = true;  ///< operands may have ten bits
    int batch_size = 0;
    int max_tokens = 0;
    double seconds = 0;  ///< after which a check counts as hung
    Path checker;        ///< the program check_kernels; empty if it is missing
  };

  explicit GruChooser(Circumstances given) : given_(std::move(given)) {}

  /// The fastest sound one, or nothing. It warns of each that fails.
  std::optional<CudaGru> choose(const GruShape& shape);

 private:
  [[nodiscard]] std::optional<CudaGru> first_sound(const GruShape& shape) const;
  [[nodiscard]] std::string find_fault(CudaGru kind, const GruShape& shape) const;

  Circumstances given_;
  std::mutex mutex_;
  std::map<GruShape, std::optional<CudaGru>> chosen_;
};

}  // namespace kan
