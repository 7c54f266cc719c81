// The NCCL back end's control flow, with a stand-in for the library.
#include <future>

#include "comm/gpus.hpp"
#include "comm/nccl_comm.hpp"
#include "support/scratch.hpp"

namespace kan {
namespace {

using test::refuses;
using testing::Return;
using testing::Throw;

struct MockCalls : NcclCalls {
  MOCK_METHOD(std::string, unique_id, (), (override));
  MOCK_METHOD(void, start, (const std::string&, int, int), (override));
  MOCK_METHOD(void, all_reduce, (std::span<float>), (override));
  MOCK_METHOD(void, all_reduce_doubles, (std::span<double>), (override));
  MOCK_METHOD(void, finalize, (), (override));
  MOCK_METHOD(bool, settled, (), (override));
  // NOLINTBEGIN(bugprone-exception-escape): no test makes them throw
  MOCK_METHOD(void, destroy, (), (noexcept, override));
  MOCK_METHOD(void, abort, (), (noexcept, override));
  // NOLINTEND(bugprone-exception-escape)
};

struct MockComm : Comm {
  MOCK_METHOD(int, rank, (), (const, override));
  MOCK_METHOD(int, size, (), (const, override));
  MOCK_METHOD(void, sum, (std::span<float>), (override));
  MOCK_METHOD(void, sum_doubles, (std::span<double>), (override));
  MOCK_METHOD(void, broadcast, (std::string&), (override));
  MOCK_METHOD(std::vector<std::string>, gather, (const std::string&), (override));
  MOCK_METHOD(void, barrier, (const std::function<void()>&), (override));
  MOCK_METHOD(std::unique_ptr<Comm>, split, (int), (override));
  MOCK_METHOD(void, set_deadline, (double), (override));
  MOCK_METHOD(void, make_progress, (), (override));
};

/// Expects exactly the calls that a test lists, in that order.
class Nccl : public testing::Test {
 protected:
  void expect_start() {
    EXPECT_CALL(calls, unique_id).WillOnce(Return("id"));
    EXPECT_CALL(calls, start("id", 0, 1));
  }
  void expect_polls(int in_progress) {
    if (in_progress > 0)
      EXPECT_CALL(calls, settled).Times(in_progress).WillRepeatedly(Return(false));
    EXPECT_CALL(calls, settled).WillOnce(Return(true)).RetiresOnSaturation();
  }
  void expect_close() {
    EXPECT_CALL(calls, finalize);
    expect_polls(1);
    EXPECT_CALL(calls, destroy);
  }
  void expect_stall() {
    EXPECT_CALL(calls, settled).WillRepeatedly(Return(false));
    EXPECT_CALL(calls, abort);
  }
  NcclComm open(double deadline = 60) { return {std::move(owned), *alone, deadline}; }

  testing::InSequence in_order;
  std::unique_ptr<MockCalls> owned = std::make_unique<testing::StrictMock<MockCalls>>();
  MockCalls& calls = *owned;
  std::unique_ptr<Comm> alone = make_local_comm();
};

TEST_F(Nccl, AFollowerStartsWithItsLeadersIdAndKeepsMpiMoving) {
  testing::NiceMock<MockComm> group;
  int nudges = 0;
  ON_CALL(group, rank).WillByDefault(Return(2));
  ON_CALL(group, size).WillByDefault(Return(3));
  ON_CALL(group, broadcast).WillByDefault(testing::SetArgReferee<0>("the leader's"));
  ON_CALL(group, make_progress).WillByDefault([&] { ++nudges; });
  EXPECT_CALL(calls, start("the leader's", 2, 3));
  expect_polls(3);
  expect_close();
  const NcclComm comm(std::move(owned), group, 60);
  EXPECT_EQ(nudges, 4);
}

TEST_F(Nccl, TheOptimiserWaitsWhileASumIsInProgress) {
  testing::MockFunction<void()> optimiser;
  expect_start();
  expect_polls(0);
  EXPECT_CALL(calls, all_reduce);
  expect_polls(5);
  EXPECT_CALL(optimiser, Call);
  expect_close();
  NcclComm comm = open();
  comm.sum({});
  optimiser.Call();
}

TEST_F(Nccl, AStalledStartIsAborted) {
  expect_start();
  expect_stall();
  EXPECT_THAT([&] { open(0.01); }, refuses<CommError>("starting NCCL did not finish"));
}

TEST_F(Nccl, AStreamThatNeverDrainsIsAborted) {
  expect_start();
  EXPECT_CALL(calls, settled).WillRepeatedly(Return(true));
  EXPECT_CALL(calls, abort);
  NcclComm comm = open(0.01);
  EXPECT_THAT([&] { comm.await([] { return false; }, 0); },
              refuses<CommError>("all-reduce did not finish"));
}

TEST_F(Nccl, AThreadThatBlocksBehindASumIsFreedAndTold) {
  std::promise<void> aborted;
  expect_start();
  expect_polls(0);
  EXPECT_CALL(calls, all_reduce);
  expect_polls(0);
  EXPECT_CALL(calls, abort).WillOnce([&] { aborted.set_value(); });
  NcclComm comm = open(0.01);
  comm.sum({});
  // This stands for a launch that returns only when the sum's kernel has ended.
  ASSERT_EQ(aborted.get_future().wait_for(std::chrono::minutes(1)), std::future_status::ready);
  EXPECT_THAT([&] { comm.await([] { return true; }, comm.sums()); },
              refuses<CommError>("all-reduce did not finish"));
}

TEST_F(Nccl, OtherWorkMayTakeAnyTimeOnceTheSumsHaveEnded) {
  expect_start();
  expect_polls(0);
  EXPECT_CALL(calls, all_reduce);
  expect_polls(0);
  expect_polls(0);
  expect_close();
  NcclComm comm = open(0.5);
  comm.sum({});
  comm.await([] { return true; }, comm.sums());
  std::this_thread::sleep_for(std::chrono::seconds(1));
}

TEST_F(Nccl, AnAsynchronousErrorAbortsOnceAndNothingFollows) {
  expect_start();
  expect_polls(0);
  EXPECT_CALL(calls, settled).WillOnce(Throw(CommError("remote process exited")));
  EXPECT_CALL(calls, abort);
  NcclComm comm = open();
  EXPECT_THAT([&] { comm.await([] { return false; }, 0); },
              refuses<CommError>("remote process exited"));
  EXPECT_THAT([&] { comm.sum({}); }, refuses<CommError>("aborted"));
}

TEST_F(Nccl, AStalledCloseIsAbortedWithoutThrowing) {
  expect_start();
  expect_polls(0);
  EXPECT_CALL(calls, finalize);
  expect_stall();
  open(0.01);
}

TEST(Gpus, TwoRanksOfAGroupOnOneAreExplained) {
  MockComm group;
  EXPECT_CALL(group, gather("a"))
      .WillOnce(Return(std::vector<std::string>{"a", "b"}))
      .WillOnce(Return(std::vector<std::string>{"a", "b", "a"}));
  require_distinct_gpus(group, "a");
  EXPECT_THAT([&] { require_distinct_gpus(group, "a"); }, refuses("same GPU", "`run.group_size`"));
}

}  // namespace
}  // namespace kan
