#pragma once

#include <sys/resource.h>

#include <cstdio>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

/// What the programs that turn a file into text share. data/reader_program.cpp starts one as
/// PROGRAM FILE SHEET, reads its output, and passes on what it says on standard error.
namespace kan::readers {

inline void write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size())
    throw std::runtime_error("nobody is reading");
}

/// Appends a cell to a row of CSV, with a comma after it.
inline void add_cell(std::string& row, std::string_view cell) {
  if (!cell.empty()) row += '"';
  for (const char byte : cell) row.append(byte == '"' ? 2 : 1, byte);
  row += cell.empty() ? "," : "\",";
}

inline void write_row(std::string& row) {
  if (!row.empty()) row.pop_back();
  write(row += '\n');
  row.clear();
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
