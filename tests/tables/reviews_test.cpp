// Files as people have them: each gives the clean file's reviews, or names the flag that it needs.
#include "tables/reviews.hpp"

#include "support/scratch.hpp"
#include "tables/labels.hpp"

namespace kan {
namespace {

using namespace std::string_literals;
using test::refuses;
using testing::ElementsAre;
using testing::Pair;
using Pairs = std::vector<std::pair<std::string, std::string>>;

class Reviews : public testing::Test {
 protected:
  ReviewFile file(std::string_view bytes, const Names& assignments = {}) {
    return read_reviews(scratch.write("r", bytes), options(assignments));
  }

  Pairs read(std::string_view bytes, const Names& assignments = {}) {
    Pairs pairs;
    for (const Review& review : file(bytes, assignments).reviews) {
      pairs.emplace_back(review.text, review.label);
    }
    return pairs;
  }

  auto reading(const std::string& bytes, const Names& assignments = {}) {
    return [=, this] { read(bytes, assignments); };
  }

  /// Each record as "id|text".
  Names unlabelled(const std::string& name, std::string_view bytes) {
    RecordReader reader(scratch.write(name, bytes), {}, Purpose::prediction);
    Names records;
    while (const auto record = reader.next()) {
      records.push_back(record->id.value_or("") + "|" + record->text.value_or("none"));
    }
    return records;
  }

  static ReadOptions options(const Names& assignments) {
    Settings settings(options_of<ReadOptions>());
    for (const std::string& assignment : assignments) settings.assign("data." + assignment);
    return settings.get<ReadOptions>();
  }

  test::Scratch scratch;
};

TEST_F(Reviews, EveryLayoutGivesTheSame) {
  const Pairs expected{{"Good, café", "5"}, {"it's \"bad\"", "1"}, {"so; so | fine", "5"}};
  for (const char* bytes : {
           "Good, café\t5\nit's \"bad\"\t1\nso; so | fine\t5",
           "text,label\n\"Good, café\",5\n\"it's \"\"bad\"\"\",1\nso; so | fine,5\n",
           "5;Good, café\r\n1;it's \"bad\"\r\n5;\"so; so | fine\"\r\n",
           "sep=|\nGood, café|5\nit's \"bad\"|1\n\"so; so | fine\"|5\n",
           "Export, May;;\n;;\nID;STARS;Review Text\n1;5;Good, caf\xe9\n\n2;1;it's \"bad\"\n"
           "ID;STARS;Review Text\n3;5;\"so; so | fine\"\n",
           ",0,1\n0,\"Good, café\",5\n1,\"it's \\\"bad\\\"\",1\n2,so; so | fine,5\n",
           "Meinung\tNote\nGood, café\t5\nit's \"bad\"\t1\nso; so | fine\t5\n",
           "7\t2020-01-01\tGood, café\t5\n8\t2020-01-02\tit's \"bad\"\t1\n9\t2020-01-03\tso; so | "
           "fine\t5\n",
           "\"text\",\"label\"\n\"1\",\"Good, café\",5\n\"2\",\"it's \"\"bad\"\"\",1\n\"3\",\"so; "
           "so | fine\",5\n",
           "__label__5 Good, café\nit's \"bad\" __label__1\n\n__label__5\tso; so | fine\n",
           R"({"reviewText": "Good, caf\u00e9", "overall": 5, "summary": "no"}
{"overall": 2}
{'reviewText': 'it\'s "bad"', 'overall': 1, 'helpful': (0, 0), 'x': None,}
{"reviewText": "so; so | fine", "overall": 5})",
           R"([{"text": "Good, café", "stars": 5}, {"text": "it's \"bad\"",
  "stars": 1, "user": {"id": [1, "]"]}},{"text":"so; so | fine","stars":"5"}])",
           R"({"count": 3, "reviews": [{"rating": 5, "title": "no", "text": "Good, caf\xe9"},
  {"rating": 1, "text": "it's \"bad\""}, {"rating": 5, "text": "so; so | fine"}]})",
       }) {
    Pairs found;
    EXPECT_NO_THROW(found = read(bytes)) << bytes;
    EXPECT_EQ(found, expected) << bytes;
  }
}

TEST_F(Reviews, WideEncodingsAreReadByTheirMarkOrTheirName) {
  const std::u16string text = u"text\tlabel\r\ncafé 😀\t1\r\n";
  const std::string little(reinterpret_cast<const char*>(text.data()), 2 * text.size());
  std::string big = little;
  for (std::size_t i = 0; i < big.size(); i += 2) std::swap(big[i], big[i + 1]);
  for (const std::string& bytes : {"\xff\xfe" + little, "\xfe\xff" + big}) {
    EXPECT_THAT(read(bytes), ElementsAre(Pair("café 😀", "1")));
  }
  for (const std::string& bytes : {little, big})
    EXPECT_THAT(reading(bytes), refuses("`data.encoding`"));
  EXPECT_THAT(read(big, {"encoding=utf-16be"}), ElementsAre(Pair("café 😀", "1")));
  EXPECT_THAT(reading("\xff\xfe" + little + "x"), refuses("middle of a character"));
  EXPECT_THAT(read("\x9alechta\t1\n", {"encoding=windows-1250"}),
              ElementsAre(Pair("šlechta", "1")));
  EXPECT_THAT(reading("a b\t1\n\xe9\t1\n", {"encoding=utf-8"}), refuses("r:2", "not UTF-8"));
  EXPECT_THAT(reading("a b\t1\n", {"encoding=klingon"}), refuses("`data.encoding`"));
}

TEST_F(Reviews, EnglishFromExcelKeepsItsFewSignsAndAccents) {
  for (const auto& [saved, text] : {std::pair{"a na\xefve design", "a naïve design"},
                                    {"jalape\xf1o poppers", "jalapeño poppers"},
                                    {"it\x92s \xa3 5\x85\x85\x85\x85", "it’s £ 5…………"}}) {
    EXPECT_THAT(read(saved + "\t1\n"s), ElementsAre(Pair(text, "1")));
  }
  // A word of Polish could be in any of several code pages.
  EXPECT_THAT(reading("z\xb3y sprz\xeat\t1\n"), refuses("r is", "`data.encoding`"));
}

TEST_F(Reviews, AStrayQuoteInATsvSwallowsNothing) {
  EXPECT_THAT(read("\"Great one\t1\nbad one\t0\nis 5\"\t1\n\"never closed\t0\n"),
              ElementsAre(Pair("\"Great one", "1"), Pair("bad one", "0"), Pair("is 5\"", "1"),
                          Pair("\"never closed", "0")));
  EXPECT_THAT(read("1\t\"two\n\nparts\"\n0\t\"a\ttab\"\n1\tNUL \0 and \r\x1a too\n"s),
              ElementsAre(Pair("two\n\nparts", "1"), Pair("a\ttab", "0"),
                          Pair("NUL \0 and \r\x1a too"s, "1")));
}

TEST_F(Reviews, AStrayQuoteInACsvIsRefusedAtItsLine) {
  const std::string bytes = "text,label\n\"one\ntwo\",1\n\"Great one,1\nbad,0\n\"a, b\",1\n";
  EXPECT_THAT(reading(bytes), refuses("r:4", "`data.quotes` no"));
  const ReviewFile skipping = file(bytes, {"skip_bad=true"});
  EXPECT_EQ(skipping.reviews.size(), 3);
  EXPECT_THAT(remarks_on(skipping), ElementsAre(testing::HasSubstr("r:4: skipped 1 record")));
  EXPECT_EQ(read("\"Great\" one,1\nbad one,0\n")[0].first, "\"Great\" one");
}

TEST_F(Reviews, WhatIsAmbiguousNamesTheFlagThatSettlesIt) {
  struct Case {
    const char *bytes, *flag, *setting;
  };
  for (const auto& [bytes, flag, setting] : std::initializer_list<Case>{
           {"text,rating,sentiment\nok then,4,1\n", "`data.label_column`",
            "label_column=sentiment"},
           {"body,comment,label\nok then,so then,1\n", "`data.text_column`", "text_column=BODY"},
           {"ok then\tand so\t1\nbad one\tand no\t0\n", "`data.text_column`", "text_column=1"},
           {"ok then\t1\ty\nb c\t0\tn\nd e\t0\ty\n", "`data.label_column`", "label_column=2"},
           {"ok then~1\n", "`data.separator`", "separator=~"},
           {R"({"words": "ok then", "label": 1})", "`data.text_column`", "text_column=words"},
           {R"({"text": "ok then", "a": {"b": 1}})", "`data.label_column`", "label_column=a.b"}}) {
    EXPECT_THAT(reading(bytes), refuses("r:1", flag)) << bytes;
    EXPECT_THAT(read(bytes, {setting})[0], Pair("ok then", "1")) << bytes;
  }
}

TEST_F(Reviews, AReviewIsNotTakenForAHeader) {
  EXPECT_EQ(
      read("Great phone\tpos\nBroke\tneg\nOverall, a good buy\tpos\nBad, very bad\tneg\n").size(),
      4);
  EXPECT_EQ(read("Class!\tpos\nBroke at once\tneg\nA good buy\tpos\n").size(), 3);
  EXPECT_EQ(unlabelled("a.txt", "Great phone\nBroke\nI can call, text, and browse\n").size(), 3);
  EXPECT_EQ(unlabelled("a.txt", "I can call, text, and browse\nOne, two, three\n").size(), 2);
  EXPECT_EQ(unlabelled("a.csv", "review\nGreat\nOverall, fine\nBad, so bad\n").size(), 3);
  EXPECT_EQ(read("Review\tgood\nfine by me\tgood\nnot for me\tbad\n").size(), 3);
  EXPECT_EQ(read("Awful\tbad\nfine by me\tgood\nso good\tgood\nreal good\tgood\n").size(), 4);
  EXPECT_EQ(read("text\tlabel\nfine by me\tgood\n", {"header=no"}).size(), 2);
}

TEST_F(Reviews, LabelsAreMappedOrReadAsStars) {
  const std::string bytes = "a b;4,0\nc d;3,0\ne f;1\n";
  EXPECT_TRUE(Labels(file(bytes, {"stars=merge"})).stars());
  const ReviewFile mapped = file(bytes, {"label_map=4=4,3=,1=1"});
  EXPECT_THAT(Labels(mapped).classes(), ElementsAre("1", "4"));
  EXPECT_EQ(total_of(mapped.reading.skipped), 1);
  EXPECT_THAT(reading(bytes, {"label_map=4=good"}), refuses("r:2", "'3,0'", "`data.label_map`"));
  EXPECT_THAT(reading(bytes, {"label_map=4"}), refuses("FROM=TO"));

  const ReviewFile low = file("a b\t1\nc d\t2\n");
  const ReviewFile twos = file("a b\t2\nc d\t2\n");
  EXPECT_EQ(Labels({"negative", "positive"}, true, twos).classify("r", twos.reviews[1]), 0);
  EXPECT_THAT(
      [&] {
        std::ignore = Labels({"negative", "positive"}, true, low).classify("r", low.reviews[1]);
      },
      refuses("r:2", "`data.label_map`"));
}

TEST_F(Reviews, ASlipAmongRatingsIsPointedOut) {
  std::string bytes = "text\trating\n";
  for (int i = 0; i < 10; ++i) bytes += "a b\t5\nc d\t1\n";
  bytes += "so so\tfuor\n";
  const ReviewFile slipped = file(bytes);
  EXPECT_THAT([&] { Labels(slipped).require_trainable(slipped); }, refuses("r:22", "'fuor'"));
  EXPECT_TRUE(Labels(file(bytes, {"skip_bad=true"})).stars());
}

TEST_F(Reviews, LimitsAreRefused) {
  const std::string huge(LineReader::longest_line + (2 << 20), 'a');
  EXPECT_THAT(reading("a b\t1\n" + huge), refuses("r:2", "16 MiB"));
  EXPECT_THAT(reading(R"([{"text": ")" + huge), refuses("r:1", "16 MiB"));
  EXPECT_THAT(reading(R"({"a": )" + std::string(100'000, '[')), refuses("r:1", "100 deep"));
  EXPECT_THAT(reading("{\"text\": \"a\", \"label\": 1}\n" + std::string(100'000, '[')),
              refuses("r:2", "100 deep"));
  std::string wide;
  std::string many;
  for (int i = 0; i < 20'000; ++i) {
    wide += "a,";
    many += fmt::format("some text\t{}\n", i);
  }
  EXPECT_THAT(reading(wide + "\n"), refuses("10000 columns"));
  EXPECT_THAT([&] { Labels(file(many, {"label_column=2"})); }, refuses("r:1001", "1000 different"));
  EXPECT_THAT(reading(R"([{"text": "a", "label": 1},)"), refuses("cut short"));
  EXPECT_THAT(reading("PAR1\x15..."), refuses("Parquet"));
}

TEST_F(Reviews, PredictionHasARecordForEachInput) {
  EXPECT_THAT(unlabelled("a.txt", "good, very\n\ntext, too"),
              ElementsAre("|good, very", "|", "|text, too"));
  EXPECT_THAT(unlabelled("a.csv", "Review\ngood, very\n\"\"\n\"a\nb\"\n"),
              ElementsAre("|good, very", "|", "|a\nb"));
  EXPECT_THAT(unlabelled("a.csv", "text,id\nfine,007\n,8\n"), ElementsAre("007|fine", "8|"));
  EXPECT_THAT(unlabelled("a.txt", "a1\tgood one\nb2\tbad one\n"),
              ElementsAre("a1|good one", "b2|bad one"));
  EXPECT_THAT(unlabelled("a", "{\"id\": 7}\n{\"id\": \"x\", \"text\": \"\\ud83d ok\"}\n"),
              ElementsAre("7|none", "x|\ufffd ok"));
  EXPECT_THAT(unlabelled("a.tsv", "review\n\"one\n\nis 5\"\n\n"),
              ElementsAre("|\"one", "|", "|is 5\""));
  EXPECT_THAT(unlabelled("a.csv", "So great, yes\nBad one, no\n"),
              ElementsAre("|So great, yes", "|Bad one, no"));
  EXPECT_THAT(unlabelled("a.csv", "id,remark\nA1,so good\n"), ElementsAre("A1|so good"));
  EXPECT_THAT(unlabelled("a.json", R"(["one", "two"])"), ElementsAre("|one", "|two"));
  for (const char* name : {"a.txt", "a.csv", "a.json"})
    EXPECT_THAT(unlabelled(name, ""), ElementsAre());
}

}  // namespace
}  // namespace kan
