#include "miniapps/combi/app/line_steps.hpp"

#include "common/parallel/loops.hpp"

namespace roofbeam::combi {
namespace {

constexpr Index values_at_once = 1024;

double* slice_at(const Lines& lines, Index outer, Index position) {
  return lines.values + (outer * lines.length + position) * lines.inners;
}

const double* slice_before(const Lines& lines, Index outer) {
  return lines.before != nullptr ? lines.before + outer * lines.inners
                                 : slice_at(lines, outer, lines.length - 1);
}

const double* slice_after(const Lines& lines, Index outer) {
  return lines.after != nullptr ? lines.after + outer * lines.inners : slice_at(lines, outer, 0);
}

void step_side_by_side(const Lines& lines, Index outer, Range inners, const LineWeights weights) {
  std::array<double, most_lines> before;
  std::array<double, most_lines> beyond;
  std::copy_n(slice_before(lines, outer) + inners.begin, inners.size(), before.begin());
  std::copy_n(slice_after(lines, outer) + inners.begin, inners.size(), beyond.begin());
  for (Index i = lines.own.begin; i < lines.own.end; ++i) {
    double* here = slice_at(lines, outer, i) + inners.begin;
    const double* after = i + 1 < lines.own.end ? here + lines.inners : beyond.data();
#pragma omp simd
    for (Index j = 0; j < inners.size(); ++j) {
      const double old = here[j];
      here[j] = weights.of(before[j], old, after[j]);
      before[j] = old;
    }
  }
}

/// For neighbours that lie `distance` away, and so for all values but that many at each end.
void step_sequence(double* values, Index count, Index distance, const LineWeights weights) {
  std::array<double, values_at_once + 2 * fewest_lines> old;
  std::copy_n(values, distance, old.begin());
  for (Index first = distance; first < count - distance; first += values_at_once) {
    const Index size = std::min(values_at_once, count - distance - first);
    std::copy_n(values + first, size + distance, old.begin() + distance);
    for (Index i = 0; i < size; ++i)
      values[first + i] = weights.of(old[i], old[i + distance], old[i + 2 * distance]);
    if (size == values_at_once) std::copy_n(old.begin() + size, distance, old.begin());
  }
}

/// The sequence runs across the ends of the lines, so those are computed apart.
void step_in_sequence(const Lines& lines, Range outers, const LineWeights weights) {
  std::array<std::array<double, 2>, values_at_once> ends;
  const Index inners = lines.inners;
  const Index to_last = (lines.own.size() - 1) * inners;
  for (Index j = 0, end = 0; j < inners; ++j) {
    for (Index outer = outers.begin; outer < outers.end; ++outer) {
      const double* first = slice_at(lines, outer, lines.own.begin) + j;
      const double before = slice_before(lines, outer)[j];
      const double after = slice_after(lines, outer)[j];
      ends[end++] = {weights.of(before, *first, to_last > 0 ? first[inners] : after),
                     weights.of(to_last > 0 ? first[to_last - inners] : before, first[to_last], after)};
    }
  }
  step_sequence(slice_at(lines, outers.begin, 0), outers.size() * lines.length * inners, inners, weights);
  for (Index j = 0, end = 0; j < inners; ++j) {
    for (Index outer = outers.begin; outer < outers.end; ++outer, ++end) {
      double* first = slice_at(lines, outer, lines.own.begin) + j;
      *first = ends[end][0];
      first[to_last] = ends[end][1];
    }
  }
}

}  // namespace

void step_lines(const Lines& lines, LineWeights weights, bool may_start_threads) {
  const Index values = lines.outers * lines.length * lines.inners;
  // Even a team of one takes longer to start than a small grid to step.
  if (may_start_threads && values >= 2 * values_worth_a_task) {
    share_among_threads(values, values_worth_a_task,
                        [&](Range some, int /*thread*/) { step_some_lines(lines, weights, some); });
  } else if (values > 0) {
    step_some_lines(lines, weights, {0, values});
  }
}

void step_some_lines(const Lines& lines, LineWeights weights, Range values) {
  const bool is_narrow = lines.inners < fewest_lines;
  const Index bundles = ceil_div(lines.inners, most_lines);
  const Index outers_at_once = std::max<Index>(1, values_at_once / (lines.length * lines.inners));
  const Index parts = is_narrow ? ceil_div(lines.outers, outers_at_once) : lines.outers * bundles;
  const Index all = lines.outers * lines.length * lines.inners;
  const auto part_at = [&](Index value) { return value == all ? parts : value / ceil_div(all, parts); };
  for (Index part = part_at(values.begin), end = part_at(values.end); part < end; ++part) {
    if (is_narrow) {
      step_in_sequence(
          lines, common_part(Range{part * outers_at_once, (part + 1) * outers_at_once}, {0, lines.outers}),
          weights);
    } else {
      step_side_by_side(lines, part / bundles, share(lines.inners, bundles, part % bundles), weights);
    }
  }
}

}  // namespace roofbeam::combi
