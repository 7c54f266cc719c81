#include "base/state_file.hpp"

#include "base/random.hpp"
#include "support/scratch.hpp"

namespace kan {
namespace {

using test::refuses;
constexpr FileFormat format{"sample", 2};

State sample_state() {
  State state;
  state.set("a/b/weights", Array<float>{{2, 3}, {1, -2, 3.5, 0, -0.0F, 1e-40F}});
  state.set("a/nothing", Array<double>{{0, 4}, {}});
  state.set("text", std::string("é\0x\n", 5));
  state.set("empty text", "");
  state.set_integer("count", -(std::int64_t{1} << 60));
  state.set_real("a/rate", 0.1);
  return state;
}

class StateFile : public testing::Test {
 protected:
  void SetUp() override { save_state(file, format, sample_state()); }

  test::Scratch scratch;
  Path file = scratch / "state.h5";
};

TEST_F(StateFile, ReadsBackWhatWasSaved) { EXPECT_EQ(load_state(file, format), sample_state()); }

TEST_F(StateFile, EqualStatesGiveEqualBytes) {
  save_state(scratch / "again.h5", format, sample_state());
  EXPECT_EQ(read_file(file), read_file(scratch / "again.h5"));
}

TEST_F(StateFile, NoFlippedByteChangesWhatIsRead) {
  const std::string bytes = read_file(file);
  Random random(Key(1));
  int refused = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string flipped = bytes;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << random.below(8)));
    try {
      ASSERT_EQ(load_state(scratch.write("flipped.h5", flipped), format), sample_state()) << at;
    } catch (const DamagedFile&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);  // the rest is padding
}

TEST_F(StateFile, EveryTruncationIsRefused) {
  const std::string bytes = read_file(file);
  for (std::size_t size = 0; size < bytes.size(); size += 13) {
    const Path cut = scratch.write("cut.h5", bytes.substr(0, size));
    ASSERT_THAT([&] { load_state(cut, format); }, refuses<DamagedFile>("cut.h5 is damaged"))
        << size;
  }
}

TEST_F(StateFile, AnOversizedFileIsRefused) {
  resize_file(file, std::uint64_t{100} << 30);
  EXPECT_THAT([&] { load_state(file, format); }, refuses<DamagedFile>("over 2 GiB"));
}

TEST_F(StateFile, OlderVersionsOpenAndOtherFilesAreNamed) {
  EXPECT_EQ(load_state(file, {"sample", 3}), sample_state());
  EXPECT_THAT([&] { load_state(file, {"sample", 1}); }, refuses("format 2", "upgrade"));
  EXPECT_THAT([&] { load_state(file, {"model", 1}); }, refuses("is a sample file"));
  EXPECT_THAT([&] { load_state(scratch / "none.h5", format); }, refuses("none.h5", "No such file"));
}

TEST(State, GroupsNestAndComeApart) {
  State outer;
  outer.nest("inner", sample_state());
  outer.set("inner2/x", "not in the group");
  EXPECT_EQ(outer.group("inner"), sample_state());
  EXPECT_THAT([&] { std::ignore = outer.integer("inner/text"); }, refuses("wrong type"));
}

}  // namespace
}  // namespace kan
