#pragma once

#include <map>

#include "miniapps/combi/backend.hpp"
#include "miniapps/combi/cpu/visits.hpp"

namespace roofbeam::combi::cpu {

/// One grid after the other. The threads share its slices along the outermost axis.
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
    std::vector<Layer> layers;
    std::vector<Surpluses> subspaces;
    const Waves* waves;

    Sweep sweep(double coefficient) const { return {grid->values, layers, subspaces, coefficient}; }
  };

  Transform plan_transform(const Plan& plan, const FieldPart& grid, std::vector<Surpluses>& by_member);

  Kernels kernels_;
  std::vector<std::span<double>> without_grid_;  ///< Exchanged subspaces that none of these grids holds.
  Waves only_slice_{{{Visit{}}}};                ///< For grids that are transformed along one axis.
  std::map<const AxisPoints*, Waves> visits_;
  std::vector<Transform> transforms_;
};

}  // namespace roofbeam::combi::cpu
