#include "miniapps/fmm/cpu/crowds.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace roofbeam::fmm::cpu {
namespace {

/// Beyond it, the rounding of the proxies' large charges would show.
constexpr double best_proxy_accuracy = 1e-13;

/// The next image of a target is eight half cells from the centre, so each point gains a factor of 16. Their
/// number is even, which keeps them off the sites of a lattice.
std::vector<double> chebyshev_points(double accuracy, double half_cell) {
  std::vector<double> points(2 * std::llround(std::ceil(std::log(10 / accuracy) / std::log(16) / 2)));
  for (Index i = 0; i < std::ssize(points); ++i)
    points[i] = half_cell * std::cos(std::numbers::pi * (real(i) + 0.5) / real(std::ssize(points)));
  return points;
}

}  // namespace

Crowds::Crowds(const Kernels& kernels, const EwaldSplit& split, double period,
               std::span<const Position> targets, const CellOrder& sources, Range part)
    : kernels_(kernels),
      period_(period),
      nodes_(chebyshev_points(split.accuracy, 0.5 / cells_across)),
      crowd_of_(cells_in_the_cube, -1) {
  if (split.accuracy < best_proxy_accuracy) return;
  for (Index cell = 0; cell < cells_in_the_cube; ++cell) {
    if (real(common_part(sources.in_cell(cell), part).size()) < 4 * cubed(real(std::ssize(nodes_)))) continue;
    Crowd crowd = crowd_in(cell, targets);
    const auto is_near = [&](const Position& at) {
      const auto apart = [&](int axis) { return at[axis] + crowd.origin[axis] - crowd.centre[axis]; };
      return std::hypot(apart(0), apart(1), apart(2)) < (split.cutoff + 0.5 / cells_across) * period;
    };
    if (5 * std::ranges::count_if(crowd.targets, is_near) < 2 * std::ssize(targets)) continue;
    crowd_of_[cell] = to_int(crowds_.size());
    crowds_.push_back(std::move(crowd));
  }
}

Crowds::Crowd Crowds::crowd_in(Index cell, std::span<const Position> targets) const {
  const Index points = std::ssize(nodes_);
  Crowd crowd{.targets = {targets.begin(), targets.end()}, .proxies = {points * points, points}};
  for (int axis = 0; axis < 3; ++axis, cell /= cells_across) {
    const Index along = cell % cells_across;
    const double centre = ((real(along) + 0.5) / cells_across - 0.5) * period_;
    const double origin = along == 0 || along == cells_across - 1 ? std::copysign(period_ / 2, centre) : 0;
    crowd.centre[axis] = centre;
    crowd.origin[axis] = origin;
    for (Position& at : crowd.targets)
      at[axis] -= origin + period_ * std::round((at[axis] - centre) / period_);
  }
  return crowd;
}

bool Crowds::add(Crowd& crowd, const Position& at, double charge) {
  const Position& origin = crowd.origin;
  crowd.waiting.set(crowd.count++, {at[0] - origin[0], at[1] - origin[1], at[2] - origin[2]}, charge);
  return crowd.count == at_once;
}

Matrix Crowds::weights_of(const Crowd& crowd, int axis) const {
  const double* given = crowd.waiting.points({0, crowd.count}).at[axis];
  const double centre = crowd.centre[axis] - crowd.origin[axis];
  const Matrix places(1, crowd.count, [&](Index, Index i) { return (given[i] - centre) / period_; });
  Matrix weights(std::ssize(nodes_), crowd.count, [](Index, Index) { return 1; });
  for (Index own = 0; own < weights.rows(); ++own) {
    for (const double node : nodes_) {
      if (node == nodes_[own]) continue;
      const double scale = 1 / (nodes_[own] - node);
      std::transform(places[0], places[0] + crowd.count, weights[own], weights[own],
                     [=](double place, double weight) { return weight * (place - node) * scale; });
    }
  }
  return weights;
}

void Crowds::add_to_proxies(Crowd& crowd) const {
  if (crowd.count == 0) return;
  const Index points = std::ssize(nodes_);
  const std::array weights{weights_of(crowd, 0), weights_of(crowd, 1), weights_of(crowd, 2)};
  const double* charges = crowd.waiting.points({0, crowd.count}).charge;
  const Packed<double> along_x(kernels_.double_products, crowd.count, points,
                               [&](Index i, Index x) { return charges[i] * weights[0][x][i]; });
  Matrix across(points, crowd.count);
  for (Index z = 0; z < points; ++z) {
    for (Index y = 0; y < points; ++y)
      std::transform(weights[1][y], weights[1][y] + crowd.count, weights[2][z], across[y], std::multiplies());
    along_x.apply(across[0], points, crowd.proxies[z * points], true);
  }
}

void Crowds::sum_waiting(Crowd& crowd, std::span<ReferenceSum> sums) const {
  for (std::size_t i = 0; crowd.count > 0 && i < sums.size(); ++i)
    kernels_.sum_reference(crowd.targets[i], crowd.waiting.points({0, crowd.count}), nullptr, sums[i]);
  crowd.count = 0;
}

std::vector<double> Crowds::take(std::span<const double> rows, std::span<ReferenceSum> sums) {
  std::vector<double> others;
  for (std::size_t i = 0; i < rows.size(); i += 4) {
    const Position at{rows[i], rows[i + 1], rows[i + 2]};
    const int number = crowd_of_[cell_of(at, period_)];
    if (number < 0) {
      others.insert(others.end(), {at[0], at[1], at[2], rows[i + 3]});
    } else if (add(crowds_[number], at, rows[i + 3])) {
      add_to_proxies(crowds_[number]);
      sum_waiting(crowds_[number], sums);
    }
  }
  return others;
}

std::vector<double> Crowds::finish(std::span<ReferenceSum> sums, std::span<ReferenceSum> of_proxies) {
  const Index points = std::ssize(nodes_);
  std::vector<double> rows;
  for (Crowd& crowd : crowds_) {
    add_to_proxies(crowd);
    sum_waiting(crowd, sums);
    for (Index i = 0; i < points * points * points; ++i) {
      const Position at{crowd.centre[0] + period_ * nodes_[i % points],
                        crowd.centre[1] + period_ * nodes_[i / points % points],
                        crowd.centre[2] + period_ * nodes_[i / points / points]};
      const double charge = crowd.proxies[i / points][i % points];
      rows.insert(rows.end(), {at[0], at[1], at[2], charge});
      if (add(crowd, at, -charge)) sum_waiting(crowd, of_proxies);
    }
    sum_waiting(crowd, of_proxies);
  }
  return rows;
}

}  // namespace roofbeam::fmm::cpu
