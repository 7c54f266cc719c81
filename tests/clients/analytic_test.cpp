#include <Eigen/LU>

#include "base/random.hpp"
#include "clients/clients.hpp"
#include "clients/general.hpp"
#include "clients/regression.hpp"
#include "clients/validation.hpp"
#include "model/scores.hpp"
#include "support/scratch.hpp"

namespace kan::analytic {
namespace {

using testing::FloatNear;
using testing::Pointwise;

constexpr std::size_t width = 24;
constexpr int mood = 0;   // the axis along which sentiment lies
constexpr int other = 1;  // and some other question
const Terms sentiment{.positive = 1};

/// Like an encoder's vectors, these have length 1 and lie close together.
struct Rows {
  Rows(const std::string& name, int count, int axis = mood, int domain = 2) {
    Random random(Key().with(name));
    for (int row = 0; row < count; ++row) {
      Vector x = Vector::NullaryExpr(width, [&] { return random.normal(); });
      x[axis] += labels.emplace_back(row % 2) == 1 ? 1.5 : -1.5;
      x[domain] += 6;
      x[width - 1] += 20;
      std::ranges::copy(to_vector<float>(x.normalized().eval()), std::back_inserter(vectors));
    }
  }

  [[nodiscard]] std::span<const float> at(std::size_t row) const {
    return std::span(vectors).subspan(row * width, width);
  }

  [[nodiscard]] std::vector<double> totals(std::span<const int> chosen) const {
    std::vector<double> sums(totals_size(2, width));
    for (const int row : chosen) add_rows(at(row), std::span(labels).subspan(row, 1), 2, sums);
    return sums;
  }

  [[nodiscard]] Sums sums() const {
    std::vector<double> all(totals_size(2, width));
    add_rows(vectors, labels, 2, all);
    return Sums::from_totals(all, 2, width);
  }

  [[nodiscard]] double accuracy_of(const Head& head) const {
    double right = 0;
    for (std::size_t row = 0; row < labels.size(); ++row)
      right += best_class(head.logits(at(row))) == labels[row] ? 1 : 0;
    return right / static_cast<double>(labels.size());
  }

  Rows& flip() {
    for (int& label : labels) label = 1 - label;
    return *this;
  }
  Rows& shuffle() {
    labels = Random(Key(labels.size())).permutation(labels.size());
    for (int& label : labels) label %= 2;
    return *this;
  }

  std::vector<float> vectors;
  std::vector<int> labels;
};

class Analytic : public testing::Test {
 protected:
  const Solution& learn(const std::string& name, const Rows& rows, const Terms& terms = sentiment) {
    clients.set(name, terms, rows.sums(), {});
    clients.solve({name}, pool);
    return clients.at(name).solution;
  }

  /// Of all that a file would hold.
  std::string refreshed_checksum() {
    clients.solve(clients.unpinned(), pool);
    return clients.heads().save().checksum() + Clients(clients).into_sums().checksum();
  }

  ThreadPool pool{2};
  Clients clients;
  Rows unseen{"unseen", 2000};
};

TEST(Sums, NoOrderOrSharingOfRowsChangesABit) {
  const Rows rows("rows", 60);
  const std::vector<double> whole = rows.totals(Random(Key()).permutation(60));
  EXPECT_EQ(Sums::from_totals(whole, 2, width).scatter, rows.sums().scatter);
  for (int seed = 1; seed < 20; ++seed) {
    const std::vector<int> order = Random(Key(seed)).permutation(60);
    std::vector<double> reduced = rows.totals(std::span(order).first(seed));
    std::ranges::transform(reduced, rows.totals(std::span(order).subspan(seed)), reduced.begin(),
                           std::plus());
    EXPECT_EQ(reduced, whole);
  }
}

TEST(Sums, MergingPartsEqualsAddingAllRowsAtOnce) {
  Rows all("first", 30);
  Rows second("second", 11, other, 5);
  const std::array parts{all.sums(), second.sums()};
  std::ranges::copy(second.flip().labels, std::back_inserter(all.labels));
  std::ranges::copy(second.vectors, std::back_inserter(all.vectors));
  const Sums merged = merge(std::array{Part{parts.data(), {0, 1}}, Part{&parts[1], {1, 0}}}, 2);
  EXPECT_EQ(merged.counts, all.sums().counts);
  EXPECT_EQ(merged.class_sums, all.sums().class_sums);
  EXPECT_THAT(merged.scatter, Pointwise(FloatNear(1e-7), all.sums().scatter));
}

/// From the rows themselves, with the hat matrix written out.
TEST(Regression, MatchesRidgeWithAnUnpenalisedFeature) {
  const int n = 40;
  const Rows rows("rows", n);
  const Moments task(rows.sums());
  const Vector prior = Vector::Unit(width, mood) + 0.5 * Vector::Unit(width, 7);
  const Fit found = Regression(task).fit(&prior).value_or(Fit());

  Matrix x = Eigen::Map<const Eigen::MatrixXf>(rows.vectors.data(), width, n).cast<double>();
  x = (x.colwise() - x.rowwise().mean()).eval();
  Matrix features(n, width + 1);
  features << x.transpose(), x.transpose() * prior;
  const Vector y = Vector::NullaryExpr(n, [&](Eigen::Index row) { return rows.labels[row] - 0.5; });
  int matches = 0;
  for (int power = -2; power <= 6; ++power) {
    Matrix gram = features.transpose() * features;
    gram.diagonal().head(width).array() += x.squaredNorm() / n * std::pow(4, power);
    const Matrix solver = gram.inverse() * features.transpose();
    const Vector fitted = solver * y;
    if (!found.weights.col(1).isApprox(fitted.head(width) + fitted[width] * prior, 1e-4)) continue;
    ++matches;
    const double freedom = 1 + (features * solver).trace();
    EXPECT_NEAR(found.error(1, 1),
                (y - features * fitted).squaredNorm() / n / std::pow(1 - freedom / n, 2), 1e-5);
  }
  EXPECT_EQ(matches, 1);
}

TEST_F(Analytic, AfterARefreshTheOrderOfLearningLeavesNoMark) {
  std::set<std::string> checksums;
  for (int seed = 0; seed < 5; ++seed) {
    clients = {};
    for (const int task : Random(Key(seed)).permutation(5)) {
      const Head before = clients.all().empty() ? Head() : clients.all()[0].solution.head;
      const std::string first = clients.all().empty() ? "" : clients.all()[0].name;
      learn(std::to_string(task), Rows(std::to_string(task), 20 + 30 * task, task / 4, 2 + task));
      EXPECT_TRUE(first.empty() || clients.at(first).solution.head == before);
    }
    checksums.insert(refreshed_checksum());
  }
  EXPECT_EQ(checksums.size(), 1);
}

TEST_F(Analytic, RemovingATaskLeavesTheModelThatNeverSawIt) {
  learn("a", Rows("a", 100));
  learn("c", Rows("c", 30));
  const std::string never = refreshed_checksum();
  learn("b", Rows("b", 200));
  EXPECT_NE(refreshed_checksum(), never);
  EXPECT_THAT(clients.drawing_on("b"), testing::ElementsAre("a", "c"));
  clients.remove("b");
  EXPECT_EQ(refreshed_checksum(), never);
}

TEST_F(Analytic, FlippedSourcesHelpAndShuffledOrPrivateOnesAreLeftOut) {
  const double alone = unseen.accuracy_of(learn("new", Rows("new", 8)).head);
  learn("a flipped", Rows("a", 400).flip());
  learn("b right", Rows("b", 400));
  learn("c shuffled", Rows("c", 400).shuffle());
  learn("d private", Rows("d", 400), {.is_private = true, .positive = 1});
  learn("e unrelated", Rows("e", 400, other), {});
  const Solution& helped = learn("new", Rows("new", 8));
  EXPECT_GT(unseen.accuracy_of(helped.head), alone + 0.05);
  EXPECT_LT(helped.access[0] * helped.access[1], -0.5);
  EXPECT_THAT(std::span(helped.access).subspan(2, 2), testing::Each(0));
}

TEST_F(Analytic, FewRowsCostNothingBesideAReadyHeadUnlessTheirLabelsMeanOtherwise) {
  const Rows many("many", 2000);
  Head ready = Solver({}).solve({.sums = many.sums()}).head;
  const double with_none = unseen.accuracy_of(ready);
  ready.weight.insert(ready.weight.begin() + width, width, 0);
  ready.bias.insert(ready.bias.begin() + 1, -100);
  const Sums sums = many.sums();
  clients.set_ready("ready", {}, merge(std::array{Part{&sums, {0, 2}}}, 3), ready);
  Rows swapped = unseen;
  swapped.flip();
  for (int draw = 0; draw < 10; ++draw) {
    Rows few(std::to_string(draw), 12);
    EXPECT_GT(unseen.accuracy_of(learn("new", few).head), with_none - 0.002) << draw;
    EXPECT_GT(swapped.accuracy_of(learn("new", few.flip()).head), 0.75) << draw;
    EXPECT_GT(swapped.accuracy_of(learn("new", few, {.positive = 0}).head), with_none - 0.002)
        << draw;
  }
  EXPECT_GT(Rows("unseen", 2000, other).accuracy_of(learn("new", Rows("new", 100, other)).head),
            0.88);
  refreshed_checksum();
  EXPECT_TRUE(clients.at("ready").solution.head == ready);
}

TEST_F(Analytic, EightRowsOnAnotherQuestionDoAsWellAsAlone) {
  learn("source", Rows("source", 400));
  for (int draw = 0; draw < 20; ++draw) {
    const Head head = learn("new", Rows(std::to_string(draw), 8, other), {}).head;
    EXPECT_TRUE(head == Solver({}).solve(clients.at("new")).head) << draw;
  }
}

/// Gaussian classes in more dimensions than a class has rows, where a head fits its own rows well.
Documents draw_classes(int classes, int each, double apart, Key key) {
  constexpr int dimensions = 256;
  Random random(key);
  Documents rows;
  std::vector<float> vectors;
  std::vector<std::uint64_t> identities;
  for (int row = 0; row < classes * each; ++row) {
    Random of_class(Key().with("centre").with(row % classes));
    const Vector x = Vector::NullaryExpr(
        dimensions, [&] { return apart * of_class.normal() + random.normal() + 1; });
    std::ranges::copy(to_vector<float>(x.normalized().eval()), std::back_inserter(vectors));
    rows.add(std::array{0}, row % classes);
    identities.push_back(random.bits());
  }
  rows.set_vectors(std::move(vectors));
  rows.set_identities(std::move(identities));
  return rows;
}

TEST_F(Analytic, TheMeasuredAccuracyIsNearThatOfATestForFewClassesAndMany) {
  for (const auto& [classes, each, apart] :
       {std::tuple{2, 300, 0.1}, {2, 300, 0.0}, {10, 60, 0.17}, {77, 8, 0.33}, {200, 8, 0.38}}) {
    const Documents rows = draw_classes(classes, each, apart, Key(1));
    const std::size_t dimensions = rows.vectors().size() / rows.size();
    std::vector<int> labels(rows.size());
    for (int row = 0; row < rows.size(); ++row) labels[row] = rows.label(row);
    std::vector<double> totals(totals_size(classes, dimensions));
    add_rows(rows.vectors(), labels, classes, totals);
    const Client client{.sums = Sums::from_totals(totals, classes, dimensions)};

    std::vector<Documents> folds;
    for (const std::vector<int>& fold : choose_folds(rows)) {
      std::vector<float> vectors;
      Documents& documents = folds.emplace_back();
      for (const int row : fold) {
        documents.add_from(rows, row, rows.label(row));
        std::ranges::copy(rows.vectors().subspan(row * dimensions, dimensions),
                          std::back_inserter(vectors));
      }
      documents.set_vectors(std::move(vectors));
    }
    const Solver solver({});
    const double tested = accuracy_of(solver.solve(client).head,
                                      draw_classes(classes, 2000 / classes, apart, Key(2)), false);
    EXPECT_LT(tested, 0.97) << "so easy a task would show nothing";
    const double measured =
        cross_validate(solver, client, folds, pool).value_or(Measurement()).accuracy;
    EXPECT_LT(measured, tested + 0.05) << classes << " classes";
    // Seven rows of a class teach noticeably less than eight, so with so few the figure is low.
    EXPECT_GT(measured, tested - (each < 10 ? 0.08 : 0.05)) << classes << " classes";
  }
}

TEST_F(Analytic, TheGeneralHeadIgnoresTasksThatDisagreeWithTheRest) {
  learn("a", Rows("a", 100));
  learn("b", Rows("b", 100).flip(), {.positive = 0});
  const Head clean = clients.heads().general.value_or(Head());
  EXPECT_GT(unseen.accuracy_of(clean), 0.9);
  learn("flipped", Rows("flipped", 900).flip());
  learn("shuffled", Rows("shuffled", 900).shuffle());
  learn("unrelated", Rows("unrelated", 900, other));
  EXPECT_EQ(clients.heads().general, clean);
  EXPECT_TRUE(is_reversed(clients.at("flipped"), clients.all()));
  EXPECT_FALSE(is_reversed(clients.at("shuffled"), clients.all()));
}

TEST_F(Analytic, RoutesFindKnownDomainsAndRejectAnother) {
  for (int task = 0; task < 3; ++task)
    learn(std::to_string(task), Rows(std::to_string(task), 200, mood, 2 + task));
  const Routes routes = clients.heads().routes.value_or(Routes());
  const RouteFinder finder(routes);
  for (int domain = 0; domain < 4; ++domain) {
    const Rows rows("unseen", 100, mood, 2 + domain);
    int right = 0;
    for (int row = 0; row < 100; ++row) {
      const Route route = finder.find(rows.at(row));
      right += (route.accepted ? route.nearest : 3) == domain ? 1 : 0;
    }
    EXPECT_GT(right, 75) << domain;
  }
}

TEST_F(Analytic, ASmallClientKeepsItsReviewsBesideAPoolAndAPrivateTwin) {
  learn("pool", Rows("pool", 2000), {.pooled = true});
  learn("small", Rows("small", 8));
  learn("twin", Rows("twin", 200), {.is_private = true});
  const Routes routes = clients.heads().routes.value_or(Routes());
  const RouteFinder finder(routes);
  int accepted = 0;
  for (int row = 0; row < 100; ++row) {
    const Route route = finder.find(unseen.at(row), {true, true, false});
    accepted += route.accepted && route.nearest == 1 ? 1 : 0;
  }
  EXPECT_GT(accepted, 75);
  EXPECT_EQ(finder.find(unseen.at(0), {true, false, false}).nearest, -1);
}

TEST_F(Analytic, SumsFromWhichNoHeadFollowsAreRefused) {
  Rows rows("rows", 4);
  for (std::size_t i = width; i < rows.vectors.size(); ++i)
    rows.vectors[i] = rows.vectors[i - width];
  EXPECT_THAT([&] { learn("a", rows); }, test::refuses("reads all the reviews alike"));
  rows.labels.assign(4, 1);
  EXPECT_THAT([&] { learn("a", rows); }, test::refuses("two classes"));
  EXPECT_THAT(clients.all(), testing::IsEmpty());
}

}  // namespace
}  // namespace kan::analytic
