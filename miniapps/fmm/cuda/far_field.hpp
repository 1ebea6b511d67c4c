#pragma once

// The passes over the expansions, as `Operations` describes them. All are in double precision, which the
// tensor cores take as fast.

#include "miniapps/fmm/cuda/leaves.hpp"

namespace roofbeam::fmm::cuda {

/// A row that is copied or added to another, and mirrored between this octant and the last.
struct RowLink {
  int row;
  int octant = 7;
};

class FarFieldOnGpu {
 public:
  FarFieldOnGpu(const Plan& plan, const Products& products);

  /// The trees and the points must stay as they are.
  void arrange(const EssentialTree& tree, const TreeView& boxes, const PointView& points);

  /// By slot: the multipoles, and from `m2l` on the local expansions.
  DenseRows expansions() const { return {expansions_.data(), stride_}; }
  /// By slot, after `convert_multipoles`: a square norm of a multipole, which stresses the terms that go with
  /// its error.
  const double* strengths() const { return strengths_.data(); }
  std::vector<double> translated_strengths();

  void p2m(const Region& region);
  void m2m(const Region& region, Index level);
  void m2p(const Region& region);
  void convert_multipoles(const Region& region);
  Index m2l(const Region& region);
  void p2l(const Region& region);
  void l2l(const Region& region, Index level);
  void l2p(const Region& region);

 private:
  /// Within `links_`: where the rows of a product come from, and where they are added.
  struct Shift {
    Index from = 0;
    Index to = 0;
    Index count = 0;
  };

  void link_rows();
  LeafJob leaf_job() const;
  SurfaceJob surface_job(Index rows);
  DenseRows take_rows(Index first_link, Index count);
  void add_rows(DenseRows rows, Index first_link, Index count) const;
  void shift(const Shift& shift, const MatrixOnGpu& matrix);

  OperatorsOnGpu operators_;
  Multiply multiply_ = make_multiply();
  Index stride_;
  const EssentialTree* tree_ = nullptr;
  TreeView boxes_{};
  PointView points_;

  gpu::Table<int> leaves_;
  gpu::Table<RowLink> links_;  ///< They start with one for each slot.
  std::vector<Shift> upward_;  ///< By the parents' level.
  std::vector<Shift> downward_;
  Shift to_surfaces_;
  Shift from_surfaces_;
  gpu::Table<int> surface_rows_;
  gpu::Table<TargetSlice> m2p_slices_;
  gpu::Table<int> slots_;
  gpu::Room<int> partner_slots_;  ///< For each own slot, by the partner's number. Negative if there is none.
  std::array<double, 2> m2l_pairs_and_flops_{};

  gpu::Room<double> expansions_;
  gpu::Room<double> mirrored_;
  gpu::Room<double> strengths_;
  std::array<gpu::Room<double>, 3> scratch_;
};

}  // namespace roofbeam::fmm::cuda
