#include "model/learning/update_folder.hpp"

#include <gmock/gmock.h>

#include <future>
#include <thread>

#include "support/scratch.hpp"

namespace kan {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(UpdateFolder, TellsAWaitingJobThatTheFileHasChanged) {
  const test::Scratch scratch;
  const Path file = scratch.write("model.h5", "first");
  std::optional<UpdateFolder> winner(std::in_place, file, read_file, "first", RunIdentity{});
  winner->lock();
  UpdateFolder loser(file, read_file, "first", {});
  auto waiting = std::async(std::launch::async, [&] { loser.lock(); });
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  winner->commit([&] { write_file(file, "second"); });
  winner.reset();
  EXPECT_THAT([&] { waiting.get(); }, ThrowsMessage<InputError>(HasSubstr("has changed since")));
}

TEST(UpdateFolder, SavesNothingOnceTakenOver) {
  const test::Scratch scratch;
  UpdateFolder folder(scratch / "model.h5", read_file, "", {});
  folder.lock();
  for (const Path& one : std::filesystem::directory_iterator(scratch / "model.h5.unfinished")) {
    if (one.extension() == ".claim") remove(one);
  }
  EXPECT_THAT([&] { folder.save({}); }, ThrowsMessage<InputError>(HasSubstr("taken over")));
}

}  // namespace
}  // namespace kan
