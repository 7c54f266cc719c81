#include "model/learning/shared_work.hpp"

#include <algorithm>

#include <cereal/types/map.hpp>
#include <cereal/types/variant.hpp>
#include "base/log.hpp"
#include "base/stop.hpp"
#include "comm/pack.hpp"

namespace kan {

// cereal finds this by its argument's namespace, so it cannot be in an unnamed one.
// NOLINTBEGIN(*-anonymous-namespace)
template <typename Archive, typename Number>
static void serialize(Archive& archive, Array<Number>& array) {
  archive(array.shape, array.values);
}
// NOLINTEND(*-anonymous-namespace)

SharedWork::SharedWork(Comm& world, int group_size, Path folder)
    : world_(world),
      groups_((world.size() + group_size - 1) / group_size),
      own_group_(world.rank() % groups_),
      group_(world.split(static_cast<int>(own_group_))),
      folder_(std::move(folder)) {
  world.set_deadline(no_deadline);
  group_->set_deadline(no_deadline);
  together(world, [&] {
    if (!folder_.empty()) make_folder(folder_);
  });
}

std::string SharedWork::kept(const Path& file) const {
  std::string bytes;
  try {
    if (group_->leads() && !folder_.empty() && exists(file))
      bytes = pack(load_state(file, piece_format).entries());
  } catch (const DamagedFile& damage) {
    log::warn("{}; doing that part again", damage.what());
  }
  group_->broadcast(bytes);
  return bytes;
}

std::vector<State> SharedWork::run(std::size_t pieces,
                                   const std::function<std::string(std::size_t)>& name_of,
                                   const std::function<State(std::size_t)>& work) {
  std::vector<std::string> done(pieces);
  for (std::size_t piece = own_group_; piece < pieces; piece += groups_) {
    if (std::ranges::count(group_->gather(stop_requested() ? "stop" : ""), "stop") > 0) break;
    const Path file = folder_ / (name_of(piece) + ".h5");
    done[piece] = kept(file);
    if (!done[piece].empty()) continue;
    State result;
    try {
      result = work(piece);
    } catch (const Stopped&) {
      break;
    }
    if (group_->leads() && !folder_.empty()) save_state(file, piece_format, result);
    done[piece] = pack(result.entries());
  }
  std::vector<State> results;
  for (std::size_t piece = 0; piece < pieces; ++piece) {
    // A group's leader is the rank with its number.
    const std::string bytes = world_.gather(group_->leads() ? done[piece] : "")[piece % groups_];
    if (bytes.empty() && folder_.empty())
      throw SharedFailure("stopped on request, with nothing kept", 1);
    if (bytes.empty()) throw Stopped();
    State& result = results.emplace_back();
    for (auto& [path, value] : unpack<State::Entries>(bytes)) result.set(path, std::move(value));
  }
  return results;
}

}  // namespace kan
