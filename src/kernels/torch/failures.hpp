#pragma once

#include <c10/util/Exception.h>
#include <new>
#include "base/error.hpp"

namespace kan {

/// Runs `work`, turning LibTorch's failures and a lack of memory into messages for the user.
template <typename Work>
auto explaining_failures(const Work& work) {
  const auto out_of_memory = [] {
    return Error(
        "out of memory. Lower run.runs_per_rank, train.batch_size or train.max_tokens; on a GPU, "
        "see with nvidia-smi what else uses it, or use `run.device` cpu");
  };
  try {
    return work();
  } catch (const std::bad_alloc&) {
    throw out_of_memory();
  } catch (const c10::OutOfMemoryError&) {
    throw out_of_memory();
  } catch (const c10::Error& error) {
    throw Error("LibTorch failed: {}", error.what_without_backtrace());
  }
}

}  // namespace kan
