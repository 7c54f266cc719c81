// Which columns are read, and which labels are none.
#include "support/tables.hpp"
#include "tables/dates.hpp"

namespace kan {
namespace {

using test::refuses;
using testing::ElementsAre;

using Columns = test::Tables;

TEST_F(Columns, NameAndContentDecideTogether) {
  for (
      const auto& [header, pattern] : std::initializer_list<std::pair<const char*, const char*>>{
          {"Product Name,Customer Review,Rating",
           "A very long name of a garden cart with four tyres no {3},{0},{1}"},
          {"rating,verified_reviews,feedback", "{1},{0},1"},
          {"text,target,sentiment_label", "{0},topic{1},{2}"},
          {"no,brand,brand_sentiment,shares,text", "{3},Acme,{2},{1},{0}"},
          {"review,Kommentar,label", "good,{0},{2}"},
          {"score,rating,body", "{3}00,{1},{0}"},
          {"Review Title,Review Date,Review Body,Star Rating",
           "Title {3},2024-01-{3},{0},{1}.0 out of 5 stars"},
          {"", "{2},{3}000,Tue Mar 05 09:{3}:21 GMT 2024,NO_QUERY,user{3},{0}"},
          {"id,Reason for your rating,Rating,Job title", "{3},{0},{1},Job {3}"},
          {"review,owner_response_text,rating", "{0},{0} {0} {0} {0} {0} {0} {0} {0} {0},{1}"},
          {"text,sentiment,hotel_class,predicted_sentiment", "{0},{2},{1},{2}"},
          {"", R"({{"data": {{"id": {3}, "attributes": {{"text": "{0}", "stars": {1}}}}}}})"},
          {"", "__label__{2},{0}"},
          {"", "{0},{1} stars"},
          {"text,label", "{0},\u00a0{2}\u00a0"},
          {"", R"({{"text": "{0}", "label": ["{2}"], "Comments": []}})"},
          {"",
           R"({{"data": {{"text": "{0}", "label": "x"}}, "annotations": [{{"result": [{{"from_name": "q", "value": {{"choices": ["{2}"]}}}}]}}]}})"}}) {
    const ReviewFile file = read(rows(header, pattern));
    ASSERT_EQ(file.reviews.size(), 12) << pattern;
    EXPECT_EQ(file.reviews[0].text, "It was fine on day 0") << pattern;
    const Labels labels(file);
    EXPECT_THAT(labels.classes(), ElementsAre("negative", "positive")) << pattern;
    EXPECT_EQ(labels.classify("", file.reviews[0]), 1) << pattern;
  }
}

TEST_F(Columns, ASideColumnOfRatingsIsNotTheLabel) {
  for (const char* name : {"sentiment", "class"}) {
    const ReviewFile file =
        read(rows(fmt::format("text,{},product_rating", name), "{0},kind{1},{1}"));
    EXPECT_EQ(file.reading.label_column, name);
  }
}

TEST_F(Columns, WhereNoneIsPlausibleTheFileIsRefused) {
  for (const char* pattern : {"Garden Planner Pro,{2}", "2024-03-{3},{2}", "{3},{2}"})
    EXPECT_THAT([&] { read(rows("Thing,Sentiment", pattern)); }, refuses("r.csv:1", "text"))
        << pattern;
  for (const std::string& file :
       {rows("id,text", "{3},{0}"), rows("date,text", "2024-03-{3},{0}"), rows("", "{0}"),
        rows("text,label", "{0},"), rows("", R"({{"text": "{0}"}})")})
    EXPECT_THAT([&] { read(file); }, refuses("no labels")) << file;
}

TEST_F(Columns, WhatIsNoClassIsSkippedAndCounted) {
  for (const char* last : {"So so,NA", "So so,None", "So so,nan", "So so,", "So so,#N/A",
                           "Total,36", "Gesamt,3.2", ",41"}) {
    const ReviewFile file = read(rows("text,rating", "{0},{1}") + last + "\n");
    EXPECT_EQ(total_of(file.reading.skipped), 1) << last;
    EXPECT_TRUE(Labels(file).stars()) << last;
  }
  const std::string grades = rows("text,label", "{0},grade{1}");
  EXPECT_EQ(Labels(read(grades + rows("", "{0},None"))).classes().size(), 3);
  EXPECT_EQ(Labels(read(grades + "So so,None\n")).classes().size(), 2);
  EXPECT_EQ(read(rows("text,label", "{0},+") + rows("", "{0},0") + "So so,-\n").reviews.size(), 25);
  ReadOptions stored;
  stored.classes = {"grade1", "grade5", "None"};
  EXPECT_EQ(read(grades + "So so,None\n", stored).reviews.size(), 13);
}

TEST_F(Columns, HalfStarsTakeTheirSide) {
  const std::string bytes = "text,rating\na b,0.5\nc d,2.5\ne f,3\ng h,3.5\ni j,4.5 stars\n";
  EXPECT_TRUE(Labels(read(bytes)).stars());
  ReadOptions store;
  store.stars = Stars::keep;
  EXPECT_THAT(Labels(read(bytes, store)).classes(), ElementsAre("1", "2", "3", "4", "5"));
  for (const char* four : {"4/5", "４", "Rated 4 out of 5", "4,0 von 5 Sternen", "★★★★☆"})
    EXPECT_EQ(meaning_of(four).first, 4) << four;
  for (const char* other : {"4/10", "4 out of 50", "4 years"})
    EXPECT_FALSE(is_star(meaning_of(other))) << other;
}

TEST_F(Columns, BackslashesThatWereEscapesAreUndone) {
  EXPECT_EQ(read("text,label\nOne.\\n\\nTwo,1\n").reviews[0].text, "One.\n\nTwo");
  EXPECT_EQ(read("text,label\nIn C:\\new\\notes,1\n").reviews[0].text, "In C:\\new\\notes");
  EXPECT_EQ(read("label\ttext\n1\t\"Sold as \\\"new\\\", and is\"\n").reviews[0].text,
            "Sold as \"new\", and is");
}

TEST(Dates, EveryUsualSpellingGivesTheDay) {
  using namespace std::chrono;
  const Day day = 2024y / March / 25;
  for (const char* text :
       {"2024-03-25", "2024-03-25T23:10:00+02:00", "2024/3/25 9:00 AM", "25 March 2024",
        "Reviewed in Spain on March 25, 2024", "Mon Mar 25 09:10:21 +0000 2024", "25-Mar-24",
        "20240325", "1711360000", "1711360000000", "45376.5"}) {
    EXPECT_EQ(read_date(text).day_first, day) << text;
    EXPECT_EQ(read_date(text).month_first, day) << text;
  }
  EXPECT_EQ(read_date("03/25/24").month_first, day);
  EXPECT_EQ(read_date("25.03.2024").day_first, day);
  EXPECT_EQ(read_date("2023-Q4").day_first, Day(2023y / October / 1));
  EXPECT_FALSE(read_date("03/25/24").day_first);
  EXPECT_EQ(read_date("03/04/2024").day_first, Day(2024y / April / 3));
  for (const char* text : {"", "5", "2024-02-30", "2024-W02", "I may buy 2 or 3 more of these"})
    EXPECT_FALSE(read_date(text).any()) << text;
}

}  // namespace
}  // namespace kan
