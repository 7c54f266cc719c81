#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "clients/aspects/chain.hpp"
#include "tables/line_reader.hpp"

namespace kan::aspects {

struct Token {
  std::string word;  ///< in lower case
  std::string tag;
  int head = -1;  ///< the index of another token; -1 for the root
  std::string relation;
};

struct Sentence {
  std::vector<Token> tokens;
  Labelling labels;  ///< empty if the file has none
  std::int64_t line = 0;

  /// Tokens `first` to `end`, with spaces between.
  [[nodiscard]] std::string text(std::size_t first, std::size_t end) const;
};
using Sentences = std::vector<Sentence>;

/// Labels are Aspect=B, I or O in the last column; a token without one is O. Throws InputError,
/// naming the line, also if there is no sentence.
Sentences read_conllu(LineReader lines);

/// NAME.conllu, plain or gzipped, by name: those of a folder, or one file.
std::map<std::string, Path> find_conllu(const Path& place);

}  // namespace kan::aspects
