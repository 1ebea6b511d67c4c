#pragma once

#include <map>

#include "miniapps/combi/backend.hpp"
#include "miniapps/combi/cpu/row_lists.hpp"

namespace roofbeam::combi::cpu {

/// The threads share the slices along the outermost axis. Each takes a few slices of every grid before it
/// moves on, so their part of the sparse grid stays in the cache, and no thread waits between grids.
class ThreadedSweeps : public Sweeps {
 public:
  ThreadedSweeps(const Kernels& kernels, const Plan& plan, std::span<const FieldPart> grids,
                 std::span<const FieldPart> subspaces);

  std::optional<int> hierarchize(const Region& region, std::span<const int> coefficients,
                                 bool checks) override;
  void dehierarchize(const Region& region, const std::vector<bool>& wanted) override;

 private:
  struct Transform {
    const FieldPart* grid;
    GridRow row;
    std::vector<Layer> layers;
    std::vector<Surpluses> subspaces;

    Sweep sweep(double coefficient, std::span<const double> ahead) const {
      return {grid->values, row, layers, subspaces, coefficient, ahead};
    }
  };

  /// One call of a kernel, and what each direction is the first to touch in it.
  struct Batch {
    const Transform* transform;
    std::span<const Visit> slices;
    std::span<const double> first_read;
    std::span<const double> first_written;
  };

  Transform plan_transform(const Scheme& scheme, const FieldPart& grid, std::vector<Surpluses>& by_member);
  static Batch batch_of(const Transform& transform, std::span<const Visit> slices);
  void plan_waves(const Plan& plan);

  Kernels kernels_;
  std::vector<std::span<double>> without_grid_;  ///< Exchanged subspaces that none of these grids holds.
  std::map<const AxisPoints*, std::vector<Visit>> visits_;
  std::map<std::vector<const AxisPoints*>, RowLists> rows_;  ///< By the axes up to the row's last.
  std::vector<Transform> transforms_;
  std::vector<std::vector<std::vector<Batch>>> waves_;  ///< Each has lists that threads can take at once.
};

}  // namespace roofbeam::combi::cpu
