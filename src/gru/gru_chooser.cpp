#include "gru/gru_chooser.hpp"

#include <sys/wait.h>

#include <vector>

#include "base/child_process.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace kan {

std::optional<CudaGru> GruChooser::choose(const GruShape& shape) {
  const std::scoped_lock lock(mutex_);
  if (!chosen_.contains(shape)) chosen_[shape] = first_sound(shape);
  return chosen_.at(shape);
}

std::optional<CudaGru> GruChooser::first_sound(const GruShape& shape) const {
  std::vector<CudaGru> kinds;
  if (given_.rounds && given_.compute_major >= 9 && shape.hidden <= most_cluster_units)
    kinds.push_back(CudaGru::cluster_fp16);
  kinds.push_back(given_.rounds ? CudaGru::graphed_tf32 : CudaGru::graphed_fp32);
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    const std::string fault = find_fault(kinds[i], shape);
    if (fault.empty()) {
      log::info("GPU {}: the GRU {} matches the CPU's at {} inputs and {} units", given_.gpu,
                name_of(kinds[i]), shape.input, shape.hidden);
      return kinds[i];
    }
    log::warn(
        "GPU {}: the GRU {} failed its check at {} inputs and {} units ({}); going on with {}",
        given_.gpu, name_of(kinds[i]), shape.input, shape.hidden, fault,
        i + 1 < kinds.size() ? name_of(kinds[i + 1]) : "cuDNN");
  }
  return std::nullopt;
}

std::string GruChooser::find_fault(CudaGru kind, const GruShape& shape) const {
  if (given_.checker.empty()) return "the program check_kernels is not installed";
  std::vector<std::string> arguments{std::string(name_of(kind))};
  for (const int number :
       {given_.gpu, shape.input, shape.hidden, static_cast<int>(shape.activation),
        given_.batch_size, given_.max_tokens})
    arguments.push_back(std::to_string(number));
  try {
    ChildProcess check(given_.checker, arguments, ChildProcess::Environment::inherited);
    const std::optional<int> status = check.wait(given_.seconds);
    if (!status) return fmt::format("it did not end in {:.3g} s", given_.seconds);
    if (WIFSIGNALED(*status)) return fmt::format("it was ended by signal {}", WTERMSIG(*status));
    std::string verdict;
    check.append_output(verdict);
    if (*status == 0 && verdict == "sound\n") return "";
    if (verdict.empty()) verdict = check.complaint();
    return trim(verdict).empty() ? "it gave no verdict" : printable(trim(verdict).substr(0, 300));
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace kan
