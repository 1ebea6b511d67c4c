#pragma once

// A stencil of three points along the lines of a grid, in place.

#include "miniapps/combi/grid.hpp"

namespace roofbeam::combi {

struct LineWeights {
  double before = 0;
  double here = 0;
  double after = 0;

  double of(double first, double second, double third) const {
    return before * first + here * second + after * third;
  }
};

/// So many lines side by side are stepped at once.
inline constexpr Index most_lines = 256;
/// Fewer would not fill the vectors, and are stepped as one sequence with their neighbours.
inline constexpr Index fewest_lines = 16;

/// Lines without `before` and `after` wrap around. Their ghosts get meaningless values.
void step_lines(const Lines& lines, LineWeights weights, bool may_start_threads);
/// The same for about these of their values, on this thread. Ranges that follow each other leave none out.
void step_some_lines(const Lines& lines, LineWeights weights, Range values);

}  // namespace roofbeam::combi
