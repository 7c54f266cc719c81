#include "papers/lcrf/conllu.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace kan::aspects {
namespace {

class Reader {
 public:
  explicit Reader(LineReader& lines) : lines_(lines) {}

  Sentences read() && {
    while (const auto line = lines_.next()) {
      if (trim(*line).empty()) {
        end_sentence();
      } else if (!line->starts_with('#')) {
        add_row(split(*line, '\t'));
      }
    }
    end_sentence();
    if (sentences_.empty())
      throw InputError("{}:1: there is no sentence; make the file with launch/parse.sh",
                       lines_.name());
    for (Sentence& sentence : sentences_)
      sentence.labels.resize(labelled_ ? sentence.tokens.size() : 0);
    return std::move(sentences_);
  }

 private:
  void add_row(const std::vector<std::string_view>& cells) {
    constexpr std::size_t columns = 10;
    if (cells.size() != columns) {
      throw InputError(
          "{}: found {} where CoNLL-U has 10 with tabs between; launch/parse.sh makes it from "
          "reviews",
          lines_.place(), count_of(cells.size(), "column"));
    }
    // Several words in one token, and words that are only implied.
    if (cells[0].find_first_of("-.") != std::string_view::npos) return;
    if (parse_number<std::size_t>(cells[0]) != open_.tokens.size() + 1) {
      throw InputError(
          "{}: the id is {} where {} is next; mend it, or end the last sentence with a blank line",
          lines_.place(), quote(cells[0]), open_.tokens.size() + 1);
    }
    const auto head = parse_number<int>(cells[6]);
    if (!head || *head < 0 || *head == std::ssize(open_.tokens) + 1 || trim(cells[1]).empty()) {
      throw InputError(
          "{}: a token needs a word, and as its head 0 or another token's id, not {}; parse the "
          "file again",
          lines_.place(), quote(cells[6]));
    }
    rows_.push_back(lines_.line_number());
    open_.tokens.push_back({ascii_lower(printable(cells[1])),
                            std::string(cells[cells[4] == "_" ? 3 : 4]), *head - 1,
                            std::string(cells[7])});
    open_.labels.push_back(label_in(cells[9]));
  }

  Label label_in(std::string_view notes) {
    for (const std::string_view note : split(trim(notes), '|')) {
      if (!note.starts_with("Aspect=")) continue;
      labelled_ = true;
      if (note == "Aspect=O") return outside;
      if (note == "Aspect=B") return beginning;
      // Published labels sometimes start an aspect with I.
      if (note == "Aspect=I")
        return open_.labels.empty() || open_.labels.back() == outside ? beginning : inside;
      throw InputError("{}: {} is no label; write Aspect=B, Aspect=I or Aspect=O", lines_.place(),
                       quote(note));
    }
    return outside;
  }

  void end_sentence() {
    if (open_.tokens.empty()) return;
    for (std::size_t i = 0; i < open_.tokens.size(); ++i) {
      if (open_.tokens[i].head < std::ssize(open_.tokens)) continue;
      throw InputError("{}:{}: the head {} lies beyond the sentence's {}; parse the file again",
                       lines_.name(), rows_[i], open_.tokens[i].head + 1,
                       count_of(open_.tokens.size(), "token"));
    }
    open_.line = rows_[0];
    sentences_.push_back(std::exchange(open_, {}));
    rows_.clear();
  }

  LineReader& lines_;
  Sentences sentences_;
  Sentence open_;
  std::vector<std::int64_t> rows_;
  bool labelled_ = false;
};

}  // namespace

std::string Sentence::text(std::size_t first, std::size_t end) const {
  std::string joined;
  for (std::size_t i = first; i < end; ++i) joined += (i == first ? "" : " ") + tokens[i].word;
  return joined;
}

Sentences read_conllu(LineReader lines) { return Reader(lines).read(); }

std::map<std::string, Path> find_conllu(const Path& place) {
  const auto unpacked = [](const Path& file) {
    return file.extension() == ".gz" ? file.stem() : file.filename();
  };
  if (!is_directory(place)) return {{printable(unpacked(place).stem().string()), place}};
  std::map<std::string, Path> found;
  for (const Path& file : std::filesystem::directory_iterator(place)) {
    const Path name = unpacked(file);
    if (name.extension() != ".conllu" || name.string().starts_with('.')) continue;
    if (!found.emplace(printable(name.stem().string()), file).second) {
      throw InputError("{} is there both plain and gzipped; remove one", show(file));
    }
  }
  if (found.empty())
    throw InputError("{} holds no NAME.conllu; make them with launch/parse.sh", show(place));
  return found;
}

}  // namespace kan::aspects
