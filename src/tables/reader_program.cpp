#include "tables/reader_program.hpp"

#include <sys/wait.h>

#include <array>
#include <cmath>
#include <utility>

#include "base/child_process.hpp"
#include "base/error.hpp"
#include "base/installation.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace kan {
namespace {

class ProgramBytes final : public ByteSource {
 public:
  // Its libraries are its own, whatever a site's modules have put in the environment.
  ProgramBytes(Path file, Container container, const Path& program, const std::string& sheet)
      : file_(std::move(file)),
        container_(container),
        packed_(file_size(file_)),
        child_(program, {file_.string(), sheet}, ChildProcess::Environment::empty) {}

  bool append_to(std::string& bytes) override {
    if (ended_) return false;
    const std::size_t kept = bytes.size();
    while (!ended_ && bytes.size() - kept < 1 << 20) ended_ = !child_.append_output(bytes);
    require_modest_growth(file_, packed_, unpacked_ += bytes.size() - kept);
    if (ended_) require_success();
    return bytes.size() > kept;
  }

  [[nodiscard]] bool ready() const override { return true; }
  [[nodiscard]] Container container() const override { return container_; }

 private:
  void require_success() {
    const std::string complaint = child_.complaint();
    const int status = child_.wait(INFINITY).value_or(0);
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
  ChildProcess child_;
  bool ended_ = false;
};

Path find_reader(const char* name) {
  const Path relative = Path("libexec/kan_dist/readers") / name;
  if (installed_file(relative).empty() && !part_builder().empty()) {
    log::info("building the readers of such files (first use only)");
    ChildProcess builder(part_builder(), {"readers"}, ChildProcess::Environment::inherited);
    if (builder.wait(INFINITY) != 0)
      throw Error("the readers could not be built: {}", trim(builder.complaint()));
  }
  return installed_file(relative);
}

}  // namespace

std::unique_ptr<ByteSource> run_reader_program(const Path& file, Container container,
                                               const std::string& sheet) {
  constexpr std::array programs{std::pair{"unpack", "compressed with bzip2, xz or zstd"},
                                std::pair{"read_workbook", "a workbook"},
                                std::pair{"read_parquet", "Parquet"}};
  const auto& [name, kind] = programs.at(static_cast<std::size_t>(container));
  const Path program = find_reader(name);
  if (program.empty()) {
    throw InputError(
        "{} is {}, which this kan_dist was built without; give it as CSV or text, or use {} "
        "(docs/install.md)",
        show(file), kind,
        container == Container::workbook ? "the small or the full package" : "the full package");
  }
  return std::make_unique<ProgramBytes>(file, container, program, sheet);
}

}  // namespace kan
