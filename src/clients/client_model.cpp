#include "clients/client_model.hpp"
#include "clients/family.hpp"

namespace kan {

void require_sums(const StoredModel& model, const Path& origin, std::string_view what) {
  if (model.identity.id.method != analytic_method)
    refuse_without_statistics(model.identity, origin, what);
  if (model.holds_sums()) return;
  throw InputError(
      "{} is an export, which holds heads only, and {} needs its sufficient statistics; use the "
      "model that it came from",
      show(origin), what);
}

ClientModel ClientModel::load(const Path& path) {
  StoredModel model = load_model(path, Parts::all);
  return {model.identity, model.lineage, blaming(path, [&] {
            return analytic::Clients(model.learner.extract(tensors_group), std::move(model.sums),
                                     model.identity.tasks);
          })};
}

void ClientModel::save(const Path& path) && {
  StoredModel model{std::move(identity), std::move(lineage)};
  model.learner.nest(tensors_group, clients.heads().save());
  model.sums = std::move(clients).into_sums();
  save_model(path, std::move(model));
}

}  // namespace kan
