#pragma once

#include "clients/heads.hpp"
#include "kernels/thread_pool.hpp"

namespace kan::analytic {

/// A whole `analytic` model: every task's sums and head. Only `solve` changes a head.
class Clients {
 public:
  Clients() = default;
  /// From a model's two groups. Throws InputError for ones that do not fit the tasks.
  Clients(State tensors, State sums, std::span<const TaskRecord> tasks);

  /// In order of name.
  [[nodiscard]] std::span<const Client> all() const { return clients_; }
  [[nodiscard]] const Client& at(const std::string& name) const {
    return clients_.at(place_of(name));
  }
  [[nodiscard]] Terms& terms_of(const std::string& name) {
    return clients_.at(place_of(name)).terms;
  }

  /// Adds a task, or replaces the one of that name, and leaves it to be solved. Throws InputError
  /// for sums from which no head follows.
  void set(const std::string& name, Terms terms, Sums sums, KnownRows rows, Names files = {});

  /// Adds the task of a ready model, whose head is never solved again.
  void set_ready(const std::string& name, TextRules text, Sums sums, Head head);
  /// The tasks whose heads drew on that one.
  [[nodiscard]] Names drawing_on(const std::string& name) const;
  /// Those must then be solved again.
  void remove(const std::string& name);

  [[nodiscard]] Names unpinned() const;
  [[nodiscard]] std::vector<TextRules> text_rules() const;
  void solve(const Names& names, ThreadPool& pool);

  /// With the general head and the routes, which follow from all the sums.
  [[nodiscard]] Heads heads() const;
  /// The sums group. It moves them, since they may take gigabytes.
  [[nodiscard]] State into_sums() &&;

 private:
  /// Or the place where it would go.
  [[nodiscard]] std::size_t place_of(const std::string& name) const;

  std::vector<Client> clients_;
};

}  // namespace kan::analytic
