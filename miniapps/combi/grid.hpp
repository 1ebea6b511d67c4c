#pragma once

// A rank's part of a component grid, as a task sees it. The domain is the unit cube, and level l has its
// points at i / 2^l. The array also holds a few ghosts around the rank's own points, which a task may ignore
// or overwrite.

#include <functional>
#include <optional>

#include "miniapps/combi/exchange/ghosts.hpp"
#include "miniapps/combi/task_guard.hpp"

namespace roofbeam::combi {

/// A grid as all its lines along one axis. Point i of line (outer, inner) is at
/// values[(outer * length + i) * inners + inner].
struct Lines {
  double* values;
  Index outers;
  Index length;
  Index inners;
  Range own;
  /// The points before and after the rank's own, at [outer * inners + inner]. Zero beyond a boundary.
  double* before;
  double* after;
};

class Grid {
 public:
  /// The values of `field` are on the host.
  Grid(FieldPart field, const Seat& seat, Channel& channel, TaskGuard& guard);

  /// Its place in the scheme's index set.
  int member() const { return field_.member; }
  const Level& level() const { return seat_.scheme.levels()[member()]; }
  const FieldPart& field() const { return field_; }
  /// The rank's own points within the field.
  StridedBox own_values() const { return field_.within(portion_); }
  /// Their positions in the field along an axis, and their numbers on the grid, where i lies at i / 2^l.
  Range own_positions(int axis) const { return field_.points[axis]->positions(portion_[axis]); }
  Range own_points(int axis) const;
  bool is_split(int axis) const { return seat_.parts[axis] > 1; }
  /// The ranks of the group.
  const Communicator& ranks() const { return channel_.ranks; }
  Profiler& profiler() const { return channel_.profiler; }

  /// Sets each point from its coordinates, on all threads.
  void fill(const std::function<double(std::span<const double>)>& value_at);
  /// Fetches the neighbouring slices. Collective over the group.
  Lines lines(int axis);
  void clear() const { host_memory().fill_with_zeros(field_.span()); }

 private:
  struct Faces {
    BoxExchange exchange;
    std::vector<double> values;
  };

  Faces plan_faces(int axis) const;

  FieldPart field_;
  const Seat& seat_;
  Portion portion_;
  Channel& channel_;
  TaskGuard& guard_;
  std::vector<std::optional<Faces>> faces_;
};

}  // namespace roofbeam::combi
