#include "model/learning/corpus.hpp"

#include <numeric>

#include "gru/corpus.hpp"
#include "gru/shards.hpp"
#include "gru/vectors/embed.hpp"
#include "gru/vectors/word_encoder.hpp"
#include "support/scratch.hpp"
#include "text/tokenizer.hpp"

namespace kan {
namespace {

using test::refuses;
using testing::ElementsAre;

class Loading : public testing::Test {
 protected:
  void SetUp() override {
    convert_vectors(scratch.write("v.txt", "unused 9\ngood 1\nbad 2\n. 3\nwell-made 4\nlate 5\n"),
                    scratch / "v.h5");
    vectors = open_vector_file(scratch / "v.h5");
  }

  Task load(const CorpusOptions& options = {}) {
    const TaskSources sources = find_tasks(scratch / "data");
    const std::string name = sources.begin()->first;
    return load_corpus(sources, {name}, *vectors, options).tasks.at(name);
  }

  Task load_training(std::string_view train, std::string_view held_out = "bad bad\t-1\n") {
    scratch.write("data/a_train.tsv", train);
    scratch.write("data/a_dev.tsv", held_out);
    scratch.write("data/a_test.tsv", held_out);
    return load();
  }

  static std::string many_rows(int count) {
    std::string rows;
    for (int i = 0; i < count; ++i) rows += fmt::format("good {}\t{}\n", i, i < count / 5 ? -1 : 1);
    return rows;
  }

  test::Scratch scratch;
  std::unique_ptr<WordVectors> vectors;
};

TEST_F(Loading, OnlyTheRowsInUseAreRead) {
  WordEncoder encoder(*vectors, {.max_tokens = 5});
  const EncodedText text = encoder.encode("Bad.Good well-made zzz late");
  EXPECT_THAT(text.tokens, ElementsAre(1, 2, 3, 4, 0));
  EXPECT_EQ(text.length, 6);
  EXPECT_EQ(text.unknown, 1);
  EXPECT_THAT(encoder.encode(" ").tokens, ElementsAre(0));
  EmbeddingTable table;
  encoder.fill(table);
  EXPECT_THAT(table.values, ElementsAre(0, 2, 3, 1, 4));
  encoder.encode("late good");
  encoder.fill(table);
  EXPECT_THAT(table.values, ElementsAre(0, 2, 3, 1, 4, 5));
}

TEST_F(Loading, ALongReviewKeepsItsStartAndItsEnd) {
  WordEncoder encoder(*vectors, {.max_tokens = 3, .tail_tokens = 1, .keep_words = true});
  const EncodedText text = encoder.encode("good bad late d .");
  EmbeddingTable table;
  encoder.fill(table);
  EXPECT_THAT(table.values, ElementsAre(0, 1, 2, 3));
  EXPECT_EQ(text.words.at(3), word_hash("d"));
}

TEST_F(Loading, EverySpellingOfAFileGivesTheSameTask) {
  const std::string expected = load_training("good\t1\nbad \"x\t-1\nlate\t1\n").fingerprint;
  for (const char* spelling : {
           "1\tgood\n-1\tbad \"x\n1\tlate",
           "good\t1\rbad \"x\t-1\rlate\t1\r",
           "\xef\xbb\xbfText\tLabel\r\ngood\t1\r\n\t\r\nbad \"x\t-1\r\nlate\t1\t\r\n",
           "\"good\"\t\"1.0\"\n\"bad \"\"x\"\t -1\nlate\t+1\n",
       }) {
    EXPECT_EQ(load_training(spelling).fingerprint, expected) << spelling;
  }
}

TEST_F(Loading, LabelsAreWordsNumbersOrStars) {
  EXPECT_THAT(load_training("good\tPos\nlate\tpos\nbad\tneg\n", ".\tPOS\n").classes,
              ElementsAre("neg", "Pos"));
  EXPECT_THAT(load_training("good\t2\nbad\t1\n", ".\t1\n").classes, ElementsAre("1", "2"));
  const Task stars = load_training("text\tstars\ngood\t5\nbad\t2\nlate\t3\nx\t5\n", ".\t4\n");
  EXPECT_THAT(stars.classes, ElementsAre("negative", "positive"));
  EXPECT_EQ(stars.train.size(), 3);
  EXPECT_EQ(stars.audit.neutral_rows, 1);
  EXPECT_EQ(stars.test.label(0), 1);
}

TEST_F(Loading, MalformedRowsNameTheirLine) {
  const auto loading = [&](const char* train) { return [this, train] { load_training(train); }; };
  EXPECT_THAT(loading("good\t1\n\nbad\n"), refuses("a_train.tsv:3", "1 column"));
  EXPECT_THAT(loading("good\t1\nb\tad\t-1\n"), refuses("a_train.tsv:2", "3 columns"));

  EXPECT_THAT(loading("a\t1\nb\t1\nc\t-1\nd\t-1\ne\tl\n"), refuses("a_train.tsv:5", "'l'"));
  EXPECT_THAT(loading("good\t1\nbad\t0\n"), refuses("a_test.tsv:1", "'-1'"));
  EXPECT_THAT(loading("good\t1\nbad\t1\n"), refuses("two classes"));
  EXPECT_THAT(loading(""), refuses("no reviews"));
}

TEST_F(Loading, LeakedRowsAreDroppedUnlessKept) {
  const Task dropped = load_training("good\t1\nbad\t-1\nBad  bad\t-1\n");
  EXPECT_EQ(dropped.train.size(), 2);
  EXPECT_EQ(dropped.audit.leaked_rows, 1);
  EXPECT_EQ(load({.drop_leaked = false}).train.size(), 3);
}

TEST_F(Loading, ALoneFileIsSplitEightOneOneByClass) {
  scratch.write("data/a.tsv", many_rows(200));
  const Task task = load();
  EXPECT_EQ(task.train.size(), 160);
  for (const Documents* split : {&task.dev, &task.test}) {
    ASSERT_EQ(split->size(), 20);
    int positive = 0;
    for (int i = 0; i < 20; ++i) positive += split->label(i);
    EXPECT_EQ(positive, 16);
  }
  EXPECT_EQ(task.audit.leaked_rows, 0);
}

TEST_F(Loading, AMissingDevSplitIsCutFromTrain) {
  scratch.write("data/my task/train.tsv", many_rows(90));
  EXPECT_THAT([&] { load(); }, refuses("no test file"));
  scratch.write("data/my task/test.tsv", "bad\t-1\n");
  scratch.write("data/README.txt", "not a task");
  const Task task = load();
  EXPECT_EQ(task.name, "my task");
  EXPECT_EQ(task.train.size(), 80);
  EXPECT_EQ(task.dev.size(), 10);
  scratch.write("data/my task_test.tsv", "bad\t-1\n");
  EXPECT_THAT([&] { load(); }, refuses("both hold"));
}

TEST_F(Loading, SplitsGoByTheirUsualNames) {
  scratch.write("data/x-box-Train.tsv", many_rows(20));
  scratch.write("data/x-box_val.txt", "bad\t-1\n");
  scratch.write("data/x-box.test.tsv", "bad\t-1\nlate\t1\n");
  EXPECT_EQ(find_tasks(scratch / "data").size(), 1);
  const Task task = load();
  EXPECT_EQ(task.name, "x-box");
  EXPECT_THAT((std::array{task.train.size(), task.dev.size(), task.test.size()}),
              ElementsAre(20, 1, 2));
}

TEST(Shards, RanksDivideTheSameBatches) {
  Random random(Key(8));
  for (int trial = 0; trial < 50; ++trial) {
    Documents documents;
    for (int i = 1 + random.below(100); i > 0; --i) {
      documents.add(std::vector<std::int32_t>(1 + random.below(50)), 0);
    }
    const int batch_size = 1 + random.below(20);
    const int ranks = 1 + random.below(11);
    const auto whole = shard_epoch(documents, Key(trial), batch_size, 0, 1);
    std::vector<std::vector<int>> batches(whole.size());
    std::vector<int> evaluated;
    for (int rank = 0; rank < ranks; ++rank) {
      const auto shards = shard_epoch(documents, Key(trial), batch_size, rank, ranks);
      ASSERT_EQ(shards.size(), whole.size());
      for (std::size_t i = 0; i < shards.size(); ++i) {
        ASSERT_EQ(shards[i].batch_size, whole[i].documents.size());
        std::ranges::copy(shards[i].documents, std::back_inserter(batches[i]));
      }
      for (const Shard& shard : shard_evaluation(documents, 40, rank, ranks)) {
        std::ranges::copy(shard.documents, std::back_inserter(evaluated));
      }
    }
    std::vector<int> trained;
    for (std::size_t i = 0; i < whole.size(); ++i) {
      ASSERT_THAT(batches[i], testing::UnorderedElementsAreArray(whole[i].documents));
      std::ranges::copy(batches[i], std::back_inserter(trained));
    }
    std::vector<int> all(documents.size());
    std::iota(all.begin(), all.end(), 0);
    ASSERT_THAT(trained, testing::UnorderedElementsAreArray(all));
    ASSERT_THAT(evaluated, testing::UnorderedElementsAreArray(all));
  }
}

}  // namespace
}  // namespace kan
