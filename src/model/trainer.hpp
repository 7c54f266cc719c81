#pragma once

#include <utility>
#include "base/error.hpp"
#include "kernels/hardware.hpp"

namespace kan {

template <typename Signature>
class TrainerPart;

/// A function that needs LibTorch or MPI, as code that has neither calls it. The trainer provides
/// each one as it starts. In any other program a call throws NeedsTrainer.
template <typename Result, typename... Arguments>
class TrainerPart<Result(Arguments...)> {
 public:
  void provide(Result (*function)(Arguments...)) { function_ = function; }
  /// Call it before reading any input, since a pipe cannot be read again by the trainer.
  void require() const {
    if (function_ == nullptr) throw NeedsTrainer();
  }
  Result operator()(Arguments... arguments) const {
    require();
    return function_(std::forward<Arguments>(arguments)...);
  }

 private:
  Result (*function_)(Arguments...) = nullptr;
};

/// Whether these settings ask for LibTorch's `kernel` or for a GPU that may be there.
bool needs_torch(const HardwareOptions& hardware, KernelKind kernel);

}  // namespace kan
