#include "apps/cli/coloured_words.hpp"

#include <unistd.h>

#include <array>
#include <cmath>
#include <cstdlib>

#include "base/error.hpp"

namespace kan::cli {

bool shows_colours() {
  const char* const refusal = std::getenv("NO_COLOR");
  return isatty(STDOUT_FILENO) == 1 && (refusal == nullptr || *refusal == '\0');
}

std::string coloured_words(const Json& answer) {
  if (!answer.value("explanation", Json()).is_array()) return to_line(answer);
  // Backgrounds of the 256 colours, from faint to strong, under black letters.
  constexpr std::array greens{194, 157, 83};
  constexpr std::array reds{224, 217, 203};
  double largest = 1e-9;
  for (const Json& word : answer["explanation"])
    largest = std::max(largest, std::abs(word["weight"].get<double>()));

  std::string line =
      fmt::format("\x1b[1m{}\x1b[0m {:.2f}  ", printable(answer["label"].get<std::string>()),
                  answer["probability"].get<double>());
  for (std::size_t end = 0; const Json& word : answer["explanation"]) {
    if (end > 0 && word["start"] > end) line += ' ';
    end = word["end"];
    const double weight = word["weight"];
    const auto strength =
        static_cast<std::size_t>(std::lround(std::abs(weight) / largest * greens.size()));
    const std::string text = printable(word["text"].get<std::string>());
    line += strength == 0 ? text
                          : fmt::format("\x1b[30;48;5;{}m{}\x1b[0m",
                                        (weight > 0 ? greens : reds).at(strength - 1), text);
  }
  return line + "\n";
}

}  // namespace kan::cli
