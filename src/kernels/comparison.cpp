#include "kernels/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <list>
#include <map>
#include <vector>

#include "base/random.hpp"
#include "kernels/cpu_gru.hpp"

namespace kan {
namespace {

using Values = std::vector<float>;
using Results = std::map<std::string, Values>;

class HostMemory final : public DeviceMemory {
 public:
  void* upload(const void* host, std::size_t bytes) override {
    const auto* const first = static_cast<const std::byte*>(host);
    return copies_.emplace_back(first, first + bytes).data();
  }
  void download(void* host, const void* device, std::size_t bytes) override {
    std::memcpy(host, device, bytes);
  }

 private:
  std::list<std::vector<std::byte>> copies_;
};

/// One problem's buffers on a device. The inputs depend only on the order in which they are drawn.
class Buffers {
 public:
  explicit Buffers(DeviceMemory& memory) : memory_(memory) {}

  template <typename Draw>
  auto* input(std::size_t count, const Draw& draw) {
    std::vector<decltype(draw(random_))> values(count);
    for (auto& value : values) value = draw(random_);
    return place(values);
  }

  float* uniform(std::size_t count, double low, double high) {
    return input(count,
                 [&](Random& random) { return static_cast<float>(random.uniform(low, high)); });
  }

  float* zeros_and_ones(std::size_t count) {
    return input(count, [](Random& random) { return random.below(4) > 0 ? 1.0F : 0.0F; });
  }

  /// It starts as NaN, so that anything left unwritten shows.
  float* result(const std::string& name, std::size_t count) {
    return result(name, place(Values(count, NAN)), count);
  }
  float* result(const std::string& name, float* values, std::size_t count) {
    results_[name] = {values, count};
    return values;
  }

  Results download() {
    Results results;
    for (const auto& [name, values] : results_) {
      Values& host = results[name] = Values(values.size());
      memory_.download(host.data(), values.data(), values.size_bytes());
    }
    return results;
  }

 private:
  template <typename Number>
  Number* place(const std::vector<Number>& values) {
    return static_cast<Number*>(memory_.upload(values.data(), values.size() * sizeof(Number)));
  }

  DeviceMemory& memory_;
  Random random_{Key().with("comparison")};
  std::map<std::string, std::span<float>> results_;
};

/// The larger of two errors: of the whole, against its norm, and a quarter of the worst value's,
/// against the largest value. The second shows a fault in a few values.
double relative_error(const Values& found, const Values& expected) {
  double error = 0;
  double size = 0;
  double worst = 0;
  double largest = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const double difference = std::abs(static_cast<double>(found[i]) - expected[i]);
    error += difference * difference;
    size += static_cast<double>(expected[i]) * expected[i];
    worst = std::max(worst, difference);
    largest = std::max<double>(largest, std::abs(expected[i]));
  }
  if (error == 0) return 0;
  return std::isfinite(error) ? std::max(std::sqrt(error / size), worst / largest / 4) : INFINITY;
}

/// `solve` runs twice on the candidate, since a race need not change a result by much.
template <typename Solve, typename Tolerance>
std::string judge(const Solve& solve, const Results& expected, const Tolerance& tolerance) {
  const Results found = solve();
  for (const auto& [name, values] : expected) {
    const double error = relative_error(found.at(name), values);
    if (error > tolerance(name)) return fmt::format("{} is off by {:.2g}", name, error);
  }
  return solve() == found ? "" : "it does not repeat its own bits";
}

// The limits keep the CPU's part to about a second. They still span several launches of sequences.
std::vector<std::int32_t> offsets_for(const Workload& workload) {
  constexpr int most_sequences = 300;
  constexpr int most_steps = 1024;
  constexpr int token_budget = 6000;
  const int longest = std::clamp(workload.max_tokens, 1, most_steps);
  Random random(Key().with("lengths"));
  std::vector<std::int32_t> offsets{0, 1, 1 + longest};
  for (int i = 2; i < std::min(workload.batch_size, most_sequences); ++i) {
    const int most = offsets.back() < token_budget ? longest : std::min(longest, 3);
    const double share = random.uniform();
    offsets.push_back(offsets.back() + 1 + static_cast<int>(share * share * most));
  }
  return offsets;
}

/// With last states it is a step of the main phase, with words, dropout and closed units. With all
/// states it reads plain inputs, as a GRU on top of another does.
Results solve_gru(Gru& gru, const GruShape& shape, std::span<const std::int32_t> offsets,
                  GruOutput output, DeviceMemory& memory) {
  Buffers buffers(memory);
  const std::size_t gates = std::size_t{3} * shape.hidden;
  const double bound = 1 / std::sqrt(std::max(shape.input, shape.hidden));
  GruCall call{.input = shape.input,
               .hidden = shape.hidden,
               .activation = shape.activation,
               // Large biases make some units remember for long, so that early steps count too.
               .weights = {buffers.uniform(gates * shape.input, -2 * bound, 2 * bound),
                           buffers.uniform(gates * shape.hidden, -bound, bound),
                           buffers.uniform(gates, -0.5, 0.5), buffers.uniform(gates, -1, 3)},
               .offsets = offsets,
               .table_rows = offsets.back(),
               .output = output};
  call.table = buffers.uniform(std::size_t{1} * call.table_rows * shape.input, -1, 1);
  if (output == GruOutput::last_state) {
    call.learning_units = buffers.zeros_and_ones(shape.hidden);
    call.rows =
        buffers.input(call.tokens(), [&](Random& random) { return random.below(call.table_rows); });
    call.dropout_keys = buffers.input(
        call.tokens(), [](Random& random) { return static_cast<std::uint32_t>(random.bits()); });
    call.dropout_rate = 0.5F;
  }
  const std::size_t outputs = std::size_t{1} * call.output_rows() * shape.hidden;
  gru.forward(call, buffers.result("the output without a tape", outputs));
  call.keep_tape = true;
  gru.forward(call, buffers.result("the output", outputs));
  gru.backward(buffers.uniform(outputs, -1e-3, 1e-3),
               {buffers.result("the gradient of weight_ih", gates * shape.input),
                buffers.result("the gradient of weight_hh", gates * shape.hidden),
                buffers.result("the gradient of bias_ih", gates),
                buffers.result("the gradient of bias_hh", gates)});
  return buffers.download();
}

Results solve_step(StepKernels& kernels, const Workload& workload, DeviceMemory& memory) {
  Buffers buffers(memory);
  constexpr std::size_t classes = 3;
  const std::size_t rows = workload.batch_size;
  const std::size_t hidden = workload.shape.hidden;
  const double bound = 1 / std::sqrt(hidden);
  kernels.head(
      {rows, hidden, classes, buffers.uniform(rows * hidden, -1, 1), buffers.zeros_and_ones(hidden),
       buffers.uniform(classes * hidden, -bound, bound), buffers.uniform(classes, -1, 1),
       buffers.input(rows, [](Random& random) -> std::int64_t { return random.below(classes); }),
       1.0F / static_cast<float>(rows), buffers.uniform(rows * (classes + 1), 0, 1),
       buffers.result("the loss", 1), buffers.result("the states' gradient", rows * hidden),
       buffers.result("the head's gradient", classes * hidden),
       buffers.result("the gradient of the head's bias", classes)});

  const std::size_t size = 3 * hidden * hidden;
  const SoftMaskCall mask{3 * hidden,
                          hidden,
                          buffers.uniform(size, -1, 1),
                          buffers.uniform(hidden, -1, 1),
                          2,
                          buffers.uniform(SoftMaskCall::strips * hidden, 0, 1)};
  kernels.mask_columns(mask, buffers.result("the masked weight", size));
  float* const gradient = buffers.uniform(size, -1, 1);
  kernels.unmask_gradient(mask, buffers.result("the unmasked gradient", gradient, size),
                          buffers.result("the embedding's gradient", hidden));
  return buffers.download();
}

}  // namespace

std::string find_mismatch(Gru& candidate, bool rounds, const Workload& workload,
                          DeviceMemory& memory) {
  const auto tolerance = [&](const std::string& name) {
    const double usual = rounds ? 3e-3 : 1e-4;
    // Rounding carries a few values across the leaky clip's kinks, where its slope jumps.
    const bool jumps =
        workload.shape.activation == Activation::leaky_clip && name.starts_with("the gradient");
    return jumps ? std::sqrt(usual) : usual;
  };
  ThreadPool pool(1);
  const auto reference = make_cpu_gru(pool, instruction_sets().front());
  const std::vector<std::int32_t> offsets = offsets_for(workload);
  for (const GruOutput output : {GruOutput::last_state, GruOutput::all_states}) {
    HostMemory host;
    const std::string mismatch =
        judge([&] { return solve_gru(candidate, workload.shape, offsets, output, memory); },
              solve_gru(*reference, workload.shape, offsets, output, host), tolerance);
    if (!mismatch.empty()) return mismatch;
  }
  return "";
}

std::string find_mismatch(StepKernels& candidate, const Workload& workload, DeviceMemory& memory) {
  HostMemory host;
  return judge([&] { return solve_step(candidate, workload, memory); },
               solve_step(*make_cpu_step_kernels(), workload, host),
               [](const std::string& /*name*/) { return 1e-4; });
}

}  // namespace kan
