// The engine's shared part, and its CPU form.
#include "neural/engine.hpp"

#include <ATen/Parallel.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/AutogradState.h>

#include <algorithm>

#include "kan/core/text.hpp"
#include "kan/kernels/cpu_gru.hpp"
#include "neural/cpu_device.hpp"

namespace kan {

Engine::Engine(at::Tensor table, Comm& group) : table_(std::move(table)), group_(group) {
  flush_denormals();
  // LibTorch gets only small tensors here, and on one thread its sums have one order.
  at::set_num_threads(1);
  // Otherwise all the engines of a card would queue for one backward thread.
  c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
}

std::shared_ptr<Gru> Engine::borrow_gru() {
  const auto idle = std::ranges::find(grus_, 1, &std::shared_ptr<Gru>::use_count);
  return idle != grus_.end() ? *idle : grus_.emplace_back(make_gru());
}

at::Tensor view_of(const EmbeddingTable& table) {
  return at::from_blob(const_cast<float*>(table.values.data()), {table.rows(), table.width});
}

namespace {

class CpuEngine final : public Engine {
 public:
  CpuEngine(const EmbeddingTable& table, Comm& group, int threads, std::string instruction_set)
      : Engine(view_of(table), group),
        pool_(threads),
        instruction_set_(std::move(instruction_set)) {}

  void sum(const at::Tensor& values) override {
    group().sum({values.data_ptr<float>(), static_cast<std::size_t>(values.numel())});
  }

  at::Tensor upload(const at::Tensor& host) override { return host; }

  Download download(const at::Tensor& values) override {
    return [copy = values.detach().clone()] { return copy; };
  }

 private:
  std::unique_ptr<Gru> make_gru() override { return make_cpu_gru(pool_, instruction_set_); }

  ThreadPool pool_;
  std::string instruction_set_;
};

class CpuDevice final : public Device {
 public:
  CpuDevice(int threads, std::string instruction_set)
      : threads_(threads), instruction_set_(std::move(instruction_set)) {}

  [[nodiscard]] std::string describe() const override {
    return fmt::format("the CPU ({}, {} a rank)", instruction_set_, count_of(threads_, "thread"));
  }
  [[nodiscard]] int threads() const override { return threads_; }

  std::shared_ptr<Engine> open(const EmbeddingTable& table, Comm& group) override {
    return std::make_shared<CpuEngine>(table, group, threads_, instruction_set_);
  }

 private:
  int threads_;
  std::string instruction_set_;
};

}  // namespace

std::unique_ptr<Device> make_cpu_device(int threads, std::string instruction_set) {
  return std::make_unique<CpuDevice>(threads, std::move(instruction_set));
}

}  // namespace kan
