#include "miniapps/fft/cuda/axis_pass.hpp"

#include <cmath>
#include <numbers>

#include "miniapps/fft/arithmetic/flop_counts.hpp"

#include "common/gpu/stream.hpp"

namespace roofbeam::fft::cuda {
namespace {

template <class ValueAt>
auto tabulated(Index count, const ValueAt& value_at) {
  std::vector<decltype(value_at(0))> values(count);
  for (Index k = 0; k < count; ++k) values[k] = value_at(k);
  return values;
}

gpu::Two<double> at_half_turns(Index numerator, Index denominator) {
  const long double angle = std::numbers::pi_v<long double> * numerator / denominator;
  return {static_cast<double>(std::cos(angle)), static_cast<double>(std::sin(angle))};
}

}  // namespace

AxisPass::AxisPass(const Plan& plan, int axis, Index most_lines) {
  const poisson::Axis& along = plan.problem().axes[axis];
  const Index n = along.cells;
  const double gain = 8 * real(volume(plan.problem().shape()));  // 2n along each axis.
  eigenvalues_.assign(
      tabulated(n, [&](Index k) { return gain * along.eigenvalue(plan.op(), mode_of_frequency(along, k)); }));
  if (along.boundary != poisson::Boundary::periodic)
    turns_.assign(tabulated((n + 1) / 2, [&](Index k) { return at_half_turns(k, 2 * n); }));
  view_ = {.cells = to_int(n),
           .boundary = along.boundary,
           .turns = turns_.data(),
           .eigenvalues = eigenvalues_.data()};
  if (const auto& radices = plan.radices(axis)) {
    plan_stages(*radices);
    return;
  }
  const Index complex_lines = complex_lines_of_a_batch(n, most_lines);
  batch_ = {scratch_.hold(complex_lines * n), to_int(complex_lines)};
  gpu::clear(batch_.values, 2 * double_bytes * complex_lines * n);
  complex_ = plan_complex_transforms(view_.cells, batch_, axis == 2);
  line_flops_ = flops::customary_line(n);
  dividing_flops_ = n * flops::divide;
}

void AxisPass::plan_stages(const std::vector<int>& radices) {
  const int n = view_.cells;
  view_.stages = to_int(radices.size());
  std::ranges::copy(radices, view_.radices.begin());
  roots_.assign(tabulated(n, [&](Index k) { return at_half_turns(-2 * k, n); }));
  places_.assign(tabulated(n, [&](Index k) {
    Index place = 0;
    for (int span = n; const int radix : radices) {
      place += k % radix * (span == n ? span / radix | 1 : span / radix);
      span /= radix;
      k /= radix;
    }
    return to_int(place);
  }));
  view_.roots = roots_.data();
  view_.places = places_.data();

  Index of_two_lines = 0;
  for (int span = n; const int radix : radices) {
    span /= radix;
    of_two_lines +=
        n / radix * (flops::butterfly(radix) + (span > 1 ? (radix - 1) * flops::complex_product : 0));
  }
  const Index pairs = (n - 1) / 2;
  const bool is_periodic = view_.boundary == poisson::Boundary::periodic;
  line_flops_ = of_two_lines / 2 + flops::separating_line(n - 2 * pairs, pairs, is_periodic);
  dividing_flops_ = flops::dividing_line(n - 2 * pairs, pairs, is_periodic);
}

template <class Run>
void AxisPass::in_batches(LinesInPlanes lines, const Run& run) const {
  for (const Index end = lines.lines.end; lines.lines.begin < end; lines.lines.begin = lines.lines.end) {
    lines.lines.end = std::min(end, lines.lines.begin + Index{2} * batch_.complex_lines);
    run(lines);
  }
}

Work AxisPass::transform(const LinesInPlanes& lines, Direction way) const {
  const bool is_forward = way == Direction::forward;
  if (!complex_) {
    transform_lines(view_, lines, is_forward);
    return work_of(lines.lines.size());
  }
  in_batches(lines, [&](const LinesInPlanes& some) {
    move_batch(is_forward ? BatchStep::take_cells : BatchStep::take_modes, view_, some, batch_);
    complex_(is_forward);
    move_batch(is_forward ? BatchStep::give_modes : BatchStep::give_cells, view_, some, batch_);
  });
  return work_of(lines.lines.size());
}

Work AxisPass::solve(const LinesInPlanes& lines, const Across& across) const {
  const Work work =
      work_of(lines.lines.size()) + Work{.flops = lines.lines.size() * (line_flops_ + dividing_flops_)};
  if (!complex_) {
    solve_lines(view_, lines, across);
    return work;
  }
  in_batches(lines, [&](const LinesInPlanes& some) {
    move_batch(BatchStep::take_cells, view_, some, batch_);
    complex_(true);
    move_batch(BatchStep::divide, view_, some, batch_, across);
    complex_(false);
    move_batch(BatchStep::give_cells, view_, some, batch_);
  });
  return work;
}

}  // namespace roofbeam::fft::cuda
