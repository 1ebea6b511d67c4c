#pragma once

// Loops over a rank's values, for work that no region counts.

#include <omp.h>

#include <exception>
#include <vector>

#include "common/base/thread_bound.hpp"
#include "common/parallel/thread_team.hpp"

namespace roofbeam {

/// About so many values are worth a thread's while.
inline constexpr Index values_worth_a_thread = Index{1} << 15;

/// Calls `body(part, thread)` for each thread's part of 0 to `count`, cut at multiples of `grain`, unless it
/// is empty. Threads are numbered below `omp_get_max_threads`. It throws what the first part to fail threw.
template <class Body>
void share_among_threads(Index count, Index grain, const Body& body) {
  const int all = omp_get_max_threads();
  const int threads = threads_worth_waking(ceil_div(count, grain), 1, all);
  std::vector<std::exception_ptr> failures(threads);
  run_team(threads, all, [&](const TeamMember& member) {
    try {
      if (const Range part = member.share({0, count}, grain); !part.empty()) body(part, member.index());
    } catch (...) {
      failures[member.index()] = std::current_exception();
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

constexpr Box box_of_shape(const Shape& shape) { return {Range{0, shape[0]}, {0, shape[1]}, {0, shape[2]}}; }

/// Where a cell stands among a box's values in C order.
constexpr Index position_in(const Box& box, const Shape& cell) {
  return ((cell[0] - box[0].begin) * box[1].size() + cell[1] - box[1].begin) * box[2].size() + cell[2] -
         box[2].begin;
}

/// Cuts these positions in C order into stretches along z, and calls `visit(first cell, positions)` for each.
template <class Visit>
void for_each_stretch(const Shape& shape, Range positions, Visit visit) {
  if (positions.empty()) return;
  Shape cell = cell_at(box_of_shape(shape), positions.begin);
  for (Index at = positions.begin; at < positions.end;) {
    const Range stretch{at, std::min(positions.end, at + shape[2] - cell[2])};
    visit(cell, stretch);
    at = stretch.end;
    cell = cell[1] + 1 < shape[1] ? Shape{cell[0], cell[1] + 1, 0} : Shape{cell[0] + 1, 0, 0};
  }
}

/// `cells` lie within two boxes. This cuts some of their positions into the longest runs that are unbroken in
/// both, and calls `visit(position in a, position in b, length)` for each.
template <class Visit>
void for_each_common_run(const Box& cells, Range positions, const Box& a, const Box& b, Visit visit) {
  Shape sides = shape_of(cells);
  Shape in_a{a[1].size() * a[2].size(), a[2].size(), 1};  // Strides.
  Shape in_b{b[1].size() * b[2].size(), b[2].size(), 1};
  for (int joined = 0; joined < 2 && in_a[1] == sides[2] && in_b[1] == sides[2]; ++joined) {
    sides = {1, sides[0], sides[1] * sides[2]};
    in_a = {0, in_a[0], 1};
    in_b = {0, in_b[0], 1};
  }
  const Shape corner{cells[0].begin, cells[1].begin, cells[2].begin};
  const Index first_in_a = position_in(a, corner);
  const Index first_in_b = position_in(b, corner);
  for_each_stretch(sides, positions, [&](const Shape& cell, Range run) {
    visit(first_in_a + cell[0] * in_a[0] + cell[1] * in_a[1] + cell[2],
          first_in_b + cell[0] * in_b[0] + cell[1] * in_b[1] + cell[2], run.size());
  });
}

}  // namespace roofbeam
