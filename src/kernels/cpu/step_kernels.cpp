#include "kernels/step_cells.hpp"

namespace kan {
namespace {

struct Loop {
  template <typename Cell>
  static void launch(std::size_t count, const Cell& cell) {
    for (std::size_t i = 0; i < count; ++i) cell(i);
  }
};

}  // namespace

std::unique_ptr<StepKernels> make_cpu_step_kernels() {
  return std::make_unique<cells::StepCells<Loop>>();
}

}  // namespace kan
