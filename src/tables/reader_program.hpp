#pragma once

#include "tables/byte_source.hpp"

namespace kan {

/// The output of the program in libexec that reads such a file. Their libraries are large and meet
/// files from anywhere, so they run apart, under a cap on memory. Throws InputError.
std::unique_ptr<ByteSource> run_reader_program(const Path& file, Container container,
                                               const std::string& sheet);

}  // namespace kan
