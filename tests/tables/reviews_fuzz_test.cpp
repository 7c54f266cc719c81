// Seeded properties of the review parsers. KAN_FUZZ_ROUNDS lengthens them; CI also runs them under
// the sanitizers.
#include <fmt/ranges.h>

#include <array>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/random.hpp"
#include "base/text.hpp"
#include "support/scratch.hpp"
#include "tables/encoding.hpp"
#include "tables/record_reader.hpp"

namespace kan {
namespace {

using namespace std::string_view_literals;
using Pairs = std::vector<std::pair<std::string, std::string>>;

constexpr std::array pieces{"\""sv,   "'"sv,   ","sv,   ";"sv,    "\t"sv,   "|"sv,     "\n"sv,
                            "\r\n"sv, "\\"sv,  " "sv,   "{"sv,    "}"sv,    "["sv,     "]"sv,
                            "\0"sv,   "é"sv,   "😀"sv,  "word"sv, "text"sv, "label"sv, "1"sv,
                            ":"sv,    "\\u"sv, "\\x"sv, "\"\""sv};

int rounds() {
  const char* given = std::getenv("KAN_FUZZ_ROUNDS");
  return parse_number<int>(given == nullptr ? "" : given).value_or(1500);
}

Pairs random_reviews(Random& random) {
  Pairs reviews(1 + random.below(8));
  for (auto& [text, label] : reviews) {
    text = "it was ";
    for (int i = random.below(10); i > 0; --i) text += pieces.at(random.below(pieces.size()));
    text += " so";
    label = random.below(2) == 0 ? "pos" : "neg";
  }
  return reviews;
}

std::string escaped(const std::string& text, const std::map<char, std::string>& escapes) {
  std::string result;
  for (const char letter : text)
    result += escapes.contains(letter) ? escapes.at(letter) : std::string{letter};
  return result;
}

/// As Python's csv module, repr and json would write them.
std::string write(const Pairs& reviews, Random& random) {
  const int format = random.below(6);
  const std::string end = random.below(2) == 0 ? "\n" : "\r\n";
  const char separator = ",;|"[random.below(3)];
  Names records;
  if (format < 3) records.push_back(fmt::format("label{0}id{0}text", separator));
  for (const auto& [text, label] : reviews) {
    if (format < 3) {
      const bool wrap =
          format == 0 || text.find_first_of(std::string("\"\r\n") + separator) != std::string::npos;
      records.push_back(fmt::format("{1}{0}7{0}{2}", separator, label,
                                    wrap ? '"' + escaped(text, {{'"', "\"\""}}) + '"' : text));
    } else if (format == 3) {
      records.push_back(fmt::format(
          "{{'text': u'{}', 'label': '{}'}}",
          escaped(text,
                  {{'\\', "\\\\"}, {'\'', "\\'"}, {'\n', "\\n"}, {'\r', "\\r"}, {'\0', "\\x00"}}),
          label));
    } else {
      records.push_back(nlohmann::json{{"text", text}, {"label", label}}.dump(
          format == 4 ? -1 : 2, ' ', random.below(2) == 0));
    }
  }
  if (format == 5) return fmt::format("[{}]", fmt::join(records, ","));
  return fmt::format("{}{}", fmt::join(records, end), random.below(2) == 0 ? end : "");
}

Pairs read(const std::string& bytes, const ReadOptions& options, Purpose purpose) {
  RecordReader reader(LineReader::over(bytes, "fuzz"), options, purpose);
  Pairs reviews;
  while (const auto record = reader.next()) {
    reviews.emplace_back(record->text.value_or(""), record->label);
    if (reviews.size() > bytes.size()) throw Error("the reader does not advance");
  }
  return reviews;
}

TEST(Fuzz, WhatIsWrittenIsReadBack) {
  for (int round = 0; round < rounds(); ++round) {
    Random random(Key(1).with(round));
    const Pairs reviews = random_reviews(random);
    const std::string bytes = write(reviews, random);
    Pairs found;
    ASSERT_NO_THROW(found = read(bytes, {}, Purpose::labelled)) << printable(bytes);
    // In a table, a quote loses one backslash before it, as some writers add one.
    Pairs expected = reviews;
    for (auto& [text, label] : expected) {
      if (!bytes.starts_with("label")) break;
      for (std::size_t at = 0; (at = text.find("\\\"", at)) != std::string::npos; ++at)
        text.erase(at, 1);
    }
    ASSERT_EQ(found, expected) << printable(bytes);
  }
}

TEST(Fuzz, AFrameIsReadBackInEachOfPandasLayouts) {
  for (int round = 0; round < rounds() / 5; ++round) {
    Random random(Key(4).with(round));
    Pairs reviews = random_reviews(random);
    reviews.resize(reviews.size() + 11, {"it was so", "pos"});
    nlohmann::json by_column;
    nlohmann::json by_row;
    nlohmann::json lists;
    nlohmann::json parts{{"columns", {"label", "text"}}};
    for (int row = 0; auto& [text, label] : reviews) {
      std::erase(text, '\\');
      const std::string key = std::to_string(row++);
      by_column["text"][key] = by_row[key]["text"] = text;
      by_column["label"][key] = by_row[key]["label"] = label;
      lists["text"].push_back(text);
      lists["label"].push_back(label);
      parts["data"].push_back({label, text});
    }
    for (const nlohmann::json& layout : {by_column, by_row, lists, parts})
      ASSERT_EQ(read(layout.dump(random.below(2) == 0 ? -1 : 1), {}, Purpose::labelled), reviews)
          << layout;
  }
}

TEST(Fuzz, EveryLineOfAnUnquotedTsvIsAReview) {
  for (int round = 0; round < rounds(); ++round) {
    Random random(Key(2).with(round));
    const Pairs reviews = random_reviews(random);
    const bool text_first = random.below(2) == 0;
    std::string bytes = text_first ? "text\tlabel\n" : "label\ttext\n";
    for (const auto& [text, label] : reviews) {
      const std::string line = std::string(random.below(2), '"') +
                               escaped(text, {{'\t', " "}, {'\n', " "}}) +
                               std::string(random.below(2), '"');
      bytes +=
          text_first ? fmt::format("{}\t{}\n", line, label) : fmt::format("{}\t{}\n", label, line);
    }
    const Pairs found = read(bytes, {}, Purpose::labelled);
    ASSERT_TRUE(std::ranges::equal(std::views::values(found), std::views::values(reviews)))
        << printable(bytes);
  }
}

TEST(Fuzz, DamageGivesTextOrAnInputError) {
  for (int round = 0; round < 4 * rounds(); ++round) {
    Random random(Key(3).with(round));
    std::string bytes = write(random_reviews(random), random);
    for (int edits = 1 + random.below(6); edits > 0; --edits) {
      const std::size_t at = random.below(3) == 0 ? 0 : random.below(bytes.size() + 1);
      const std::string noise = random.below(4) == 0
                                    ? std::string{static_cast<char>(random.below(256))}
                                    : std::string(pieces.at(random.below(pieces.size())));
      bytes.replace(at, random.below(1 + random.below(40)), noise);
    }
    ReadOptions options;
    options.skip_bad = random.below(2) == 0;
    options.format =
        std::array{"auto", "auto", "auto", "csv", "json", "fasttext"}.at(random.below(6));
    if (random.below(8) == 0) options.header = random.below(2) == 0;
    if (random.below(8) == 0) options.text_columns = {"2"};
    try {
      for (const auto& [text, label] :
           read(bytes, options, static_cast<Purpose>(random.below(2)))) {
        ASSERT_TRUE(is_utf8(text) && is_utf8(label)) << printable(bytes);
      }
    } catch (const InputError& error) {
      ASSERT_THAT(error.what(), testing::StartsWith("fuzz")) << printable(bytes);
    }
  }
}

}  // namespace
}  // namespace kan
