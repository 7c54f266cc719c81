#include "clients/tag_heads.hpp"
#include <cmath>
#include "base/error.hpp"
#include "clients/discriminant.hpp"

namespace kan::analytic {

Solution solve_tags(const Client& client) {
  const Moments all(client.sums);
  const Regression shared(all);
  const std::size_t width = client.sums.width();
  Solution solution{{std::vector<float>(client.sums.classes() * width),
                     std::vector<float>(client.sums.classes()), to_vector<float>(all.mean)}};
  for (const TagClasses& tag : client.terms.tags) {
    std::vector<int> class_of(client.sums.classes());
    for (const int label : tag.all) class_of[label] = 1;
    const Moments task(merge(std::array{Part{&client.sums, class_of}}, 2));
    const std::optional<Fit> fit = Regression(task, shared).fit();
    if (!fit) throw InputError("there are too few different reviews; give at least four");
    const Head own = Discriminant(task, *fit, client.terms.balanced).head();
    if (task.shares.minCoeff() > 0)
      solution.fit += fit->explained(task) / static_cast<double>(client.terms.tags.size());
    for (const int label : tag.all) {
      solution.head.bias[label] += own.bias[1] - own.bias[0];
      for (std::size_t i = 0; i < width; ++i)
        solution.head.weight[label * width + i] += own.row(1)[i] - own.row(0)[i];
    }
  }
  return solution;
}

std::vector<double> tag_probabilities(std::span<const TagClasses> tags,
                                      std::span<const float> logits) {
  std::vector<double> chances;
  for (const TagClasses& tag : tags)
    chances.push_back(1 / (1 + std::exp(-double{logits[tag.alone]})));
  return chances;
}

}  // namespace kan::analytic
