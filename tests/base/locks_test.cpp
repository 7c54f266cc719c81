#include "base/locks.hpp"

#include <atomic>
#include <future>

#include "support/scratch.hpp"

namespace kan {
namespace {

TEST(FileLock, ExcludesOthersUntilReleased) {
  const test::Scratch scratch;
  const FileLock second(scratch / "lock");
  {
    const FileLock first(scratch / "lock");
    ASSERT_EQ(first.acquire(0, FileLock::Mode::shared), FileLock::Outcome::held);
    EXPECT_EQ(second.acquire(0), FileLock::Outcome::busy);
  }
  EXPECT_EQ(second.acquire(0), FileLock::Outcome::held);
}

/// Hosts whose system locks do not reach each other, since each has opened a lock file of its own.
class LocalLocks : public testing::Test {
 protected:
  std::unique_ptr<Lease> on(const std::string& host, double expiry = 60, double renewal = 0.01) {
    remove(scratch / "job.lock");
    return std::make_unique<Lease>(scratch / "job.lock", LeaseTerms{renewal, expiry, host});
  }

  test::Scratch scratch;
};

TEST_F(LocalLocks, ALiveHolderKeepsOutAnotherHostUntilItLetsGo) {
  auto first = on("a");
  const auto second = on("b");
  ASSERT_TRUE(first->acquire(0));
  EXPECT_FALSE(second->acquire(0.05));
  EXPECT_TRUE(first->held());
  first.reset();
  EXPECT_TRUE(second->acquire(0));
}

TEST_F(LocalLocks, AFrozenHolderLosesItsLeaseAndLearnsOfIt) {
  const auto frozen = on("a", 60, /*renewal=*/3600);
  ASSERT_TRUE(frozen->acquire(0));
  EXPECT_TRUE(on("b", /*expiry=*/0.1)->acquire(5));
  EXPECT_FALSE(frozen->held());
}

TEST_F(LocalLocks, ADeadJobOfThisHostOrOfLongAgoIsNotWaitedFor) {
  const Path here = scratch.write("job.lock.a.0000.claim", "7");
  const Path long_ago = scratch.write("job.lock.b.0000.claim", "7");
  const Path unrelated = scratch.write("other.lock.a.0000.claim", "7");
  last_write_time(long_ago, last_write_time(long_ago) - std::chrono::days(30));
  EXPECT_TRUE(on("a", /*expiry=*/3600)->acquire(0));
  EXPECT_FALSE(exists(here) || exists(long_ago));
  EXPECT_TRUE(exists(unrelated));
}

TEST_F(LocalLocks, HostsThatStartTogetherTakeTurns) {
  std::atomic<int> inside = 0;
  std::vector<std::unique_ptr<Lease>> leases;
  for (const char* host : {"a", "b", "c"}) leases.push_back(on(host));
  std::vector<std::future<void>> hosts(leases.size());
  for (std::size_t i = 0; i < leases.size(); ++i) {
    hosts[i] = std::async(std::launch::async, [&inside, &lease = leases[i]] {
      EXPECT_TRUE(lease->acquire(600));
      EXPECT_EQ(++inside, 1);
      std::this_thread::sleep_for(std::chrono::milliseconds(30));
      --inside;
      lease.reset();
    });
  }
}

}  // namespace
}  // namespace kan
