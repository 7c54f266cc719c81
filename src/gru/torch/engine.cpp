#include "gru/torch/engine.hpp"

#include <ATen/Parallel.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/AutogradState.h>

#include <algorithm>

#include "gru/torch/device.hpp"
#include "kernels/thread_pool.hpp"

namespace kan {

Engine::Engine(at::Tensor table, Comm& group) : table_(std::move(table)), group_(group) {
  flush_denormals();
  at::init_num_threads();
  // Otherwise all the engines of a GPU would queue for one backward thread.
  c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
}

void Engine::use_table(const EmbeddingTable& table) { table_ = upload(view_of(table)); }

std::shared_ptr<Gru> Engine::borrow_gru(const GruShape& shape) {
  auto& grus = grus_[*borrowed_.insert(gru_name(shape)).first];
  const auto idle = std::ranges::find(grus, 1, &std::shared_ptr<Gru>::use_count);
  return idle != grus.end() ? *idle : grus.emplace_back(make_gru(shape));
}

Comm& group_of(const Engine& engine) { return engine.group(); }
std::string name_of_gru(Engine& engine, const GruShape& shape) { return engine.gru_name(shape); }
void use_table(Engine& engine, const EmbeddingTable& table) {
  explaining_failures([&] { engine.use_table(table); });
}

at::Tensor view_of(const EmbeddingTable& table) {
  return at::from_blob(const_cast<float*>(table.values.data()), {table.rows(), table.width});
}

}  // namespace kan
