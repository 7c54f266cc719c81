#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace kan {

/// Another program, whose output comes through pipes. It is killed if it outlives this object.
class ChildProcess {
 public:
  enum class Environment : std::uint8_t { inherited, empty };

  ChildProcess(const Path& program, std::vector<std::string> arguments, Environment environment);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  /// Waits for more of its standard output. False at the end.
  bool append_output(std::string& bytes) const { return output_.append_to(bytes); }
  /// The start of its standard error, once it has ended.
  [[nodiscard]] std::string complaint() const;

  /// Its status as waitpid gives it, or nothing if it still runs after `seconds`.
  std::optional<int> wait(double seconds);

 private:
  struct Pipe {
    Pipe();
    ~Pipe();
    Pipe(const Pipe&) = delete;
    Pipe& operator=(const Pipe&) = delete;

    bool append_to(std::string& bytes) const;

    std::array<int, 2> ends{-1, -1};
  };

  Pipe output_, errors_;
  pid_t id_ = 0;
  std::optional<int> status_;
};

}  // namespace kan
