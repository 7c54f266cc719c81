#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/state_file.hpp"
#include "comm/comm.hpp"

namespace kan {

constexpr FileFormat piece_format{"piece", 1};

/// Spreads independent pieces of work over groups of ranks, and keeps the finished ones.
class SharedWork {
 public:
  /// Collective. With an empty `folder` nothing is kept.
  SharedWork(Comm& world, int group_size, Path folder);

  [[nodiscard]] Comm& group() const { return *group_; }

  /// Every piece's result, on every rank. A piece's name must change with all that decides it.
  /// Every rank of a group does its `work`. Throws Stopped, between pieces, if asked to stop.
  std::vector<State> run(std::size_t pieces, const std::function<std::string(std::size_t)>& name_of,
                         const std::function<State(std::size_t)>& work);

 private:
  [[nodiscard]] std::string kept(const Path& file) const;

  Comm& world_;
  std::size_t groups_;
  std::size_t own_group_;
  std::unique_ptr<Comm> group_;
  Path folder_;
};

}  // namespace kan
