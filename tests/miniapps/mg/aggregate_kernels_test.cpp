// The tasks of a cycle against plain loops. A wrong one would only slow a solve, and so pass the other tests.

#include <gtest/gtest.h>

#include "common/measure/profiler.hpp"
#include "common/parallel/communicator.hpp"
#include "miniapps/mg/aggregates/cpu/operations.hpp"
#include "tests/miniapps/mg/emulated_aggregate_kernels.hpp"
#include "tests/support/kernel_sets.hpp"
#include "tests/support/plain_multigrid.hpp"

namespace roofbeam::mg::aggregates {
namespace {

using plain::Values;

double dot_of(const Values& a, const Values& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// A rough field of cubes of side 1 that has two tiles, and the first two levels of its hierarchy.
class TwoLevels {
 public:
  explicit TwoLevels(const cpu::Kernels& kernels) : operations_(cpu::backend(kernels)()) {
    for (double& each : k) each = std::exp(2 * each);
    grid.make_vectors(host_memory());
    run(task::TakeCoefficient{grid, k.data(), 1});
    run(task::MakeLinks{grid});
    run(task::Aggregate{grid, nullptr, 1, aggregation});
    run(task::Contract{grid, nullptr, aggregation, graph});
    run(task::Slice{grid, graph, sliced});
    run(task::Connect{grid, nullptr, aggregation, &sliced, transfer});
  }

  Yield run(const LevelTask& task) { return operations_->run(Region(profiler_, "task"), task); }
  Yield run_pass(task::RunStage stage) {
    Yield found;
    for (; stage.stage < stages_of(stage.pass); ++stage.stage) found = run(stage);
    return found;
  }

  Index place_of(Index n) const { return grid.layout.place(cell_at(plan.levels().front().owned({}), n)); }
  float& at(const Colours& field, Index n) const { return field[place_of(n) % 2].data()[place_of(n) / 2]; }
  Values read(const Colours& field) const {
    Values values(k.size());
    for (Index n = 0; n < std::ssize(k); ++n) values[n] = at(field, n);
    return values;
  }
  Values randomise(const Colours& field, unsigned seed) const {
    const Values values = plain::random_field(std::ssize(k), seed);
    for (Index n = 0; n < std::ssize(k); ++n) at(field, n) = static_cast<float>(values[n]);
    return read(field);
  }
  Values read(const float* by_slot) const {
    Values values(graph.size());
    for (Index i = 0; i < graph.size(); ++i) values[i] = by_slot[sliced.slot_of[i]];
    return values;
  }

  void relax_plainly(Values& z, const Values& r, Index colour) const {
    const Values product = plain::apply(problem, k, z);
    for (Index n = 0; n < std::ssize(k); ++n) {
      double diagonal = 0;
      plain::for_each_neighbour(problem, n, [&](Index other, double sign, double /*coupling*/) {
        diagonal += 2 / (1 / k[n] + 1 / k[other]) * (other == n ? 1 - sign : 1);
      });
      if (place_of(n) % 2 == colour) z[n] += (r[n] - product[n]) / diagonal;
    }
  }

  Values apply_graph(const Values& x) const {
    Values product(x.size());
    for (Index i = 0; i < graph.size(); ++i) {
      product[i] = graph.nodes[i].wall * x[i];
      for (const auto [to, conductance] : graph.nodes[i].links()) product[i] += conductance * (x[i] - x[to]);
    }
    return product;
  }

  /// Gauss-Seidel in the order of the slots, which sees no change in other windows.
  void sweep_plainly(Values& x, const Values& b, bool is_forward) const {
    const auto window_of = [&](Index i) {
      return std::ranges::upper_bound(sliced.windows, sliced.slot_of[i]);
    };
    std::vector<Index> order(x.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](Index i) { return (is_forward ? 1 : -1) * sliced.slot_of[i]; });
    const Values before = x;
    for (const Index i : order) {
      double residual = b[i] - graph.nodes[i].wall * x[i];
      for (const auto [to, conductance] : graph.nodes[i].links())
        residual += conductance * ((window_of(to) == window_of(i) ? x[to] : before[to]) - x[i]);
      x[i] += residual * sliced.inverse_diagonal[sliced.slot_of[i]];
    }
  }

  poisson::Problem problem{{{{70, 70, poisson::Boundary::dirichlet},
                             {18, 18, poisson::Boundary::neumann},
                             {37, 37, poisson::Boundary::dirichlet}}}};
  Plan plan{problem, {.variable = true}, 1, 2};
  Values k = plain::random_field(volume(problem.shape()));
  CellGrid grid{plan, 0, 2, host_memory()};
  Aggregation aggregation;
  NodeGraph graph;
  SlicedGraph sliced{host_memory()};
  LevelTransfer transfer{host_memory()};

 private:
  Profiler profiler_{2};
  std::unique_ptr<Operations> operations_;
};

void expect_alike(const Values& found, const Values& expected, const char* what) {
  const Shape line{1, 1, std::ssize(expected)};
  EXPECT_LT(plain::relative_error(found, expected, line, {{{0, 1}, {0, 1}, {0, line[2]}}}), 2e-5) << what;
}

void check_cycle_on_grid(TwoLevels& levels) {
  const CellGrid& grid = levels.grid;
  const Values r = levels.randomise(grid.r, 2);
  const Values q = levels.randomise(grid.q, 3);
  Values z(r.size());
  for (const Index colour : {0, 1, 0, 1}) levels.relax_plainly(z, r, colour);
  levels.run_pass({grid, GridPass::down});
  expect_alike(levels.read(grid.z), z, "down");

  const Values product = plain::apply(levels.problem, levels.k, z);
  Values b(levels.graph.size());
  for (Index n = 0; n < std::ssize(z); ++n) {
    if (const NodeIndex parent = levels.aggregation.of()[levels.place_of(n)]; parent != no_node)
      b[parent] += r[n] - product[n];
  }
  float* const coarse = levels.sliced.x.data();
  levels.run(task::SumChildren{levels.transfer, grid.left.data(), coarse});
  expect_alike(levels.read(coarse), b, "restriction");

  for (Index n = 0; n < std::ssize(z); ++n) {
    if (const NodeIndex parent = levels.aggregation.of()[levels.place_of(n)]; parent != no_node)
      z[n] += 1.5 * b[parent];
  }
  for (const Index colour : {1, 0, 1, 0}) levels.relax_plainly(z, r, colour);
  const Yield found = levels.run_pass({grid, GridPass::up, 0, 1.5F, &levels.transfer, coarse});
  expect_alike(levels.read(grid.z), z, "up");
  z = levels.read(grid.z);
  expect_alike({found.sums[0]}, {dot_of(z, q)}, "z·q");
  EXPECT_EQ(found.most, std::max(std::ranges::max(z), -std::ranges::min(z)));
}

void check_step_on_grid(TwoLevels& levels) {
  const CellGrid& grid = levels.grid;
  Values r = levels.read(grid.r);
  Values p = levels.randomise(grid.p, 4);
  for (Index n = 0; n < std::ssize(p); ++n) p[n] = levels.at(grid.z, n) + 0.25 * p[n];
  const Values q = plain::apply(levels.problem, levels.k, p);
  const Yield found = levels.run_pass({grid, GridPass::product, 0, 0.25F});
  expect_alike(levels.read(grid.q), q, "product");
  expect_alike({found.sums[0], found.sums[1]}, {dot_of(p, q), dot_of(p, r)}, "p·q and p·r");

  const Yield moved = levels.run(task::Advance{grid, 0.5});
  Values u(p.size());
  for (Index n = 0; n < std::ssize(p); ++n) {
    r[n] -= 0.5 * q[n];
    u[n] = 2 * grid.u.data()[levels.place_of(n)];
  }
  expect_alike(u, p, "u");
  expect_alike({moved.sums[0]}, {dot_of(r, r)}, "r·r");
  // f is zero.
  levels.run(task::RefreshResidual{grid, {}});
  std::ranges::transform(q, r.begin(), [](double value) { return -0.5 * value; });
  expect_alike(levels.read(grid.r), r, "fresh residual");
}

void check_graph(TwoLevels& levels) {
  const SlicedGraph& sliced = levels.sliced;
  ASSERT_GT(sliced.windows.size(), 2);
  std::copy_n(sliced.x.data(), sliced.slots(), sliced.b.data());
  const Values x = levels.read(sliced.x.data());
  const Values product = levels.apply_graph(x);
  const Yield first = levels.run(task::Multiply{sliced});
  expect_alike(levels.read(sliced.product.data()), product, "product");
  expect_alike({first.sums[0], first.sums[1]}, {dot_of(x, product), dot_of(x, x)}, "first sums");

  Values b = x;
  for (std::size_t i = 0; i < b.size(); ++i) b[i] -= 0.125 * product[i];
  Values y(b.size());
  levels.sweep_plainly(y, b, true);
  levels.run(task::SweepForward{sliced, sliced.y.data(), 0.125F});
  expect_alike(levels.read(sliced.y.data()), y, "forward");
  Values left = levels.apply_graph(y);
  std::ranges::transform(b, left, left.begin(), std::minus());
  levels.run(task::FindLeft{sliced, sliced.y.data()});
  expect_alike(levels.read(sliced.y.data() + sliced.stale), left, "residual");

  // Each node is its own parent.
  LevelTransfer same(host_memory());
  same.parents.hold(sliced.slots());
  std::iota(same.parents.data(), same.parents.data() + sliced.slots(), 0);
  levels.run(task::AddParents{sliced, sliced.y.data(), same, sliced.x.data(), 0.5F});
  for (std::size_t i = 0; i < y.size(); ++i) y[i] += 0.5 * x[i];
  levels.sweep_plainly(y, b, false);
  levels.run(task::SweepBackward{sliced, sliced.y.data()});
  expect_alike(levels.read(sliced.y.data()), y, "backward");

  const Yield second = levels.run(task::MeasureSecond{sliced});
  expect_alike({second.sums.begin(), second.sums.end()},
               {dot_of(y, levels.apply_graph(y)), dot_of(y, product), dot_of(y, b)}, "second sums");
  levels.run(task::Blend{sliced, 2, 3});
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = 2 * x[i] + 3 * y[i];
  expect_alike(levels.read(sliced.x.data()), y, "blend");
}

TEST(MgAggregateKernels, MatchPlainLoops) {
  if (!Communicator(MPI_COMM_WORLD).is_root()) return;
  for (const auto& [name, kernels] : kernel_sets(cpu::kernels, cpu::emulated512::kernels())) {
    SCOPED_TRACE(name);
    TwoLevels levels(kernels);
    check_cycle_on_grid(levels);
    check_step_on_grid(levels);
    check_graph(levels);
  }
}

}  // namespace
}  // namespace roofbeam::mg::aggregates
