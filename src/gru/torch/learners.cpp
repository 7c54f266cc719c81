#include "gru/torch/learners.hpp"

#include "gru/lsc/learner.hpp"
#include "gru/torch/device.hpp"

namespace kan {

MakeMethod* find_neural_method(const std::string& name) {
  static const std::map<std::string, MakeMethod*> methods{{"ewc", make_ewc},
                                                          {"hat", make_hat},
                                                          {"joint", make_joint},
                                                          {"kan", make_kan},
                                                          {"kan-random", make_kan_random},
                                                          {"ncl", make_ncl},
                                                          {"one", make_one},
                                                          {"owm", make_owm},
                                                          {"srk", make_srk}};
  return methods.contains(name) ? methods.at(name) : nullptr;
}

std::unique_ptr<Learner> make_learner(const std::string& method, const Settings& settings,
                                      const std::shared_ptr<Engine>& engine) {
  if (MakeMethod* const make = find_neural_method(method))
    return make_neural_learner(make, settings, engine);
  if (method == "best") return make_best(settings, engine);
  if (method == "lsc") return make_lsc(settings, group_of(*engine));
  throw Error("{} is in the catalogue, but has no learner", quote(method));
}

}  // namespace kan
