#include "comm/comm.hpp"

#include <thread>

#include "comm/cores.hpp"
#include "comm/wait.hpp"
#include "support/scratch.hpp"

namespace kan {
namespace {

TEST(Cores, AreDividedAmongTheRanksThatMayUseThem) {
  const std::vector<Placement> placements{
      {"a", {0, 1, 2, 3}}, {"a", {0, 1, 2, 3}}, {"a", {4}}, {"b", {0, 1, 2, 3}}};
  EXPECT_DOUBLE_EQ(share_of_cores(placements, 0), 2);
  EXPECT_DOUBLE_EQ(share_of_cores(placements, 2), 1);
  EXPECT_DOUBLE_EQ(share_of_cores(placements, 3), 4);
}

TEST(Wait, EndsWhenDoneOrAtTheDeadline) {
  int polls = 0;
  wait_until([&] { return ++polls == 3; }, 60, "counting");
  EXPECT_EQ(polls, 3);
  EXPECT_THAT([] { wait_until([] { return false; }, 0.01, "the all-reduce"); },
              test::refuses<CommError>("the all-reduce", "run.deadline_seconds"));
}

TEST(Wait, ARanksOwnSuspensionIsForgivenOnce) {
  int polls = 0;
  const auto suspend = [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    return ++polls;
  };
  wait_until([&] { return suspend() == 2; }, 0.02, "the all-reduce");
  EXPECT_EQ(polls, 2);
  polls = 0;
  EXPECT_THROW(wait_until([&] { return suspend() == 3; }, 0.02, "the all-reduce"), CommError);
}

}  // namespace
}  // namespace kan
