// What survey tools, scrapers and help desks export.
#include "base/random.hpp"
#include "support/tables.hpp"
#include "tables/formats/halves.hpp"
#include "tables/readers/cells.hpp"
#include "tables/scores.hpp"

namespace kan {
namespace {

using formats::Filling;
using formats::Half;
using test::refuses;
using testing::ElementsAre;
using Layouts = std::initializer_list<std::pair<const char*, const char*>>;

class Exports : public test::Tables {
 protected:
  void expect_the_clean_reviews(const std::string& bytes) {
    SCOPED_TRACE(bytes.substr(0, 300));
    ReviewFile file;
    ASSERT_NO_THROW(file = read(bytes));
    ASSERT_EQ(file.reviews.size(), 12);
    EXPECT_EQ(file.reviews[0].text, "It was fine on day 0");
    const Labels labels(file);
    EXPECT_THAT(labels.classes(), ElementsAre("negative", "positive"));
    for (int row = 0; row < 12; ++row)
      EXPECT_EQ(labels.classify("", file.reviews[row]), 1 - row % 2);
  }

  std::vector<Record> records(const std::string& bytes, const ReadOptions& options = {}) {
    RecordReader reader(scratch.write("r.csv", bytes), options, Purpose::prediction);
    std::vector<Record> all;
    while (auto record = reader.next()) all.push_back(std::move(*record));
    reading = reader.reading();
    return all;
  }

  Reading reading;
};

TEST_F(Exports, IdsRepliesRecordsAndSideQuestionsAreNotChosen) {
  for (const auto& [header, pattern] : Layouts{
           {"id_comment,caption,rating", "Zx81kq{3}Lw0pTT,{0},{1}"},
           {"review,words,rating", "https://a.example/{3},{0},{1}"},
           {"review,words,rating", "R{3}K,{0},{1}"},
           {"stars,snippet,hotel_response",
            "{1},{0},We read all that guest {3} wrote and will act on it at once"},
           {"stars,snippet,answer",
            "{1},{0},Dear guest {3} thank you for your kind words on our rooms and staff"},
           {"stars,snippet,payload", "{1},{0},\"{{'a': 'b c d e f g h i j k l m', 'n': {3}}}\""},
           {"outlook,score_overall,review", "Neutral,{1},{0}"},
           {"rating_food,rating_overall,mood,review", "3,{1},{2},{0}"}})
    expect_the_clean_reviews(rows(header, pattern));
  EXPECT_THAT([&] { read(rows("outlook,q5,review", "{2},{1},{0}") + "neutral,3,So so today\n"); },
              refuses("'outlook'", "'q5'"));
  EXPECT_THAT(
      [&] { records(rows("rating,snippet,response", "{1},{0},Hi {3} and {0} and {0} and {0}")); },
      refuses("'snippet'", "'response'"));
  expect_the_clean_reviews(
      rows("Why did you choose us?,How was your stay?,rating", "Advert,{0},{1}"));
  EXPECT_EQ(records(rows("", "Sorry to hear that {0},{2}")).at(0).text.value_or("").substr(0, 5),
            "Sorry");
  EXPECT_THAT([&] { records(rows("id,attributes", "{3},\"{{'love': '{0}'}}\"")); },
              refuses("text", "'attributes'"));
}

TEST_F(Exports, NoHeaderRowBecomesAReview) {
  for (const auto& [header, pattern] : Layouts{
           {"Timestamp,How would you rate our team?,What did you think of the hotel?",
            "1/{3}/2025 9:00:00,{1},{0}"},
           {"What is your name?,\"Overall, how satisfied were you?\",How would you rate the "
            "pool?,Why?",
            "Guest number {3},{1},3,{0}"},
           {"StartDate,Q1,Q2\nStart Date,Please rate your stay,Please tell us why\n"
            R"("{""ImportId"":""startDate""}","{""ImportId"":""QID1""}","{""ImportId"":""QID2""}")",
            "2025-01-{3},{1},{0}"},
           {"StartDate,Q1,Q2\nStart Date,How would you rate it?,Any comments?",
            "2025-01-{3},{1},{0}"},
           {"Respondent ID,How would you rate us?,Anything else?\n,Response,Open-Ended Response",
            "11400{3},{1},{0}"},
           {"Respondent ID,Overall rating,Where did you hear of us?,\n,Response,Response,Comments",
            "11400{3},{1},Web,{0}"},
           {"Visit,,,Verdict\nid,branch,review,rating", "{3},North,{0},{1}"},
           {"Visit,Visit,Verdict,Verdict\nday,branch,Guest comment,Star rating",
            "2025-01-{3},North,{0},{1}"},
           {"Progress,Q1,Q2\nProgress,How was your stay?,Why?", "100,{1},{0}"},
           {"Timestamp,Rate your stay from 1 to 5.,Tell us about your stay.",
            "2025-01-{3},{1},{0}"},
           {"Survey of May\nWhen,How would you rate us?,Why?", "2025-01-{3},{1},{0}"},
           {"text,rating,", "{0},{1},web"}}) {
    expect_the_clean_reviews(rows(header, pattern));
    EXPECT_EQ(records(rows(header, pattern)).size(), 12) << header;
  }
  EXPECT_EQ(records(rows("What did you think of us?", "{0}")).size(), 12);
  for (const auto& [first, pattern] :
       Layouts{{"Why is it so slow?", "{0}"},
               {"How can you sell this junk?", "{0}"},
               {"It was so so all in all,unrated", "{0},{1}"},
               {"text,label\nWhat did you do to it?,unrated", "{0},{1}"},
               {"text,kind\nSo it goes,Response", "{0},Ticket"}})
    EXPECT_EQ(records(rows(first, pattern)).size(), 13) << first;
  EXPECT_EQ(records(rows("What were you thinking?,1", "{0},{1}")).size(), 13);
  ReadOptions options;
  for (const char* name : {"Q2", "Any comments?"}) {
    options.text_columns = {name};
    EXPECT_EQ(
        records(rows("StartDate,Q1,Q2\nStart Date,Score,Any comments?", "2025-01-{3},{1},{0}"),
                options)
            .at(0)
            .text,
        "It was fine on day 0");
  }
}

TEST_F(Exports, ANoteBesideTheTableIsNotRead) {
  std::string bytes = rows("text,rating,,", "{0},{1},,");
  bytes.replace(bytes.find("5,,"), 3, "5,,Checked in May.");
  expect_the_clean_reviews(bytes);
  EXPECT_THAT([&] { read(rows("text,rating,,", "{0},{1},,") + "Fine, really,5,\n"); },
              refuses("r.csv:14"));
}

TEST_F(Exports, RowsMayEndInCrWhateverTheirCellsHold) {
  for (const char* end : {"", "\r"}) {
    const ReviewFile file =
        read("review,label\r\"a\nb\nc\nd 5\"\" e\",good\r\"f\r\ng\nh\",bad" + std::string(end));
    ASSERT_EQ(file.reviews.size(), 2);
    EXPECT_EQ(file.reviews[0].text, "a\nb\nc\nd 5\" e");
  }
}

TEST_F(Exports, ProsAndConsAreOneReview) {
  for (const char* header : {"Positive_Review,Negative_Review", "pros,cons",
                             "What did you like best?,What did you not like?"}) {
    const auto all = records(
        header +
        std::string("\nKind staff,The parking\nA fine view,No Negative\nNothing,Thin walls\n"));
    ASSERT_EQ(all.size(), 3) << header;
    const std::string text = all[0].text.value_or("");
    EXPECT_EQ(all[0].pros.of(text), "Kind staff");
    EXPECT_EQ(all[0].cons.of(text), "The parking");
    EXPECT_EQ(all[1].text, "A fine view");
    EXPECT_EQ(all[2].cons.of(all[2].text.value_or("")), "Thin walls");
  }
  records(rows("id,cons,comment,pros,positive_words", "{3},Bad {0},{0},Good {0},{3}"));
  EXPECT_EQ(reading.text_column, "comment,pros,cons");
  records(rows("pros,cons,days_since_review", "Good {0},Bad {0},{3} days"));
  EXPECT_EQ(reading.text_column, "pros,cons");
  records(rows("How did you like it?,What could we improve?", "{0} {0} {0} {0},{0}"));
  EXPECT_EQ(reading.text_column, "How did you like it?");

  for (const char* text :
       {"No Negative", "Nothing!", "None that I can think of", "Nothing, we loved it", "All good",
        "Nothing to dislike", "No cons so far", "Nothing all was perfect", "n/a"})
    EXPECT_EQ(filling_of(text, Half::cons), Filling::nothing) << text;
  for (const char* text : {"Nothing worked", "No parking", "Everything", "Nothing was good",
                           "Not great", "I didn't like it", "Nothing, except the noise",
                           "None of the lights worked", "Breakfast", "Плохо", "No 5"})
    EXPECT_EQ(filling_of(text, Half::cons), Filling::point) << text;
  EXPECT_EQ(filling_of("Everything was perfect", Half::pros), Filling::point);
  for (const char* text : {"Nothing, we loved the pool", "Not really. The bathroom was filthy"})
    EXPECT_EQ(filling_of(text, Half::cons), Filling::aside) << text;
  records(rows("text,positive_words,negative_words", "{0},fine day {3},poor day {3}"));
  EXPECT_EQ(reading.text_column, "text");
}

TEST_F(Exports, RowsThatRepeatWithTheirIdsCountOnce) {
  for (const auto& [header, pattern] : Layouts{{"review_id,text,rating", "r{3},{0},{1}"},
                                               {"author,text,rating", "guest{3},{0},{1}"}}) {
    const std::string bytes = rows(header, pattern) + rows("", pattern);
    expect_the_clean_reviews(bytes);
    EXPECT_EQ(read(bytes).reading.skipped.at(repeated_row).count, 12);
  }
  expect_the_clean_reviews(rows("id,text,rating,likes,scraped_at", "r{3},{0},{1},0,2025-01-01") +
                           rows("", "r{3},{0},{1},2,2025-02-01"));
  EXPECT_EQ(read(rows("id,author,text,rating", "lamp,guest{3},So {2},{1}")).reviews.size(), 12);
  EXPECT_EQ(
      read(rows("id,text,rating", "lamp,{0},{1}") + rows("", "lamp,So {2},{1}")).reviews.size(),
      24);
  // Many people write the same few words, and two exports may both count from 1.
  EXPECT_EQ(read(rows("date,text,rating", "2025-01-01,So {2},{1}")).reviews.size(), 12);
  EXPECT_EQ(
      read(rows("id,text,rating", "{3},{0},{1}") + rows("", "{3},Again: {0},{1}")).reviews.size(),
      24);
}

TEST_F(Exports, ScoresOfEveryKindHaveASide) {
  const auto with_scores = [](const char* name, const char* high, const char* low) {
    std::string bytes = fmt::format("comment;{}\n", name);
    for (int row = 0; row < 12; ++row)
      bytes += fmt::format("It was {} on day {};{}\n", row % 2 == 0 ? "fine" : "poor", row,
                           row % 2 == 0 ? high : low);
    return bytes;
  };
  for (const auto& [name, high, low] :
       {std::tuple{"starRating", "FIVE", "TWO"},
        {"rating", "4 - Satisfied", "1 (Awful)"},
        {"Reviewer_Score", "8,8", "2,5"},
        {"score", "8", "4"},
        {"rating", "Extremely likely - 10", "Not at all likely - 0"},
        {"label", "9/10", "4/10"},
        {"NPS", "9", "6"},
        {"How likely are you to recommend us?", "10", "0"}})
    expect_the_clean_reviews(with_scores(name, high, low));
  expect_the_clean_reviews(with_scores("rating", "5", "1") +
                           ";Not Offered\n;Pending\n;Pending\nA ticket;unrated\n");

  ReadOptions options;
  options.classes = {"3", "9"};
  EXPECT_THAT(Labels(read(with_scores("rating", "9", "3"), options)).classes(),
              ElementsAre("3", "9"));
  EXPECT_THAT(Labels(read(with_scores("topic", "9", "3"))).classes(), ElementsAre("3", "9"));
  EXPECT_THAT(Labels(read(with_scores("rating", "7", "2"))).classes(), ElementsAre("2", "7"));
  EXPECT_THAT(Labels(read(with_scores("rating", "1 - Excellent", "5 - Poor"))).classes(),
              ElementsAre("1 - Excellent", "5 - Poor"));
  EXPECT_EQ(read(with_scores("Rating (0-10)", "4", "1")).reviews[0].label, "2");
  const ReviewFile slipped = read(with_scores("rating", "5", "1") + "So so;7\nFine;5\n");
  EXPECT_THAT([&] { Labels(slipped).require_trainable(slipped); }, refuses("r.csv:14", "'7'"));
  for (const char* other : {"1 - 5 years", "onerous", "", "ten things"})
    EXPECT_FALSE(score_in(other)) << other;
  for (const auto& [high, low] : {std::pair{"1", "0"}, {"80", "5"}}) {
    Scale scale;
    scale.add(high);
    scale.add(low);
    scale.settle("score");
    EXPECT_FALSE(scale.stars(high) || scale.stars(low)) << high;
  }
}

TEST_F(Exports, TheDateIsTheReviewsOwn) {
  ReadOptions options;
  options.finds_date = true;
  for (const auto& [header, pattern] :
       Layouts{{"scraped_at,own,text", "2025-03-{3},2024-{3}-01,{0}"},
               {"reply_date,own,text", "2025-{3}-01,2024-{3}-01,{0}"},
               {"run,own,text", "2025-03-01 10:{3}:00,2024-{3}-01,{0}"},
               {"date_of_stay,own_published,text", "2023-{3}-01,2024-{3}-01,{0}"},
               {"timestamp,own,text", "2025-03-01,{3} weeks ago,{0}"},
               {"fetched,own,text", "2025-03-01,{3} weeks ago,{0}"}}) {
    records(rows(header, pattern), options);
    EXPECT_EQ(reading.date_column.substr(0, 3), "own") << header;
    EXPECT_EQ(reading.text_column, "text");
  }
}

TEST_F(Exports, TheTextIsFoundAmongHundredsOfFields) {
  std::string pattern = "{{";
  for (int field = 0; field < 600; ++field) pattern += fmt::format(R"("a{}": 1, )", field);
  expect_the_clean_reviews(rows("", (pattern + R"("text": "{0}", "stars": {1}}})").c_str()));
}

TEST(Fuzz, TypedCellsComeBackAsTheyWereHandedOver) {
  for (int seed = 0; seed < 2000; ++seed) {
    Random random{Key(seed)};
    Names cells(random.below(5));
    std::string line;
    for (std::string& cell : cells) {
      for (int i = random.below(6); i > 0; --i) cell += "\t\n\r\\tn\",a"[random.below(9)];
      readers::add_cell(line, cell);
    }
    ASSERT_EQ(line.find_first_of("\r\n"), std::string::npos);
    ASSERT_EQ(readers::cells_in(line), cells);
  }
}

}  // namespace
}  // namespace kan
