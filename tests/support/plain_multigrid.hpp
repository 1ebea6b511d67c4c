#pragma once

// Multigrid as in a textbook: one process, C order, dense transfer matrices. It takes only the sizes of the
// levels and the settings from the project's plan.

#include <numeric>

#include "miniapps/mg/plan/plan.hpp"
#include "tests/support/plain_poisson.hpp"

namespace roofbeam::plain {

using Values = std::vector<double>;

inline void subtract_mean(Values& values) {
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  for (double& value : values) value -= mean;
}

/// Calls `use(neighbour's position, its sign, 1 / h²)` for the six neighbours. At a wall the ghost is ± the
/// cell.
template <class Use>
void for_each_neighbour(const poisson::Problem& problem, Index at, Use use) {
  Index stride = volume(problem.shape());
  for (const poisson::Axis& axis : problem.axes) {
    stride /= axis.cells;
    const Index i = at / stride % axis.cells;
    for (const Index j : {i - 1, i + 1}) {
      const bool at_wall = axis.boundary != poisson::Boundary::periodic && (j < 0 || j == axis.cells);
      const double sign = at_wall && axis.boundary == poisson::Boundary::dirichlet ? -1 : 1;
      use(at_wall ? at : at + ((j + axis.cells) % axis.cells - i) * stride, sign,
          std::pow(axis.spacing(), -2));
    }
  }
}

/// -∇·(k∇u). Without k, it is 1.
inline Values apply(const poisson::Problem& problem, const Values& k, const Values& u) {
  Values result(u.size());
  for (Index at = 0; at < std::ssize(u); ++at) {
    for_each_neighbour(problem, at, [&](Index other, double sign, double coupling) {
      result[at] +=
          (k.empty() ? 1 : 2 * k[at] * k[other] / (k[at] + k[other])) * coupling * (u[at] - sign * u[other]);
    });
  }
  return result;
}

class Multigrid {
 public:
  explicit Multigrid(const mg::Plan& plan) : choices_(plan.choices()) {
    for (const mg::LevelPlan& level : plan.levels()) {
      omegas_.push_back(level.omega);
      levels_.push_back(
          {plan.for_user(std::array{level.axes[0].grid, level.axes[1].grid, level.axes[2].grid})});
      // A fused leg smooths an odd ring as if it were unrolled, and the colours then repeat after two turns.
      for (poisson::Axis& axis : smoothed_.emplace_back(levels_.back()).axes) {
        if (level.fused && axis.boundary == poisson::Boundary::periodic && axis.cells % 2 == 1)
          axis = {2 * axis.cells, 2 * axis.length, axis.boundary};
      }
    }
  }

  Values two_cycles(Values f) const {
    if (levels_[0].is_singular()) subtract_mean(f);
    Values u = cycle(0, f, choices_.method == mg::Method::fmg ? full(0, f) : cycle(0, f, Values(f.size())));
    if (levels_[0].is_singular()) subtract_mean(u);
    return u;
  }

 private:
  /// The weight of source j in result i.
  using Weight = double (*)(const poisson::Axis& from, Index j, const poisson::Axis& to, Index i);

  static double overlap(const poisson::Axis& from, Index j, const poisson::Axis& to, Index i) {
    const auto edge = [](const poisson::Axis& axis, Index n) {
      return static_cast<double>(n) * axis.spacing();
    };
    return std::max(0.0,
                    std::min(edge(from, j + 1), edge(to, i + 1)) - std::max(edge(from, j), edge(to, i))) /
           to.spacing();
  }

  /// The hat function of a coarse cell, and those of its images beyond the ends.
  static double hat(const poisson::Axis& from, Index j, const poisson::Axis& to, Index i) {
    const double x = (static_cast<double>(i) + 0.5) * to.spacing();
    const double centre = (static_cast<double>(j) + 0.5) * from.spacing();
    const auto around = [&](double peak) { return std::max(0.0, 1 - std::abs(x - peak) / from.spacing()); };
    if (from.boundary == poisson::Boundary::periodic)
      return around(centre) + around(centre - from.length) + around(centre + from.length);
    return around(centre) + (from.boundary == poisson::Boundary::dirichlet ? -1 : 1) *
                                (around(-centre) + around(2 * from.length - centre));
  }

  static Values transfer(Values values, const poisson::Problem& from, const poisson::Problem& to,
                         Weight weight) {
    Index stride = 1;
    for (int axis = 2; axis >= 0; stride *= to.axes[axis--].cells) {
      const Index sources = from.axes[axis].cells;
      const Index results = to.axes[axis].cells;
      Values next(values.size() / sources * results);
      for (Index i = 0; i < results; ++i) {
        for (Index j = 0; j < sources; ++j) {
          const double share = weight(from.axes[axis], j, to.axes[axis], i);
          for (Index line = 0; share != 0 && line < std::ssize(next) / results; ++line) {
            next[(line / stride * results + i) * stride + line % stride] +=
                share * values[(line / stride * sources + j) * stride + line % stride];
          }
        }
      }
      values = next;
    }
    return values;
  }

  static Values residual(const poisson::Problem& problem, const Values& f, const Values& u) {
    Values result = apply(problem, {}, u);
    std::ranges::transform(f, result, result.begin(), std::minus{});
    return result;
  }

  /// Repeats a field, or cuts it off.
  static Values resized(const Values& values, const Shape& from, const Shape& to) {
    Values result;
    mg::for_each_cell({{{0, to[0]}, {0, to[1]}, {0, to[2]}}}, [&](const Shape& cell) {
      result.push_back(
          values[(cell[0] % from[0] * from[1] + cell[1] % from[1]) * from[2] + cell[2] % from[2]]);
    });
    return result;
  }

  /// Returns the residual.
  Values smooth(std::size_t level, int sweeps, const Values& f, Values& u) const {
    const Shape own = levels_[level].shape();
    const Shape unrolled = smoothed_[level].shape();
    const Values all_f = resized(f, own, unrolled);
    Values all_u = resized(u, own, unrolled);
    sweep(level, sweeps, all_f, all_u);
    u = resized(all_u, unrolled, own);
    return resized(residual(smoothed_[level], all_f, all_u), unrolled, own);
  }

  void sweep(std::size_t level, int sweeps, const Values& f, Values& u) const {
    const poisson::Problem& problem = smoothed_[level];
    const auto [nx, ny, nz] = problem.shape();
    const bool red_black = choices_.smoother == mg::Smoother::sor;
    for (int step = 0; step < (red_black ? 2 : 1) * sweeps; ++step) {
      const Values r = residual(problem, f, u);
      for (Index at = 0; at < std::ssize(u); ++at) {
        double diagonal = 0;
        for_each_neighbour(problem, at, [&](Index other, double sign, double coupling) {
          diagonal += coupling * (other == at ? 1 - sign : 1);
        });
        const bool in_turn = !red_black || (at / nz / ny + at / nz % ny + at % nz + step) % 2 == 0;
        if (in_turn && diagonal > 0) u[at] += omegas_[level] * r[at] / diagonal;
      }
    }
  }

  Values cycle(std::size_t level, const Values& f, Values u) const {
    const poisson::Problem& fine = levels_[level];
    if (level + 1 == levels_.size()) return solve(fine, poisson::Operator::fd2, f);
    const poisson::Problem& coarse = levels_[level + 1];
    const Values coarse_f = transfer(smooth(level, choices_.sweeps[0], f, u), fine, coarse, overlap);
    const Values correction =
        transfer(cycle(level + 1, coarse_f, Values(coarse_f.size())), coarse, fine, hat);
    std::ranges::transform(u, correction, u.begin(), std::plus{});
    smooth(level, choices_.sweeps[1], f, u);
    return u;
  }

  Values full(std::size_t level, const Values& f) const {
    if (level + 1 == levels_.size()) return cycle(level, f, {});
    const poisson::Problem& coarse = levels_[level + 1];
    return cycle(
        level, f,
        transfer(full(level + 1, transfer(f, levels_[level], coarse, overlap)), coarse, levels_[level], hat));
  }

  mg::Choices choices_;
  std::vector<double> omegas_;
  std::vector<poisson::Problem> levels_;
  std::vector<poisson::Problem> smoothed_;
};

}  // namespace roofbeam::plain
