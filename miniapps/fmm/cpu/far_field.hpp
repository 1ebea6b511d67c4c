#pragma once

// The passes over the expansions.

#include "miniapps/fmm/backend.hpp"
#include "miniapps/fmm/cpu/packed_operators.hpp"
#include "miniapps/fmm/cpu/point_store.hpp"
#include "miniapps/fmm/plan/tasks.hpp"

namespace roofbeam::fmm::cpu {

class FarField {
 public:
  /// Computes the operators.
  FarField(const Plan& plan, const Kernels& kernels, const PointStore& store, const MemorySpace& memory,
           const TableMaker& make_table);

  Index terms() const { return operators_.harmonics.terms(); }
  /// Makes room for the tree's expansions. The plan and the tree must stay as they are.
  void hold(const Plan& plan, const EssentialTree& tree, int threads);
  /// A node's multipole, and from `m2l` on its local expansion.
  double* expansion(int node) const { return &expansions_[tree_->nodes[node].slot * stride_]; }

  /// After `convert_multipoles`: a square norm of a node's multipole, which stresses the terms that go with
  /// its error.
  double strength(int node) const { return strengths_[tree_->nodes[node].slot]; }

  // As `Operations` describes them.
  void p2m(const Region& region);
  void m2m(const Region& region, Index level);
  void m2p(const Region& region);
  void convert_multipoles(const Region& region);
  Index m2l(const Region& region, const Meanwhile& meanwhile);
  void p2l(const Region& region);
  void l2l(const Region& region, Index level);
  void l2p(const Region& region);

 private:
  struct Scratch {
    Buffer<double> rows, results, points;
    Buffer<PairBatch> batch;
  };

  /// Calls `step(item, scratch, worker)` for each, on any thread.
  template <class Step>
  void for_each(const Region& region, const Tasks& tasks, const Step& step);
  /// Clears a multipole that M2M will add to, and calls `take_in(child)` for each child that `takes`.
  template <class Takes, class TakeIn>
  void open_family(int number, bool is_upward, const Takes& takes, const TakeIn& take_in);
  /// M2M or L2L between the boxes of a level and those of their children that `takes(parent, child)`.
  template <class Takes>
  void shift(const Region& region, Index level, bool is_upward, const Takes& takes);
  /// Lists the M2L pairs of those slots that are wanted, and counts them. `number_of` names a source's slot.
  template <class Number>
  Index list_pairs(Range slots, Range wanted, const Number& number_of, PairBatch& batch) const;
  /// Of the levels that M2L takes in double precision, in ascending order.
  std::vector<int> top_slots() const;
  double strength_of(const double* multipole) const;
  Frame frame_of(const Node& node) const { return {node.centre, 1 / tree_->side_of(node)}; }
  /// Copies or adds a row, mirrored between the positive octant and the child's.
  void mirror(const Node& child, const double* from, double* to, bool add) const;
  /// The surface of a box of this side around the origin, and these points relative to `centre`.
  std::array<Points, 2> around_origin(double side, const Points& points, const Centre& centre,
                                      Scratch& scratch) const;

  Kernels kernels_;
  PackedOperators operators_;
  Index stride_;
  int top_levels_;
  const Plan* plan_ = nullptr;
  const EssentialTree* tree_ = nullptr;
  const PointStore& store_;
  Buffer<double> expansions_;
  Buffer<double> strengths_;
  std::vector<Scratch> scratch_;
};

}  // namespace roofbeam::fmm::cpu
