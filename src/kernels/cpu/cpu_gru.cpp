// Shares a batch among threads and runs the stages in turn.
#include "kernels/cpu_gru.hpp"

#include <algorithm>
#include <array>

#include "base/balance.hpp"
#include "base/error.hpp"
#include "kernels/cpu/buffer.hpp"
#include "kernels/cpu/packed_weights.hpp"
#include "kernels/cpu/simd.hpp"

namespace kan {
namespace cpu {
namespace {

class CpuGru final : public Gru {
 public:
  CpuGru(ThreadPool& pool, const Simd& simd) : pool_(pool), simd_(simd), weights_(simd) {}

  void forward(const GruCall& call, float* output) override {
    pass_ = {.call = call,
             .padded = whole_blocks(call.hidden),
             .input_stride = whole_blocks(call.input)};
    weights_.pack(pass_, pool_);
    call.projected != nullptr ? import_projections() : project();

    const int state_rows =
        pass_.keeps_states() ? call.tokens() + call.sequences() : 2 * call.sequences();
    pass_.states = states_.reserve(state_rows * pass_.padded);
    share_sequences();
    for_each_bundle([&](std::span<const int> bundle, int /*thread*/) {
      simd_.advance(pass_, bundle);
      for_each_output(bundle, [&](std::size_t row, const float* state) {
        weights_.export_state(state, output + row * call.hidden);
      });
    });
  }

  void backward(const float* output_gradient, const GruTensors<float>& gradients) override {
    if (!pass_.call.keep_tape) throw Error("the GRU has no tape to go back over");
    const std::size_t padded = pass_.padded;
    float* const state_gradients = state_gradients_.reserve(pass_.call.output_rows() * padded);
    float* const carried = carried_.reserve(pool_.size() * max_bundle * padded);
    pass_.state_gradients = state_gradients;
    for_each_bundle([&](std::span<const int> bundle, int thread) {
      for_each_output(bundle, [&](std::size_t row, const float* /*state*/) {
        weights_.import_state(output_gradient + row * pass_.call.hidden,
                              state_gradients + row * padded);
      });
      simd_.retreat(pass_, bundle, carried + thread * max_bundle * padded);
    });
    sum_gradients(gradients);
    pass_.call.keep_tape = false;
  }

 private:
  [[nodiscard]] std::size_t whole_blocks(int count) const {
    return (count + simd_.lanes - 1) / simd_.lanes * simd_.lanes;
  }

  /// Without dropout a word's projection is the same wherever it stands, so it is made once.
  void find_distinct_words() {
    const GruCall& call = pass_.call;
    slot_of_word_.resize(std::max<std::size_t>(slot_of_word_.size(), call.table_rows), -1);
    distinct_words_.clear();
    gate_rows_.resize(call.tokens());
    for (int token = 0; token < call.tokens(); ++token) {
      std::int32_t& slot = slot_of_word_[call.rows[token]];
      if (slot < 0) {
        slot = static_cast<std::int32_t>(distinct_words_.size());
        distinct_words_.push_back(call.rows[token]);
      }
      gate_rows_[token] = slot;
    }
    for (const std::int32_t word : distinct_words_) slot_of_word_[word] = -1;
    pass_.gate_rows = gate_rows_.data();
  }

  void project() {
    const GruCall& call = pass_.call;
    const std::int32_t* rows = call.rows;
    std::size_t count = call.tokens();
    if (rows != nullptr && call.dropout_keys == nullptr && !call.keep_tape) {
      find_distinct_words();
      rows = distinct_words_.data();
      count = distinct_words_.size();
    }
    const std::size_t stride = pass_.input_stride;
    pass_.gates = gates_.reserve(count * planes * pass_.padded);
    inputs_.reserve((call.keep_tape ? count : pool_.size() * token_run) * stride);

    const auto runs = static_cast<int>((count + token_run - 1) / token_run);
    pool_.for_each(runs, [&](int run, int thread) {
      const std::size_t first = run * token_run;
      const std::size_t size = std::min(token_run, count - first);
      float* const inputs = inputs_.data() + (call.keep_tape ? first : thread * token_run) * stride;
      for (std::size_t i = first; i < first + size; ++i) {
        const std::size_t row = rows != nullptr ? rows[i] : i;
        simd_.look_up(call, call.table + row * call.input,
                      call.dropout_keys != nullptr ? call.dropout_keys + i : nullptr,
                      inputs + (i - first) * stride);
      }
      simd_.project(pass_, inputs, size, pass_.gates + first * planes * pass_.padded);
    });
  }

  void import_projections() {
    const std::size_t hidden = pass_.call.hidden;
    const std::size_t tokens = pass_.call.tokens();
    pass_.gates = gates_.reserve(tokens * planes * pass_.padded);
    const float* given = pass_.call.projected;
    for (std::size_t token = 0; token < tokens; ++token) {
      for (const Plane plane : {reset_plane, update_plane, candidate_plane}) {
        const float* const bias = pass_.biases + plane * pass_.padded;
        float* const gates = pass_.gates + (token * planes + plane) * pass_.padded;
        std::transform(given, given + hidden, bias, gates, std::plus());
        std::fill(gates + hidden, gates + pass_.padded, 0.0F);
        given += hidden;
      }
    }
  }

  /// A thread owns whole sequences, so time steps need no barrier.
  void share_sequences() {
    std::vector<int> lengths(pass_.call.sequences());
    for (int i = 0; i < pass_.call.sequences(); ++i) lengths[i] = pass_.length(i);
    shares_ = balance(lengths, pool_.size());
  }

  template <typename Work>
  void for_each_bundle(const Work& work) {
    pool_.run([&](int thread) {
      const std::span<const int> share = shares_[thread];
      for (std::size_t first = 0; first < share.size(); first += max_bundle) {
        work(share.subspan(first, std::min(max_bundle, share.size() - first)), thread);
      }
    });
  }

  /// Calls `visit(output row, state)` for each state of the bundle that the output holds.
  template <typename Visit>
  void for_each_output(std::span<const int> bundle, const Visit& visit) const {
    for (const int sequence : bundle) {
      const int length = pass_.length(sequence);
      if (pass_.call.output == GruOutput::last_state) {
        visit(sequence, pass_.state_before(sequence, length));
        continue;
      }
      for (int step = 0; step < length; ++step) {
        visit(pass_.call.offsets[sequence] + step, pass_.state_before(sequence, step + 1));
      }
    }
  }

  /// Threads divide the units, not the tokens, so every sum has one order whatever their number.
  void sum_gradients(const GruTensors<float>& gradients) {
    const std::size_t input = pass_.call.input;
    const std::size_t hidden = pass_.call.hidden;
    const std::array weights{gradients.weight_ih, gradients.weight_hh};
    const std::array biases{gradients.bias_ih, gradients.bias_hh};
    float* const sums = sums_.reserve(3 * pass_.padded * (input + hidden + 2));
    const std::array sides{GradientJob{.inputs = inputs_.data(),
                                       .stride = pass_.input_stride,
                                       .width = input,
                                       .first_plane = candidate_plane,
                                       .sums = sums},
                           GradientJob{.inputs = pass_.states,
                                       .stride = pass_.padded,
                                       .width = hidden,
                                       .first_plane = reset_plane,
                                       .sums = sums + 3 * pass_.padded * (input + 1)}};
    if (pass_.call.learning_units != nullptr) {
      for (std::size_t side = 0; side < 2; ++side) {
        std::fill_n(weights[side], 3 * hidden * sides[side].width, 0.0F);
        std::fill_n(biases[side], 3 * hidden, 0.0F);
      }
    }
    const std::size_t blocks = weights_.learning_blocks();
    pool_.run([&](int thread) {
      const std::size_t first = 2 * blocks * thread / pool_.size();
      const std::size_t end = 2 * blocks * (thread + 1) / pool_.size();
      for (std::size_t side = 0; side < 2; ++side) {
        GradientJob job = sides[side];
        job.first_block = std::clamp(first, side * blocks, (side + 1) * blocks) - side * blocks;
        job.end_block = std::clamp(end, side * blocks, (side + 1) * blocks) - side * blocks;
        simd_.sum_gradients(pass_, job);
        weights_.export_gradients(job, weights[side], biases[side]);
      }
    });
  }

  ThreadPool& pool_;
  const Simd& simd_;
  PackedWeights weights_;
  Pass pass_;
  std::vector<std::vector<int>> shares_;
  std::vector<std::int32_t> slot_of_word_;
  std::vector<std::int32_t> distinct_words_;
  std::vector<std::int32_t> gate_rows_;
  Buffer inputs_, gates_, states_, state_gradients_, carried_, sums_;
};

}  // namespace
}  // namespace cpu

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const cpu::Simd* simd : cpu::supported_simd()) names.emplace_back(simd->name);
  return names;
}

std::unique_ptr<Gru> make_cpu_gru(ThreadPool& pool, std::string_view instruction_set) {
  for (const cpu::Simd* simd : cpu::supported_simd()) {
    if (simd->name == instruction_set) return std::make_unique<cpu::CpuGru>(pool, *simd);
  }
  throw InputError("this processor cannot run {} code; set run.simd to auto",
                   quote(instruction_set));
}

}  // namespace kan
