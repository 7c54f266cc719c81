// The whole program, as a user starts it. tests/system goes on to every kind of fault.
#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/text.hpp"
#include "support/process.hpp"
#include "support/scratch.hpp"

namespace kan {
namespace {

using test::start;
using test::status_of;

TEST(Program, TheDemonstrationLearnsAndTransfers) {
  const test::Scratch scratch;
  ASSERT_EQ(status_of(start({MPIEXEC, "-n", "8", KAN_DIST, "--out", scratch.path()})), 0);
  const auto results = nlohmann::json::parse(read_file(scratch / "results.json"));
  const auto score = [&](const char* method) {
    return results["summary"][method]["all_tasks"].get<double>();
  };
  EXPECT_TRUE(results["synthetic"]);
  EXPECT_EQ(results["runs"].size(), 12);
  EXPECT_GT(score("one"), 0.7);
  EXPECT_GT(score("kan"), score("one") + 0.02);
  EXPECT_GT(score("ncl"), score("one") + 0.02);
  EXPECT_THAT(read_file(scratch / "logs/rank-7.log"), testing::HasSubstr("rank 1 of 2 in group 3"));
}

TEST(Program, AKilledRunResumesIdentically) {
  const test::Scratch scratch;
  const auto train = [&](const char* out) {
    return start({KAN_DIST, "--methods", "kan", "--sequences", "1", "--tasks", "3", "--set",
                  "run.checkpoint_seconds=0", "--out", scratch / out});
  };
  ASSERT_EQ(status_of(train("unbroken")), 0);

  const Path metrics = scratch / "killed/kan/0/metrics.jsonl";
  for (const char* moment :
       {R"("task_index":0,)", R"("phase":"ac","epoch":2)", R"("task_index":2,)"}) {
    const pid_t process = train("killed");
    while (!exists(metrics) || read_file(metrics).find(moment) == std::string::npos) {
      ASSERT_EQ(waitpid(process, nullptr, WNOHANG), 0) << "it ended before " << moment;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    kill(process, SIGKILL);
    ASSERT_TRUE(WIFSIGNALED(status_of(process)));
  }
  ASSERT_EQ(status_of(train("killed")), 0);
  EXPECT_TRUE(read_file(scratch / "killed/kan/0/model.h5") ==
              read_file(scratch / "unbroken/kan/0/model.h5"));
  EXPECT_EQ(split(read_file(metrics), '\n').size(),
            split(read_file(scratch / "unbroken/kan/0/metrics.jsonl"), '\n').size());
}

}  // namespace
}  // namespace kan
