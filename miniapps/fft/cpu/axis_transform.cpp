#include "miniapps/fft/cpu/axis_transform.hpp"

#include <cmath>
#include <numbers>

#include "common/parallel/loops.hpp"
#include "miniapps/fft/arithmetic/flop_counts.hpp"

namespace roofbeam::fft::cpu {
namespace {

using poisson::Boundary;

double half_turns(Index numerator, Index denominator) {
  return std::numbers::pi * static_cast<double>(numerator) / static_cast<double>(denominator);
}

/// For loops that take a sine or two at each step.
template <class Step>
void fill_table(Index count, const Step& step) {
  constexpr Index steps_worth_a_thread = 2048;
  share_among_threads(count, steps_worth_a_thread, [&](Range mine, int /*thread*/) {
    for (Index i = mine.begin; i < mine.end; ++i) step(i);
  });
}

/// The row in which decimation in frequency leaves frequency k: its digits, reversed.
Index row_of_frequency(const std::vector<RadixStage>& stages, Index k) {
  Index row = 0;
  for (const RadixStage& stage : stages) {
    row += k % stage.radix * stage.span;
    k /= stage.radix;
  }
  return row;
}

std::vector<RadixStage> plan_stages(Index run, const std::vector<int>& radices) {
  std::vector<RadixStage> stages;
  for (const int radix : radices) {
    RadixStage& stage = stages.emplace_back(RadixStage{.radix = radix, .span = run / radix});
    const Index factors = stage.span > 1 ? stage.span * (radix - 1) : 0;
    stage.twiddles.resize(2 * factors);
    fill_table(factors, [&](Index i) {
      const double angle = -half_turns(2 * (i / (radix - 1)) * (i % (radix - 1) + 1), run);
      stage.twiddles[2 * i] = std::cos(angle);
      stage.twiddles[2 * i + 1] = std::sin(angle);
    });
    if (radix > largest_butterfly) stage.convolution = std::make_unique<Convolution>(radix);
    run = stage.span;
  }
  return stages;
}

Index complex_flops(const std::vector<RadixStage>& stages, Index length) {
  Index total = 0;
  for (const RadixStage& stage : stages) {
    const Convolution* inner = stage.convolution.get();
    const Index butterfly = inner == nullptr
                                ? flops::butterfly(stage.radix)
                                : 2 * complex_flops(inner->stages, inner->length) +
                                      inner->length * flops::complex_product + flops::butterfly(2);
    const Index twiddling = std::ssize(stage.twiddles) / 2 * flops::complex_product;
    total += length / (stage.radix * stage.span) * (stage.span * butterfly + twiddling);
  }
  return total;
}

/// A generator's powers return to 1 only after all other residues.
std::vector<int> powers_of_a_generator(int prime) {
  std::vector<int> powers;
  for (Index base = 2; std::ssize(powers) < prime; ++base) {
    powers = {1, to_int(base)};
    while (powers.back() != 1) powers.push_back(to_int(powers.back() * base % prime));
  }
  return powers;
}

}  // namespace

Convolution::Convolution(int prime)
    : length(convolution_length(prime)),
      stages(plan_stages(length, radices_of(length))),
      powers(powers_of_a_generator(prime)),
      spectrum(length) {
  // Padding goes between two copies of the roots, so that the longer convolution wraps as the true one does.
  std::vector<std::complex<double>> roots(length);
  fill_table(prime - 1, [&](Index q) {
    roots[q] = std::polar(1 / real(length), -half_turns(Index{2} * powers[prime - 1 - q], prime));
    if (q > 0) roots[length - (prime - 1) + q] = roots[q];
  });
  transform_once(roots);
  fill_table(length, [&](Index k) { spectrum[row_of_frequency(stages, k)] = roots[k]; });
}

AxisTransform::AxisTransform(const Plan& plan, int which, Index lanes)
    : cells(plan.problem().axes[which].cells),
      boundary(plan.problem().axes[which].boundary),
      eigenvalues(cells),
      twinned_modes(plan.twinned_modes(which)),
      cached_values(plan.cached_tile_values()) {
  const poisson::Axis& axis = plan.problem().axes[which];
  const poisson::Operator op = plan.op();
  if (const auto& radices = plan.radices(which)) {
    stages = plan_stages(cells, *radices);
    twin_flops = complex_flops(stages, cells);
    line_flops = twin_flops / 2;
    plan_modes(axis, op);
    if (which == 2 && plan.lengthwise()) plan_lengthwise(axis, op, lanes);
    // Twins are not separated, which would double them. Along x, the division makes up for that.
    if (which == 1 && twinned_modes > 0) gain = real(cells);
    if (which == 1 && plan.single_line()) gain = sum_gain = 1;
    return;
  }
  const FftwLines& lines = fftw.emplace(axis);
  gain = lines.gain();
  sum_gain = lines.sum_gain();
  fill_table(cells, [&](Index mode) { eigenvalues[mode] = axis.eigenvalue(op, mode); });
  line_flops = flops::customary_line(cells);
  green_flops = cells * flops::divide;
}

void AxisTransform::plan_modes(const poisson::Axis& axis, poisson::Operator op) {
  const bool periodic = boundary == Boundary::periodic;
  if (!periodic) rotations.resize(cells);
  fill_table(cells, [&](Index k) {
    const Index row = row_of_frequency(stages, k);
    const double angle = half_turns(k, 2 * cells);
    eigenvalues[row] = axis.eigenvalue(op, mode_of_frequency(axis, k));
    if (!periodic) rotations[row] = {std::cos(angle), std::sin(angle)};
  });
  unpaired = {0};
  if (cells % 2 == 0) unpaired.push_back(row_of_frequency(stages, cells / 2));
  gain = 2 * static_cast<double>(cells);
  sum_gain = std::numbers::sqrt2;
  Index pairs = 0;
  for (const RadixStage& stage : stages) pairs += stage.pairs();
  line_flops += flops::separating_line(std::ssize(unpaired), pairs, periodic);
  green_flops = flops::dividing_line(std::ssize(unpaired), pairs, periodic);
}

void AxisTransform::plan_lengthwise(const poisson::Axis& axis, poisson::Operator op, Index lanes) {
  const RadixStage& first = stages.front();
  const Index factors = Index{2} * (first.radix - 1);
  for (Index next = 0; next < first.span; next += lanes) {
    const Index butterfly =
        std::min(next, first.span - lanes);  // The last vector may overlap the one before.
    for (Index factor = 0; factor < factors; ++factor) {
      for (Index lane = 0; lane < lanes; ++lane)
        lengthwise.twiddles.push_back(first.twiddles[(butterfly + lane) * factors + factor]);
    }
  }
  for (Index k = 0; k < cells; k += lanes) {
    const Index row = k % first.radix / lanes * first.span + row_of_frequency(stages, k) % first.span;
    lengthwise.places.push_back(row * 2 * lanes);
  }
  lengthwise.places.push_back(2 * cells);
  if (folds_cells()) lengthwise.rotations.resize(cells);
  fill_table(cells / 2, [&](Index k) {
    const Index column = 2 * k - k % lanes;
    eigenvalues[column] = axis.eigenvalue(op, mode_of_frequency(axis, k));
    eigenvalues[column + lanes] =
        axis.eigenvalue(op, mode_of_frequency(axis, k == 0 ? cells / 2 : cells - k));
    if (!folds_cells()) return;
    const Rotation& by = rotations[row_of_frequency(stages, k)];
    lengthwise.rotations[column] = by.cos;
    lengthwise.rotations[column + lanes] = by.sin;
  });
  sum_gain = 2;
}

}  // namespace roofbeam::fft::cpu
