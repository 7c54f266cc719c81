#include "data/reader_program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <utility>

#include "core/error.hpp"
#include "core/installation.hpp"
#include "core/text.hpp"

namespace kan {
namespace {

struct Pipe {
  Pipe() {
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
      throw Error("cannot open a pipe; raise the limit on open files");
  }
  ~Pipe() {
    for (const int end : ends) close(end);
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;

  /// False at the end.
  bool append_to(std::string& bytes) const {
    std::array<char, 1 << 16> piece;  // NOLINT(*-member-init): read fills it
    ssize_t count = 0;
    while ((count = read(ends[0], piece.data(), piece.size())) < 0) {
      if (errno != EINTR) return false;
    }
    bytes.append(piece.data(), count);
    return count > 0;
  }

  std::array<int, 2> ends{-1, -1};
};

class ProgramBytes final : public ByteSource {
 public:
  ProgramBytes(Path file, Container container, std::string program, std::string sheet)
      : file_(std::move(file)), container_(container), packed_(file_size(file_)) {
    std::string name = file_.string();
    const std::array<char*, 4> arguments{program.data(), name.data(), sheet.data(), nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output_.ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, complaint_.ends[1], STDERR_FILENO);
    // Its libraries are its own, whatever a site's modules have put in the environment.
    const std::array<char*, 1> environment{};
    const int failure = posix_spawn(&child_, program.c_str(), &actions, nullptr, arguments.data(),
                                    environment.data());
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0)
      throw Error("cannot start {}: {}", show(program), std::generic_category().message(failure));
    for (Pipe* pipe : {&output_, &complaint_}) close(std::exchange(pipe->ends[1], -1));
  }

  ~ProgramBytes() override {
    if (child_ > 0) kill(child_, SIGKILL);
    if (child_ > 0) wait_for_child();
  }
  ProgramBytes(const ProgramBytes&) = delete;
  ProgramBytes& operator=(const ProgramBytes&) = delete;

  bool append_to(std::string& bytes) override {
    const std::size_t kept = bytes.size();
    bool more = child_ > 0;
    while (more && bytes.size() - kept < 1 << 20) more = output_.append_to(bytes);
    require_modest_growth(file_, packed_, unpacked_ += bytes.size() - kept);
    if (!more && child_ > 0) require_success();
    return bytes.size() > kept;
  }

  [[nodiscard]] bool ready() const override { return true; }
  [[nodiscard]] Container container() const override { return container_; }

 private:
  int wait_for_child() {
    int status = 0;
    while (waitpid(child_, &status, 0) < 0 && errno == EINTR) {
    }
    child_ = 0;
    return status;
  }

  void require_success() {
    std::string complaint;
    complaint_.append_to(complaint);
    const int status = wait_for_child();
    if (status == 0 && complaint.empty()) return;
    constexpr int several_sheets = 3;
    const std::string cause = printable(trim(complaint).substr(0, 400));
    if (WIFEXITED(status) && WEXITSTATUS(status) == several_sheets)
      throw InputError("{}: give `data.sheet` one of its sheets: {}", show(file_), cause);
    throw InputError("{} cannot be read ({}); fetch it again, or save it as CSV", show(file_),
                     cause.empty() ? "it is damaged" : cause);
  }

  Path file_;
  Container container_;
  std::uint64_t packed_;
  std::uint64_t unpacked_ = 0;
  Pipe output_, complaint_;
  pid_t child_ = 0;
};

}  // namespace

std::unique_ptr<ByteSource> run_reader_program(const Path& file, Container container,
                                               const std::string& sheet) {
  constexpr std::array programs{std::pair{"unpack", "compressed with bzip2, xz or zstd"},
                                std::pair{"read_workbook", "a workbook"},
                                std::pair{"read_parquet", "Parquet"}};
  const auto& [name, kind] = programs.at(static_cast<std::size_t>(container));
  const Path program = installed_file(Path("libexec/kan_dist/readers") / name);
  if (program.empty()) {
    throw InputError(
        "{} is {}, which this kan_dist was built without; give it as CSV or text, or use the full "
        "package",
        show(file), kind);
  }
  return std::make_unique<ProgramBytes>(file, container, program.string(), sheet);
}

}  // namespace kan
