#pragma once

#include <functional>
#include <span>

#include "roofbeam/solver.hpp"

namespace roofbeam {

/// A rank's part of one full grid on the unit cube. Along an axis of level l, point i lies at i / 2^l. It is
/// valid during one call of a task.
class ROOFBEAM_PUBLIC ComponentGrid {
 public:
  /// The slices next to this rank's part, each in C order over the other axes. They are zero beyond a
  /// boundary, and empty where the rank has no points. They last until the next call for that axis.
  struct Neighbours {
    std::span<const double> before;
    std::span<const double> after;
  };

  virtual ~ComponentGrid() = default;

  /// These three have an entry for each axis.
  virtual std::span<const int> level() const = 0;
  virtual std::span<const Range> own_points() const = 0;
  virtual std::span<const Index> strides() const = 0;
  /// The first of this rank's points. The next along an axis lies that axis's stride further on.
  virtual double* values() const = 0;
  /// The ranks that share this grid, for the task's own messages.
  virtual MPI_Comm group() const = 0;

  /// Sets each point from its coordinates. `value_at` is called from all threads.
  virtual void fill(const std::function<double(std::span<const double>)>& value_at) = 0;
  /// Collective over the group. Throws RunError if the task has failed on another of its ranks.
  virtual Neighbours neighbours(int axis) = 0;
};

/// The caller's solver on full grids. All that a grid needs in order to go on must be in its values. The
/// callbacks run on the thread that calls `solve`, also on ranks that have none of a grid's points. They may
/// throw on some ranks only, unless that leaves others waiting in the task's own MPI calls.
struct CombinationTask {
  /// Sets the values at the start, which are zero until then.
  std::function<void(ComponentGrid&)> first_run;
  /// Takes these time steps, counted from zero. A task without time steps needs none.
  std::function<void(ComponentGrid&, Range steps)> next_run = nullptr;
  /// In any unit, to share out the grids by. Without it, a grid costs as much as it has points.
  std::function<double(std::span<const int> level, Index points)> cost = nullptr;
};

/// Runs a task on the grids of the sparse-grid combination technique, and combines them. It takes the options
/// of roofbeam-combi but for those of its built-in tasks, such as "lmin=3,3 lmax=7,7", and `periodic`.
class ROOFBEAM_PUBLIC Combination : public AnySolver {
 public:
  Combination(MPI_Comm comm, const Options& options, CombinationTask task);

  /// Takes this many further time steps, and combines the grids after every `combine_every` and after the
  /// last. The first call begins with the task's first run. `seconds` is the last combination's time.
  /// If a callback throws, its rank gets that exception and the others a RunError. All get a RunError for a
  /// value that is not finite. The next call then begins with the first run again.
  void solve(Index steps = 0);
  /// The combined solution at points whose coordinates follow each other. All ranks give the same points.
  void evaluate(std::span<const double> points, std::span<double> values);

  int dimensions() const;
  /// The time steps that have been taken.
  Index steps() const;
};

}  // namespace roofbeam
