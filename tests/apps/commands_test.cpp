// learn, predict and routing, on each kind of device. They are here and not in tests/system so
// that a GPU host needs no pytest.
#include <nlohmann/json.hpp>

#include "base/random.hpp"
#include "base/text.hpp"
#include "gru/torch/devices.hpp"
#include "support/process.hpp"
#include "support/scratch.hpp"

namespace kan {
namespace {

using Lines = std::vector<nlohmann::json>;

class Commands : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (const std::string obstacle = find_cuda_obstacle();
        GetParam() == "cuda" && !obstacle.empty())
      GTEST_SKIP() << obstacle;
    const std::string vectors =
        "good 1 0 0 0\nbad -1 0 0 0\nbook 0 1 0 0\ntoy 0 -1 0 0\nso 0 0 1 0\nvery 0 0 0 1\n";
    run({"embed", scratch.write("vectors.txt", vectors), "-o", scratch / "vectors.h5"}, "");
    Random random(Key(1));
    for (const std::string task : {"book", "toy"}) {
      std::string reviews;
      for (int i = 0; i < 200; ++i) {
        for (int word = 0; word < 10; ++word) reviews += random.below(2) == 0 ? "so " : "very ";
        reviews += fmt::format("{0} {1} {0} {1}\t{2}\n", i % 2 == 0 ? "good" : "bad", task,
                               i % 2 == 0 ? 1 : -1);
      }
      scratch.write("data/" + task + ".tsv", reviews);
    }
  }

  // NOLINTNEXTLINE(*-nodiscard)
  std::string run(Names words, const std::string& device = GetParam()) const {
    words.insert(words.begin(), KAN_DIST);
    if (!device.empty()) words.insert(words.end(), {"--device", device});
    EXPECT_EQ(test::status_of(test::start(words, scratch / "output")), 0) << words[1];
    return read_file(scratch / "output");
  }

  void learn(const std::string& task) const {
    run({"learn", model, "--task", task, "--train", scratch / ("data/" + task + ".tsv"),
         "--vectors", scratch / "vectors.h5", "--set", "model.hidden=16"});
  }

  /// The device's answers, which must be those of LibTorch's own operators on the CPU.
  [[nodiscard]] Lines predict(const std::string& flag, const std::string& value) const {
    const Path texts =
        scratch.write("new.txt", "so so very good book good book\nso very so bad toy bad toy\n");
    const auto answers = [&](const std::string& device, const std::string& gru) {
      const std::string output = run({"predict", model, texts, flag, value, "--set",
                                      "run.gru=" + gru, "--set", "run.tf32=false"},
                                     device);
      Lines lines;
      for (const auto line : split(trim(output), '\n'))
        lines.push_back(nlohmann::json::parse(line));
      return lines;
    };
    const Lines found = answers(GetParam(), "fused");
    const Lines expected = answers("cpu", "reference");
    for (std::size_t i = 0; i < 2; ++i) {
      for (const auto& [key, figure] : expected.at(i).items()) {
        if (figure.is_number()) {
          EXPECT_NEAR(found.at(i).at(key).get<double>(), figure.get<double>(), 1e-3) << key;
        }
      }
    }
    return found;
  }

  test::Scratch scratch;
  Path model = scratch / "model.h5";
};

TEST_P(Commands, LearnAndPredict) {
  learn("book");
  learn("toy");
  const Lines answers = predict("--task", "book");
  EXPECT_EQ(answers[0]["label"], "1");
  EXPECT_EQ(answers[1]["label"], "-1");
}

TEST_P(Commands, DocRoutesBesideTheSentimentModel) {
  learn("book");
  learn("toy");
  run({"domains", "train", scratch / "domains.h5", "--data", scratch / "data", "--system", "doc",
       "--vectors", scratch / "vectors.h5", "--set", "train.max_epochs=10", "--set",
       "doc.alpha=100"});
  const Lines answers = predict("--domains", scratch / "domains.h5");
  EXPECT_EQ(answers[0]["task"], "book");
  EXPECT_EQ(answers[1]["task"], "toy");
}

INSTANTIATE_TEST_SUITE_P(On, Commands, testing::Values("cpu", "cuda"),
                         [](const auto& device) { return device.param; });

}  // namespace
}  // namespace kan
