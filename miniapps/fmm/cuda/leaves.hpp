#pragma once

// Between points and expansions, or the charges and potentials on a box's surface. Each queues one kernel.

#include "miniapps/fmm/cuda/near_field.hpp"
#include "miniapps/fmm/cuda/operators.hpp"

namespace roofbeam::fmm::cuda {

struct LeafJob {
  TreeView tree;
  PointView points;
  const int* leaves;
  Index count;
  Recurrence recurrence;
  DenseRows expansions;  ///< By slot.
};

void queue_p2m(const LeafJob& job);
void queue_l2p(const LeafJob& job);

struct SurfaceJob {
  TreeView tree;
  PointView points;
  const Position* surface;
  Index surface_points;
  DenseRows values;
};

/// A slice has at most a warp's targets. The charges of the list's source i are the values' row `rows[i]`.
void queue_m2p(const SurfaceJob& job, const gpu::Table<TargetSlice>& slices, const int* rows);
/// Writes a row for each list: the potentials, times the box's side.
void queue_p2l(const SurfaceJob& job);

}  // namespace roofbeam::fmm::cuda
