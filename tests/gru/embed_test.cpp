#include "gru/vectors/embed.hpp"

#include <zip.h>
#include <zlib.h>

#include "base/random.hpp"
#include "base/state_file.hpp"
#include "support/scratch.hpp"
#include "tables/line_reader.hpp"

namespace kan {
namespace {

using test::refuses;
using testing::ElementsAre;

constexpr std::string_view glove = "the 0.5 -1\n. . . 1e-2 2\n2 3 4\nroute 66 5.5 6\nthe 7 8\n";

class Embed : public testing::Test {
 protected:
  std::unique_ptr<WordVectors> convert(const Path& text) {
    convert_vectors(text, output);
    return open_vector_file(output);
  }
  auto converting(std::string_view text) {
    return [this, file = scratch.write("v.txt", text)] { convert_vectors(file, output); };
  }

  Path gzip(std::string_view text) {
    gzFile file = gzopen((scratch / "v.gz").c_str(), "wb");
    gzwrite(file, text.data(), text.size());
    gzclose(file);
    return scratch / "v.gz";
  }

  Path zip(const std::vector<const char*>& members) {
    zip_t* archive = zip_open((scratch / "v.zip").c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const char* name : members) {
      zip_file_add(archive, name, zip_source_buffer(archive, glove.data(), glove.size(), 0), 0);
    }
    zip_close(archive);
    return scratch / "v.zip";
  }

  test::Scratch scratch;
  Path output = scratch / "v.h5";
};

std::vector<float> vector_of(const WordVectors& vectors, std::string_view word) {
  std::vector<float> values(vectors.width());
  vectors.read(std::array{vectors.find(word).value_or(-1)}, values);
  return values;
}

TEST_F(Embed, ReadsWordsWithSpacesAndKeepsTheFirstOfARepeat) {
  EXPECT_EQ(convert_vectors(scratch.write("v.txt", glove), output).repeated, 1);
  const auto vectors = open_vector_file(output);
  EXPECT_THAT(vector_of(*vectors, "the"), ElementsAre(0.5, -1));
  EXPECT_THAT(vector_of(*vectors, ". . ."), ElementsAre(0.01F, 2));
  EXPECT_THAT(vector_of(*vectors, "2"), ElementsAre(3, 4));
  EXPECT_THAT(vector_of(*vectors, "route 66"), ElementsAre(5.5, 6));
  EXPECT_EQ(vectors->find("route"), std::nullopt);
}

TEST_F(Embed, EveryWrappingGivesTheSameVectors) {
  const std::string expected = convert(scratch.write("v.txt", glove))->fingerprint();
  const Path fasttext = scratch.write(
      "v.vec",
      "\xef\xbb\xbf"
      "5 2\r\nthe 0.5 -1 \r\n. . . 1e-2 2 \r\n\r\n2\t3\t4\r\nroute 66 5.5 6 \r\nthe +7 8");
  EXPECT_EQ(convert(fasttext)->fingerprint(), expected);
  EXPECT_EQ(convert(gzip(glove))->fingerprint(), expected);
  EXPECT_EQ(convert(zip({"v.txt", "__MACOSX/._v.txt"}))->fingerprint(), expected);
  EXPECT_NE(convert(scratch.write("v.txt", "the 0.5 -1\n"))->fingerprint(), expected);
}

TEST_F(Embed, BadFilesNameTheLineAndLeaveNothing) {
  EXPECT_THAT(converting("a 1 2\nb 1\n"), refuses("v.txt:2", "1 value", "width is 2"));
  EXPECT_THAT(converting("a 1 2\nb 0.1 0.2 0.3\n"), refuses("v.txt:2", "3 values"));
  EXPECT_THAT(converting("a 1 2\nb 1 2 3\n"), refuses("v.txt:2", "3 values"));
  EXPECT_THAT(converting("a 1 2\nb 1 x\n"), refuses("v.txt:2", "'x'"));
  EXPECT_THAT(converting("a 1 2\nb 1 nan\n"), refuses("v.txt:2", "finite"));
  EXPECT_THAT(converting("a 1 2\nb 1 1e39\n"), refuses("v.txt:2", "finite"));
  EXPECT_THAT(converting("3 2\na 1 2\n"), refuses("promises 3 words"));
  EXPECT_THAT(converting("a,1,2\n"), refuses("v.txt:1", "expected a word"));
  EXPECT_THAT(converting("\n"), refuses("no vectors"));
  EXPECT_THAT([&] { convert(zip({"a.txt", "b.txt"})); }, refuses("a.txt, b.txt", "unzip"));
  for (const Path& packed : {gzip(glove), zip({"v.txt"})}) {
    resize_file(packed, file_size(packed) - 6);
    EXPECT_THAT([&] { convert(packed); }, refuses("damaged or incomplete"));
  }
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path()), {}), 3);
}

TEST_F(Embed, RandomVectorsSurviveExactly) {
  Random random(Key(2));
  std::string text;
  std::vector<std::vector<float>> rows(2500);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    text += fmt::format("w{}", row * 7919 % 10007);
    for (int i = 0; i < 5; ++i) {
      text += fmt::format(" {}", rows[row].emplace_back(static_cast<float>(random.normal())));
    }
    text += '\n';
  }
  const auto vectors = convert(scratch.write("v.txt", text));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    ASSERT_EQ(vector_of(*vectors, fmt::format("w{}", row * 7919 % 10007)), rows[row]);
  }
}

TEST_F(Embed, NoFlippedByteChangesAVector) {
  convert(scratch.write("v.txt", glove));
  const std::string bytes = read_file(output);
  int refused = 0;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    std::string flipped = bytes;
    flipped[at] = static_cast<char>(flipped[at] ^ 4);
    try {
      const auto vectors = open_vector_file(scratch.write("flipped.h5", flipped));
      ASSERT_THAT(vector_of(*vectors, "route 66"), ElementsAre(5.5, 6)) << at;
    } catch (const DamagedFile&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

TEST_F(Embed, LinesOfAnyLengthCrossTheReadersBuffer) {
  Random random(Key(5));
  std::vector<std::string> lines;
  std::string text;
  for (int i = 0; i < 40; ++i) {
    const int length = i == 7 ? 3'000'000 : random.below(i % 3 == 0 ? 2 : 200'000);
    text += lines.emplace_back(length, 'a' + i % 26) + (i % 2 == 0 ? "\n" : "\r\n");
  }
  LineReader reader(gzip(text));
  for (const std::string& line : lines) ASSERT_TRUE(reader.next() == line);
  EXPECT_EQ(reader.next(), std::nullopt);
  EXPECT_THAT(converting(std::string(LineReader::longest_line * 2, 'a')), refuses("16 MiB"));
}

}  // namespace
}  // namespace kan
