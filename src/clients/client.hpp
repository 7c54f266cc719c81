#pragma once

#include <memory>
#include <string>
#include <vector>

#include "clients/head.hpp"
#include "clients/known_rows.hpp"
#include "clients/statistics.hpp"
#include "clients/text_rules.hpp"
#include "tables/tags.hpp"

namespace kan::analytic {

struct Moments;

/// What a task offers the others as a source. It depends on its own sums alone.
struct SourceDirection {
  std::vector<double> direction;  ///< w
  std::vector<double> target;     ///< C theta
  std::vector<double> midpoint;
  double fit = 0;  ///< its held-out R squared with no help
};

/// What the owner of a task has said about it.
struct Terms {
  bool is_private = false;  ///< no other task draws on it
  bool pinned = false;      ///< refreshing leaves its head alone
  bool balanced = false;    ///< its classes are taken to be equally common
  bool pooled = false;      ///< it is many tasks merged, and nobody's domain
  int positive = -1;        ///< of two or three classes of sentiment; otherwise -1
  bool of_aspects = false;  ///< as its TaskRecord says
  bool is_ready = false;    ///< as its TaskRecord says
  TextRules text;
  std::vector<TagClasses> tags;  ///< of a task of tags, as its classes say

  [[nodiscard]] int negative() const { return positive == 0 ? 1 : 0; }

  bool operator==(const Terms&) const = default;
};

struct Solution {
  Head head;
  double fit = 0;             ///< its held-out R squared
  std::vector<float> access;  ///< the weight a of each of the model's tasks, in order of name
};

struct Client {
  /// Shuffled labels reach a ninth of this fit, and real ones six times it.
  [[nodiscard]] bool is_source() const {
    return !terms.is_private && terms.tags.empty() && as_source.fit >= 0.1;
  }

  std::string name;
  Terms terms;
  Sums sums;
  KnownRows rows;
  /// Models up to version 4 kept no rows, but the fingerprint of each file that is in the sums.
  std::vector<std::string> files;
  SourceDirection as_source;
  Solution solution;
};

/// Both throw InputError for sums from which no head follows.
void require_learnable(const Sums& sums);
SourceDirection source_direction_of(const Sums& sums);

/// KAN's two phases, for any of a model's tasks. It is constant, so threads share it.
class Solver {
 public:
  /// They are in order of name, and their sums and offers must stay as they are.
  explicit Solver(std::span<const Client> clients);
  ~Solver();
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  /// `alone` gets the head that the task would have without the others.
  [[nodiscard]] Solution solve(const Client& client, Head* alone = nullptr) const;

 private:
  class Sources;

  [[nodiscard]] Solution solve_with_sources(const Client& client, const Moments& task,
                                            Head* alone) const;
  std::span<const Client> clients_;
  std::unique_ptr<const Sources> sources_;
};

}  // namespace kan::analytic
