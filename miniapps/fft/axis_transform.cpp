#include "miniapps/fft/axis_transform.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "miniapps/fft/kernels/flop_counts.hpp"

namespace roofbeam::fft {
namespace {

using poisson::Boundary;

double half_turns(Index numerator, Index denominator) {
  return std::numbers::pi * static_cast<double>(numerator) / static_cast<double>(denominator);
}

/// The row in which decimation in frequency leaves frequency k: its digits, reversed.
Row row_of_frequency(const std::vector<Stage>& stages, Index k) {
  Index row = 0;
  for (const Stage& stage : stages) {
    row += k % stage.radix * stage.span;
    k /= stage.radix;
  }
  return static_cast<Row>(row);
}

Index mode_of_frequency(const poisson::Axis& axis, Index k) {
  if (axis.boundary == Boundary::periodic) return std::max<Index>(0, 2 * std::min(k, axis.cells - k) - 1);
  return axis.boundary == Boundary::neumann ? k : axis.cells - 1 - k;
}

}  // namespace

AxisTransform::AxisTransform(const poisson::Axis& axis, poisson::Operator op,
                             const std::optional<std::vector<int>>& radices)
    : cells(axis.cells), boundary(axis.boundary), cell_rows(cells), mode_rows(cells), eigenvalues(cells) {
  std::iota(mode_rows.begin(), mode_rows.end(), 0);
  cell_rows = mode_rows;
  if (radices) {
    plan_stages(*radices);
    plan_modes(axis, op);
    return;
  }
  gain = fftw.emplace(axis).gain();
  for (Index mode = 0; mode < cells; ++mode) eigenvalues[mode] = axis.eigenvalue(op, mode);
  // FFTW's own count depends on its plan and takes a vector operation for one, so this is the customary one.
  line_flops = std::llround(2.5 * static_cast<double>(cells) * std::log2(cells));
  green_flops = cells * flops::divide;
}

void AxisTransform::plan_stages(const std::vector<int>& radices) {
  Index run = cells;
  for (const int radix : radices) {
    Stage stage{.radix = radix, .span = run / radix};
    for (Index j = 0; stage.span > 1 && j < stage.span; ++j) {
      for (Index r = 1; r < radix; ++r) {
        const double angle = -half_turns(2 * j * r, run);
        stage.twiddles.insert(stage.twiddles.end(), {std::cos(angle), std::sin(angle)});
      }
    }
    const Index twiddling = std::ssize(stage.twiddles) / 2 * flops::complex_product;
    line_flops += cells / run * (stage.span * flops::butterfly(radix) + twiddling) / 2;
    run = stage.span;
    stages.push_back(std::move(stage));
  }
}

void AxisTransform::plan_modes(const poisson::Axis& axis, poisson::Operator op) {
  const bool periodic = boundary == Boundary::periodic;
  for (Index cell = 0; !periodic && cell < cells; ++cell) {
    cell_rows[cell] = static_cast<Row>(cell % 2 == 0 ? cell / 2 : cells - 1 - cell / 2);
  }
  for (Index k = 0; k < cells; ++k) {
    const Row row = row_of_frequency(stages, k);
    eigenvalues[row] = axis.eigenvalue(op, mode_of_frequency(axis, k));
    if (k == 0 || 2 * k == cells) {
      unpaired.push_back(row);
    } else if (2 * k < cells) {
      const double angle = half_turns(k, 2 * cells);
      pairs.push_back({row, row_of_frequency(stages, cells - k), std::cos(angle), std::sin(angle)});
    }
  }
  std::ranges::sort(pairs, {}, &ModePair::low);
  gain = 2 * static_cast<double>(cells);
  line_flops +=
      std::ssize(unpaired) + std::ssize(pairs) * (flops::separate + (periodic ? 0 : flops::rotate)) / 2;
  green_flops = std::ssize(unpaired) * flops::divide +
                std::ssize(pairs) * ((periodic ? 1 : 2) * flops::reciprocals + flops::scale_pair) / 2;
}

}  // namespace roofbeam::fft
