#pragma once

#include <atomic>
#include <string>

#include "apps/server/refusal.hpp"

namespace kan::server {

/// One request's part of a budget of bytes that all share. Its first bytes are free, so that large
/// requests cannot keep out small ones.
class HeldBytes {
 public:
  static constexpr std::size_t free_bytes = 16 << 10;

  HeldBytes(std::atomic<std::size_t>& total, std::size_t budget) : total_(total), budget_(budget) {}
  ~HeldBytes() { total_ -= charged_; }
  HeldBytes(const HeldBytes&) = delete;
  HeldBytes& operator=(const HeldBytes&) = delete;

  /// Throws Refusal if the budget has no room.
  void grow_to(std::size_t bytes) {
    if (bytes <= free_bytes + charged_) return;
    const std::size_t more = bytes - free_bytes - charged_;
    charged_ += more;
    if (total_.fetch_add(more) + more > budget_)
      throw Refusal(429, "too many large requests are in hand; try again shortly");
  }

 private:
  std::atomic<std::size_t>& total_;
  std::size_t budget_;
  std::size_t charged_ = 0;
};

}  // namespace kan::server
