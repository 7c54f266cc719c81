#include "experiment/torch/on_device.hpp"
#include <algorithm>
#include <utility>
#include "adapt/torch/adapt.hpp"
#include "clients/learner.hpp"
#include "encoder/adapt_options.hpp"
#include "gru/torch/learners.hpp"

namespace kan {

LearnerFactory open_lane(Device& device, const Plan& plan, Comm& group) {
  const auto first = std::ranges::find(plan.corpora, nullptr, &Corpus::pretrained);
  const Corpus* in_use = first == plan.corpora.end() ? nullptr : &*first;
  return [&device, &group, in_use,
          engine = in_use != nullptr ? device.open(in_use->table, group)
                                     : nullptr](const RunRequest& run) mutable {
    if (family_of(run.identity.id.method).reads_encoder)
      return analytic::make_learner(run.identity, device.threads(), group);
    if (std::exchange(in_use, run.corpus) != run.corpus) use_table(*engine, run.corpus->table);
    return make_learner(run.identity.id.method, *run.settings, engine);
  };
}

Path encoded_folder(const Plan& plan) { return plan.experiment.out / "encoded"; }

void encode_corpora(Device& device, Plan& plan, Comm& world) {
  const Path folder = encoded_folder(plan);
  together(world, [&] {
    if (!world.leads()) return;
    make_private_folder(folder);
    remove_temporaries(folder);
  });
  for (Corpus& corpus : plan.corpora) {
    if (!corpus.pretrained) continue;
    Encoding encoding(corpus.pretrained, device.encoding_team(world), plan.job.checkpoint_seconds);
    analytic::encode_corpus(corpus, encoding, folder);
  }
}

std::map<std::string, Path> adapt_to_first_tasks(Device& device, const Plan& plan, Comm& world) {
  std::map<std::string, Path> adapted;
  if (!plan.shared.get<AdaptFirstOptions>().adapts || !plan.reads_encoder()) return adapted;
  std::unique_ptr<TaskOrders> tasks;
  together(world, [&] { tasks = std::make_unique<TaskOrders>(plan.shared); });
  for (const auto& entry : tasks->orders) {
    const Names& order = entry.second;
    if (adapted.contains(order[0])) continue;
    std::unique_ptr<adapt::Inputs> inputs;
    together(world, [&] {
      inputs = std::make_unique<adapt::Inputs>(tasks->first_of(order), plan.shared);
    });
    const Path& folder = adapted[order[0]] = absolute(plan.experiment.out) / "adapted" / order[0];
    adapt::adapt_encoder(*inputs, plan.shared, folder, device, world);
  }
  world.set_deadline(loading_seconds);
  return adapted;
}

}  // namespace kan
