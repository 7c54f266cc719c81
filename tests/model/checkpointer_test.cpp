#include "model/learning/checkpointer.hpp"

#include <latch>

#include "support/scratch.hpp"

namespace kan {
namespace {

TEST(Checkpointer, TrainingGoesOnDuringAWriteAndWritesKeepTheirOrder) {
  Checkpointer checkpointer(1e6);
  std::latch disk(1);
  std::string written;
  checkpointer.start([&] {
    disk.wait();
    written += "first ";
  });
  EXPECT_FALSE(checkpointer.due());
  disk.count_down();
  checkpointer.start([&] { written += "second"; });
  checkpointer.wait();
  EXPECT_EQ(written, "first second");
}

TEST(Checkpointer, AFailedWriteEndsTrainingAtALaterStep) {
  Checkpointer checkpointer(0);
  checkpointer.start([] { throw Error("the disk is full"); });
  const auto train = [&] {
    while (checkpointer.due()) std::this_thread::yield();
  };
  EXPECT_THAT(train, test::refuses<Error>("the disk is full"));
}

}  // namespace
}  // namespace kan
