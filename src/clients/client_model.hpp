#pragma once

#include "clients/clients.hpp"

namespace kan {

/// Throws InputError unless the model is `analytic` and no export, as `what` needs.
void require_sums(const StoredModel& model, const Path& origin, std::string_view what);

/// An `analytic` model with its sums, on its way from one file to the next.
struct ClientModel {
  /// Throws InputError.
  static ClientModel load(const Path& path);
  void save(const Path& path) &&;

  RunIdentity identity;
  Lineage lineage;
  analytic::Clients clients;
};

}  // namespace kan
