// Back-propagation through time and the weight gradients. Highway includes this once per
// instruction set.
#if defined(KAN_BACKWARD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KAN_BACKWARD_INL
#undef KAN_BACKWARD_INL
#else
#define KAN_BACKWARD_INL
#endif

#include "kernels/cpu/simd.hpp"
#include "kernels/cpu/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace kan::cpu::HWY_NAMESPACE {

/// The activation's derivative, from its value.
HWY_INLINE Vector slope_at(Activation activation, Vector value) {
  if (activation == Activation::tanh) return hn::NegMulAdd(value, value, splat(1));
  const auto linear = hn::And(hn::Gt(value, splat(0)), hn::Lt(value, splat(leaky_clip::knee)));
  return hn::IfThenElse(linear, splat(1), splat(leaky_clip::slope));
}

/// One token of one sequence, as the backward pass sees it.
struct Visit {
  float* gates;
  const float* before;
  const float* from_output;  ///< null where the output does not hold this state
  float* carried;            ///< the gradient that bypasses the gates on its way back
};

/// Replaces one block's gate values with their gradients. `through_gates` is what the next
/// token's gates send back to this state.
HWY_INLINE void unstep_block(const Pass& pass, const Visit& visit, std::size_t unit,
                             Vector through_gates) {
  const std::size_t padded = pass.padded;
  float* const gates = visit.gates + unit;
  Vector state = hn::Add(through_gates, load(visit.carried + unit));
  if (visit.from_output != nullptr) state = hn::Add(state, load(visit.from_output + unit));

  const Vector candidate = load(gates + candidate_plane * padded);
  const Vector reset = load(gates + reset_plane * padded);
  const Vector update = load(gates + update_plane * padded);
  const Vector recurrent = load(gates + recurrent_plane * padded);
  const Vector replaced = hn::Mul(state, hn::Sub(splat(1), update));
  const Vector to_candidate = hn::Mul(replaced, slope_at(pass.call.activation, candidate));
  const Vector to_recurrent = hn::Mul(to_candidate, reset);
  const Vector change = hn::Sub(load(visit.before + unit), candidate);

  store(to_candidate, gates + candidate_plane * padded);
  store(hn::Mul(hn::Mul(to_recurrent, recurrent), hn::Sub(splat(1), reset)),
        gates + reset_plane * padded);
  store(hn::Mul(hn::Mul(replaced, update), change), gates + update_plane * padded);
  store(to_recurrent, gates + recurrent_plane * padded);
  store(hn::Mul(state, update), visit.carried + unit);
}

inline const float* output_gradient_at(const Pass& pass, int sequence, int step) {
  if (pass.call.output == GruOutput::all_states) {
    return pass.state_gradients + (pass.call.offsets[sequence] + step) * pass.padded;
  }
  return step + 1 == pass.length(sequence) ? pass.state_gradients + sequence * pass.padded
                                           : nullptr;
}

/// Takes the first `count` visits back one step, from the gate gradients in `later`.
inline void unstep(const Pass& pass, const Visit* visits, const float* const* later,
                   std::size_t count, int step) {
  const std::size_t padded = pass.padded;
  const std::size_t panels = (padded + panel_width - 1) / panel_width;
  const float* const* const operand = row_operand({later, count}, 3 * padded);
  Tile tile;
  for (std::size_t index = 0; index < panels; ++index) {
    const std::size_t start = back_and_forth(index, panels, step) * panel_width;
    const std::size_t end = std::min(padded, start + panel_width);
    for_each_tile(count, [&](std::size_t first, std::size_t height) HWY_ATTR {
      for (std::size_t i = first; i < first + height; ++i) {
        for (std::size_t unit = start; unit < end; unit += lanes) {
          for (std::size_t p = 0; p < planes; ++p) fetch(visits[i].gates + p * padded + unit);
          fetch(visits[i].before + unit);
        }
      }
      tile.compute(operand + first, height, 1, pass.backward_panels + start * 3 * padded,
                   3 * padded, (end - start) / lanes);
      for (std::size_t r = 0; r < height; ++r) {
        for (std::size_t unit = start; unit < end; unit += lanes) {
          unstep_block(pass, visits[first + r], unit, tile.at(r, (unit - start) / lanes));
        }
      }
    });
  }
}

inline void retreat(const Pass& pass, std::span<const int> bundle, float* carried) {
  const std::size_t padded = pass.padded;
  std::fill_n(carried, bundle.size() * padded, 0.0F);
  std::array<Visit, max_bundle> visits;
  std::array<const float*, max_bundle> later;
  std::size_t live = 0;
  for (int step = pass.length(bundle[0]) - 1; step >= 0; --step) {
    const std::size_t continuing = live;
    while (live < bundle.size() && pass.length(bundle[live]) > step) ++live;
    for (std::size_t i = 0; i < live; ++i) {
      if (i < continuing) later[i] = visits[i].gates + reset_plane * padded;
      visits[i] = {.gates = pass.gates_at(bundle[i], step),
                   .before = pass.state_before(bundle[i], step),
                   .from_output = output_gradient_at(pass, bundle[i], step),
                   .carried = carried + i * padded};
    }
    unstep(pass, visits.data(), later.data(), continuing, step);
    for (std::size_t i = continuing; i < live; ++i) {
      for (std::size_t unit = 0; unit < padded; unit += lanes) {
        unstep_block(pass, visits[i], unit, hn::Zero(floats));
      }
    }
  }
}

HWY_INLINE void add_to(float* sum, Vector value) { store(hn::Add(load(sum), value), sum); }

/// Copies one block's gate gradients for `count` tokens into a panel, and adds them to the bias.
inline void pack_gate_gradients(const float* gates, std::size_t padded, std::size_t count,
                                float* panel, float* bias) {
  for (std::size_t v = 0; v < 3; ++v) {
    Vector sum = hn::Zero(floats);
    for (std::size_t token = 0; token < count; ++token) {
      const Vector value = load(gates + (token * planes + v) * padded);
      store(value, panel + token * panel_width + v * lanes);
      sum = hn::Add(sum, value);
    }
    add_to(bias + v * lanes, sum);
  }
  convert_columns(panel, panel_width, count);
}

inline void sum_gradients(const Pass& pass, const GradientJob& job) {
  if (job.first_block == job.end_block) return;
  const auto tokens = static_cast<std::size_t>(pass.call.tokens());
  const std::size_t padded = pass.padded;
  const std::size_t block_size = (job.width + 1) * panel_width;
  std::fill(job.sums + job.first_block * block_size, job.sums + job.end_block * block_size, 0.0F);

  alignas(64) std::array<float, token_run * panel_width> panel;
  std::array<const float*, tile_rows> columns;
  Tile tile;
  for (std::size_t start = 0; start < tokens; start += token_run) {
    const std::size_t count = std::min(token_run, tokens - start);
    const float* const inputs = column_operand(job.inputs + start * job.stride, job.stride, count);

    for (std::size_t block = job.first_block; block < job.end_block; ++block) {
      const float* gates = pass.gates + (start * planes + job.first_plane) * padded + block * lanes;
      float* const sums = job.sums + block * block_size;
      pack_gate_gradients(gates, padded, count, panel.data(), sums + job.width * panel_width);

      std::size_t fetched = 0;
      for_each_tile(job.width, [&](std::size_t first, std::size_t height) HWY_ATTR {
        // The next block's gradients arrive from memory while this one's are multiplied.
        for (; fetched * job.width < (first + height) * count; ++fetched) {
          for (std::size_t v = 0; v < 3; ++v)
            fetch(gates + (fetched * planes + v) * padded + lanes);
        }
        for (std::size_t r = 0; r < height; ++r) {
          columns[r] = inputs + first + r;
          for (std::size_t v = 0; v < 3; ++v) fetch(sums + (first + r) * panel_width + v * lanes);
        }
        tile.compute(columns.data(), height, job.stride, panel.data(), count);
        for (std::size_t r = 0; r < height; ++r) {
          for (std::size_t v = 0; v < 3; ++v) {
            add_to(sums + (first + r) * panel_width + v * lanes, tile.at(r, v));
          }
        }
      });
    }
  }
}

}  // namespace kan::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
