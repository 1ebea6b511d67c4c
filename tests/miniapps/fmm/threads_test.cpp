// Many threads, and ranks that share their operators, against one thread with its own.

#include <gtest/gtest.h>
#include <omp.h>

#include "miniapps/fmm/plan/ewald_split.hpp"
#include "miniapps/fmm/summation.hpp"
#include "tests/support/awkward_points.hpp"
#include "tests/support/plain_sum.hpp"

namespace roofbeam::fmm {
namespace {

Strided column_of(const std::vector<double>& rows, Index column) {
  return {&rows[column], std::ssize(rows) / 4, 4};
}

class UsingThreads {
 public:
  explicit UsingThreads(int threads) { omp_set_num_threads(threads); }
  UsingThreads(const UsingThreads&) = delete;
  UsingThreads& operator=(const UsingThreads&) = delete;
  ~UsingThreads() { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

/// One sum, and the tree that it took.
struct Summed {
  std::vector<double> results;
  std::vector<Index> tree;

  Summed(const Communicator& ranks, int threads, const Plan& plan, const std::vector<double>& sources,
         const std::vector<double>& targets)
      : results(targets.size()) {
    const UsingThreads using_threads(threads);
    Profiler profiler(threads);
    const std::unique_ptr<Operations> operations = backend_for(Target())();
    Summation summation(plan, ranks, profiler, *operations);
    const std::array points{column_of(sources, 0), column_of(targets, 0)};
    with_standing_team(threads, [&] {
      summation.build(std::span(points).first(plan.mutual ? 1 : 2));
      summation.evaluate(column_of(sources, 3), Results::in_rows(results));
    });
    tree = {summation.counts().pairs, summation.counts().m2l};
    for (const Node& node : summation.tree().nodes)
      tree.insert(tree.end(), {node.parent, node.octant, node.first[0], node.first[1], node.size()});
    const Lists& lists = summation.tree().lists;
    tree.insert(tree.end(), lists.leaves.begin(), lists.leaves.end());
    for (const SourceLists* kind : {&lists.p2p, &lists.m2p, &lists.p2l}) {
      for (Index i = 0; i < kind->size(); ++i) {
        for (const Source& source : kind->sources(i)) tree.insert(tree.end(), {kind->target(i), source.node});
      }
    }
  }
};

double difference_of(const std::vector<double>& found, const std::vector<double>& exact) {
  return relative_error(squared_norms(found, exact));
}

/// These take one rank, and no longer where there are more.
class FmmThreads : public testing::Test {
 protected:
  void SetUp() override {
    if (alone.size() > 1) GTEST_SKIP();
  }

  Communicator alone{MPI_COMM_WORLD};
};

TEST_F(FmmThreads, GiveTheTreeAndTheSumsOfOneThread) {
  for (int kind = 0; kind < 4; ++kind) {
    const bool mutual = kind % 2 == 0;
    const std::vector<double> sources = kind < 2 ? built_in_particles(Distribution::plummer, 1, {0, 40'000})
                                                 : awkward_points(4 + kind, 30'000);
    const std::vector<double> targets = mutual ? sources : awkward_points(9, 20'000);
    const Plan plan({.period = kind == 2 ? std::optional(0.9) : std::nullopt,
                     .order = 5,
                     .leaf_size = 24,
                     .precision = Precision::double_precision},
                    40'000, mutual);
    const Summed one(alone, 1, plan, sources, targets);
    for (const int threads : {3, 64}) {
      const Summed many(alone, threads, plan, sources, targets);
      EXPECT_TRUE(many.tree == one.tree) << kind << " on " << threads;
      EXPECT_LT(difference_of(many.results, one.results), 1e-12) << kind << " on " << threads;
    }
  }
}

TEST_F(FmmThreads, ShareTheFewLeavesOfADirectSum) {
  std::vector<double> rows = built_in_particles(Distribution::cube, 1, {0, 2501});
  for (Index i = 0; i < 1200; ++i) rows[8000 + i] = rows[i] + 1e-11;  // Close pairs, in every slice.
  const Plan plan = Plan::for_points({.tolerance = 1e-12}, 2501, 2501, true, {});
  ASSERT_TRUE(plan.is_direct);
  EXPECT_LT(difference_of(Summed(alone, 37, plan, rows, rows).results, plain_sum(rows, rows)), 1e-13);
}

TEST_F(FmmThreads, SpreadOverOneMeshAsOneThreadDoes) {
  // Half of the sources lie on the faces of the cells, and a crowd in one of them.
  std::vector<double> rows = built_in_particles(Distribution::cube, 0.7, {0, 60'000});
  for (Index i = 0; i < std::ssize(rows); ++i) {
    if (i % 4 < 3 && i / 4 % 2 == 0) rows[i] = std::round(rows[i] * 8 / 0.7) * 0.7 / 8;
    if (i % 4 < 3 && i / 4 % 4 == 1) rows[i] /= 20;
  }
  const Plan plan({.period = 0.7}, 60'000, true);
  for (const Index targets : {10, 300}) {
    const auto sums_on = [&](int threads) {
      const UsingThreads using_threads(threads);
      std::vector<double> fields;
      for (const ReferenceSum& sum : backend_for(Target())()->reference_sums(
               plan, 1e-12, column_of(rows, 0), column_of(rows, 3), {rows.data(), targets, 4}))
        fields.insert(fields.end(), sum.field.begin(), sum.field.end());
      return fields;
    };
    EXPECT_LT(difference_of(sums_on(7), sums_on(1)), 1e-11) << targets;
  }
}

TEST(FmmOperators, AreTheSameWhereRanksShareThem) {
  const Communicator apart(MPI_COMM_WORLD);
  const std::vector<double> rows = built_in_particles(
      Distribution::plummer, 0.05, {Index{500} * apart.rank(), Index{500} * (apart.rank() + 1)});
  const Plan plan({.tolerance = 1e-6, .period = 1, .order = 7, .leaf_size = 10}, 1'000'000, true);
  const Summed with_own(apart, 1, plan, rows, rows);
  for (const int on_a_node : {2, 8}) {
    Communicator sharing(MPI_COMM_WORLD);
    sharing.choose_exchange(ExchangeKind::shared, on_a_node);
    EXPECT_TRUE(Summed(sharing, 1, plan, rows, rows).results == with_own.results) << on_a_node;
  }
}

}  // namespace
}  // namespace roofbeam::fmm
