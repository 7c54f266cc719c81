#pragma once

#include <sys/resource.h>

#include <cmath>
#include <cstdio>
#include <ctime>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "tables/readers/cells.hpp"

/// What the programs that turn a file into text share. tables/reader_program.cpp starts one as
/// PROGRAM FILE SHEET, reads its output, and passes on what it says on standard error.
namespace kan::readers {

inline void write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size())
    throw std::runtime_error("nobody is reading");
}

inline void write_line(std::string& line) {
  write(line += '\n');
  line.clear();
}

/// A spreadsheet's or pandas' day, counted from 1970, with its time if it has one.
inline std::string iso_time(double days) {
  constexpr double farthest = 3e6;
  if (!(std::abs(days) < farthest)) return "";
  const auto seconds = static_cast<std::time_t>(std::llround(days * 86'400));
  std::tm parts{};
  std::string text(32, 0);
  text.resize(std::strftime(text.data(), text.size(), seconds % 86'400 == 0 ? "%F" : "%F %T",
                            gmtime_r(&seconds, &parts)));
  return text;
}

inline int run(int count, char** arguments,
               const std::function<int(const char* file, std::string_view sheet)>& read) {
  constexpr rlim_t most_memory = rlim_t{1} << 30;
  const rlimit cap{most_memory, most_memory};
  setrlimit(RLIMIT_DATA, &cap);
  try {
    if (count != 3) throw std::runtime_error("only kan_dist starts this program");
    const std::span given(arguments, 3);
    const int status = read(given[1], given[2]);
    return std::fflush(stdout) == 0 ? status : 1;
  } catch (const std::bad_alloc&) {
    std::fputs("it needs over 1 GiB of memory", stderr);
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
  }
  return 1;
}

}  // namespace kan::readers
