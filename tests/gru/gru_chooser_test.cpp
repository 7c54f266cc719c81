// The choice of a GPU's GRU, with scripts in the place of check_kernels.
#include "gru/gru_chooser.hpp"

#include "support/scratch.hpp"

namespace kan {
namespace {

using testing::HasSubstr;

class Chooser : public testing::Test {
 protected:
  /// `on_cluster` and `on_others` are what the script does for those GRUs.
  [[nodiscard]] GruChooser::Circumstances with_script(
      const std::string& on_cluster, const std::string& on_others = "echo sound") const {
    const Path script = scratch / "check";
    write_file(script, fmt::format("#!/bin/sh\necho \"$*\" >>{}\n"
                                   "case $1 in *cluster*) {};; *) {};; esac\n",
                                   (scratch / "calls").string(), on_cluster, on_others));
    permissions(script, std::filesystem::perms::owner_all);
    return {3, 9, true, 64, 240, 60, script};
  }

  std::optional<CudaGru> choose(const GruChooser::Circumstances& given, int hidden = 300) {
    testing::internal::CaptureStderr();
    const auto chosen = GruChooser(given).choose({50, hidden});
    said = testing::internal::GetCapturedStderr();
    return chosen;
  }

  test::Scratch scratch;
  std::string said;
};

TEST_F(Chooser, ChecksEachShapeOnceAtTheRunsOwnSize) {
  GruChooser chooser(with_script("echo sound"));
  for (int again = 0; again < 2; ++again) {
    EXPECT_EQ(chooser.choose({50, 300}), CudaGru::cluster_fp16);
    EXPECT_EQ(chooser.choose({50, 512, Activation::leaky_clip}), CudaGru::cluster_fp16);
  }
  EXPECT_EQ(read_file(scratch / "calls"),
            "cuda-cluster-fp16 3 50 300 0 64 240\ncuda-cluster-fp16 3 50 512 1 64 240\n");
}

TEST_F(Chooser, LeavesTheClusterToItsGpusSizesAndPrecision) {
  GruChooser::Circumstances given = with_script("echo sound");
  EXPECT_EQ(choose(given, 513), CudaGru::graphed_tf32);
  given.rounds = false;
  EXPECT_EQ(choose(given), CudaGru::graphed_fp32);
  given.rounds = true;
  given.compute_major = 8;
  EXPECT_EQ(choose(given), CudaGru::graphed_tf32);
}

TEST_F(Chooser, GoesOnAfterAMismatchACrashOrSilenceAndSaysSo) {
  for (const auto& [script, reason] :
       {std::pair{"echo 'the output is off by 2'; exit 1", "the output is off by 2"},
        {"kill -SEGV $$", "signal 11"},
        {"echo 'no such library' >&2; exit 127", "no such library"},
        {"echo sound; exit 1", "sound"},
        {"exit 0", "no verdict"}}) {
    EXPECT_EQ(choose(with_script(script)), CudaGru::graphed_tf32);
    EXPECT_THAT(said, testing::AllOf(HasSubstr(reason), HasSubstr("on with cuda-graphed-tf32")));
  }
}

TEST_F(Chooser, ARequestToStopDoesNotFailTheCheck) {
  // Unlike dash, bash keeps the signals blocked that it was started with.
  const GruChooser::Circumstances given = with_script("");
  write_file(given.checker, "#!/bin/bash\nkill -USR1 $$\necho sound\n");
  permissions(given.checker, std::filesystem::perms::owner_all);
  EXPECT_EQ(choose(given), CudaGru::cluster_fp16);
}

TEST_F(Chooser, GivesNothingThatHangsOrWasNotChecked) {
  GruChooser::Circumstances given = with_script("exec sleep 600", "exec sleep 600");
  given.seconds = 0.05;
  EXPECT_EQ(choose(given), std::nullopt);
  EXPECT_THAT(said, testing::AllOf(HasSubstr("did not end"), HasSubstr("on with cuDNN")));
  for (const Path& missing : {Path(), scratch / "gone"}) {
    given.checker = missing;
    EXPECT_EQ(choose(given), std::nullopt);
  }
}

}  // namespace
}  // namespace kan
