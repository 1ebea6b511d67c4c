// benchmark_fields NAME SIZE solves a field that is known to be hard, and prints the cycles and the levels.
// Each rank makes only its own cells, so that hundreds can be simulated in one process.

#include <fmt/format.h>

#include <numbers>
#include <numeric>

#include "miniapps/mg/solver.hpp"

namespace roofbeam::mg {
namespace {

using poisson::Boundary;
using Point = std::array<double, 3>;

/// In (0, 1), and the same on every rank.
double uniform_at(const Shape& cell, Index stream) {
  auto bits = static_cast<std::uint64_t>(((stream * 4096 + cell[0]) * 4096 + cell[1]) * 4096 + cell[2]);
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15 + 1;
  return (static_cast<double>(bits >> 11) + 0.5) * 0x1p-53;
}

/// Noise of variance 1 on a box, smoothed over so many cells along each axis.
std::vector<double> smooth_noise(const Box& box, const Point& widths, Index stream) {
  Box wide = box;
  for (int axis = 0; axis < 3; ++axis) wide[axis].end += 2 * std::llround(3 * widths[axis]);
  std::vector<double> values;
  for_each_cell(wide, [&](const Shape& cell) {
    values.push_back(std::sqrt(-2 * std::log(uniform_at(cell, stream))) *
                     std::cos(2 * std::numbers::pi * uniform_at(cell, stream + 100)));
  });
  for (int axis = 0; axis < 3; ++axis) {
    const Shape sides = shape_of(wide);
    const Shape strides{sides[1] * sides[2], sides[2], 1};
    const Index reach = (sides[axis] - box[axis].size()) / 2;
    std::vector<double> weights;
    for (Index d = -reach; d <= reach; ++d)
      weights.push_back(std::exp(-std::pow(real(d) / widths[axis], 2) / 2));
    const double norm = std::sqrt(std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0));
    wide[axis] = box[axis];
    std::vector<double> smoothed;
    for_each_cell(wide, [&](const Shape& cell) {
      Index at = 0;
      for (int a = 0; a < 3; ++a) at += (cell[a] - box[a].begin) * strides[a];
      double sum = 0;
      for (Index d = 0; d <= 2 * reach; ++d) sum += weights[d] * values[at + d * strides[axis]];
      smoothed.push_back(sum / norm);
    });
    values = std::move(smoothed);
  }
  return values;
}

poisson::Problem problem_named(std::string_view name, Index size) {
  poisson::Problem problem;
  problem.axes.fill(
      {size, 1, name == "bubbles" || name == "lognormal" ? Boundary::neumann : Boundary::dirichlet});
  if (name == "lognormal") problem.axes[0].boundary = Boundary::dirichlet;
  if (name != "spe10") return problem;
  return {{{{60 * size / 128, 1200, Boundary::neumann},
            {220 * size / 128, 2200, Boundary::dirichlet},
            {85 * size / 128, 170, Boundary::neumann}}}};
}

Point centre_of(const Shape& cell, const Shape& shape) {
  return {(real(cell[0]) + 0.5) / real(shape[0]), (real(cell[1]) + 0.5) / real(shape[1]),
          (real(cell[2]) + 0.5) / real(shape[2])};
}

bool is_in_bubble(const Point& at) {
  for (Index bubble = 0; bubble < 100; ++bubble) {
    const auto apart = [&](int axis) { return std::pow(at[axis] - uniform_at({bubble, axis, 0}, 1), 2); };
    if (apart(0) < 0.05 * 0.05 && apart(0) + apart(1) + apart(2) < 0.05 * 0.05) return true;
  }
  return false;
}

/// A likeness of the second model of the tenth SPE comparison: layers over channels.
std::vector<double> reservoir(const Box& box, const Shape& shape) {
  const std::vector<double> layers = smooth_noise(box, {2, 4, 0.7}, 1);
  const std::vector<double> grains = smooth_noise(box, {1, 2, 0.5}, 2);
  const std::vector<double> channels = smooth_noise(box, {2, 16, 0.7}, 3);
  std::vector<double> k;
  for_each_cell(box, [&](const Shape& cell) {
    const std::size_t n = k.size();
    const double lower = std::abs(channels[n]) < 0.5 ? 6 + 1.2 * grains[n] : -2 + 1.5 * grains[n];
    k.push_back(
        std::clamp(std::exp(85 * cell[2] < 35 * shape[2] ? 3 + 2.5 * layers[n] : lower), 6.65e-4, 2e4));
  });
  return k;
}

/// k and f in one cell. `rock` is what the fields that are made of noise have there.
std::array<double, 2> values_at(const std::string& name, const Shape& cell, const Shape& shape, double rock) {
  using std::numbers::pi;
  const auto [x, y, z] = centre_of(cell, shape);
  if (name == "bubbles")
    return {is_in_bubble({x, y, z}) ? 1 : 1e-3,
            std::cos(pi * z) * (1 + std::sin(2 * pi * x) * std::cos(2 * pi * y))};
  if (name == "island") {
    const double depth = std::max({std::abs(x - 0.5), std::abs(y - 0.5), std::abs(z - 0.5)});
    return {depth > 0.2 && depth < 0.3 ? 1e-11 : 1, depth < 0.3 ? 0.0 : 1.0};
  }
  if (name.starts_with("random")) return {uniform_at(cell, 1) < 0.3 ? std::stod(name.substr(6)) : 1, 1};
  // f is what flows in through one wall.
  const double k = name == "spe10" ? rock : std::exp(3 * std::clamp(rock, -4.0, 4.0));
  return {k, cell[name == "spe10" ? 1 : 0] == 0 ? k : 0};
}

void solve_named(const std::string& name, Index size) {
  const Communicator world(MPI_COMM_WORLD);
  Profiler profiler(1);
  const Plan plan(problem_named(name, size), {.variable = true}, world.size());
  Solver solver(plan, world, profiler, backend_for(plan.target()));
  const Shape shape = plan.problem().shape();
  std::vector<double> k =
      name == "spe10" ? reservoir(solver.box(), shape) : smooth_noise(solver.box(), {2, 2, 2}, 1);
  std::vector<double> f;
  for_each_cell(solver.box(), [&](const Shape& cell) {
    const auto [conductivity, source] = values_at(name, cell, shape, k[f.size()]);
    k[f.size()] = conductivity;
    f.push_back(source);
  });
  solver.set_coefficient(k);
  solver.solve(f, k, {}, {});
  if (!world.is_root()) return;
  fmt::print("{} cycles; nodes", solver.progress().cycles());
  for (const aggregates::LevelCensus& level : solver.progress().effort.census)
    fmt::print(" {}{}", level.total[aggregates::Quantity::nodes], level.cycles_twice ? "" : "*");
  fmt::print("\n");
}

}  // namespace
}  // namespace roofbeam::mg

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  MPI_Init(&argc, &argv);
  roofbeam::mg::solve_named(argv[1], std::stoi(argv[2]));
  MPI_Finalize();
  return 0;
}
