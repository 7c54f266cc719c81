#include "apps/cli/hand_over.hpp"
#include <unistd.h>

#include <cerrno>

#include "apps/cli/commands.hpp"
#include "apps/cli/config_text.hpp"
#include "base/installation.hpp"
#include "base/stop.hpp"

namespace kan::cli {
namespace {

Path near_program(const char* relative) {
  return (canonical(Path("/proc/self/exe")).parent_path() / relative).lexically_normal();
}

}  // namespace

bool stands_alone() {
  return !exists(near_program(KAN_TRAINER_FROM_BIN)) && exists(near_program("../share/kan_dist"));
}

void hand_over(std::span<char*> own_arguments) {
  Path trainer = near_program(KAN_TRAINER_FROM_BIN);
  std::vector<char*> arguments(own_arguments.begin(), own_arguments.end());
  std::string part = "trainer";
  if (!exists(trainer) && !part_builder().empty()) {
    trainer = part_builder();
    arguments.insert(arguments.begin() + 1, part.data());
  }
  arguments.push_back(nullptr);
  carry_piped_configs_over_exec();
  carry_stop_request_over_exec();
  execv(trainer.c_str(), arguments.data());
  const int failure = errno;
  throw Error("this needs the trainer, and {} cannot be started: {}. Install the full package",
              show(trainer), std::generic_category().message(failure));
}

}  // namespace kan::cli
