#pragma once

// The tuned product. It stores no jumps: it goes through the intermediates, with spectators in the lanes.

#include "miniapps/ci/kernels/kernels.hpp"
#include "miniapps/ci/plan/tasks.hpp"
#include "miniapps/ci/product/block_product.hpp"

namespace roofbeam::ci {

class BlockedProduct : public BlockProduct {
 public:
  BlockedProduct(const Structure& structure, const Operator& hamiltonian, const Assignment& assignment,
                 const Kernels& kernels, Profiler& profiler);

  void apply(const double* x, double* y) override { apply(hamiltonian_, x, y); }
  void apply(const Operator& op, const double* x, double* y);

  static Index bytes(const Structure& structure, int threads);

 private:
  struct Scratch {
    Buffer<double> panel;
    Buffer<double> strips;
    std::vector<std::uint32_t> matrix_places;
    std::vector<MixedPair> pairs;
    PanelRoom room;
  };

  void make_lane_tables();
  Work set_diagonal(const Operator& op, const Worker& worker, const double* x, double* y) const;
  Work add_like(const Operator& op, int which, const Task& task, const double* x, double* y,
                Scratch& scratch) const;
  Work add_mixed(const Operator& op, const Task& task, const double* x, double* y, Scratch& scratch) const;
  Index list_pairs(std::span<const Link> links, Index sector, Index first_state, std::uint32_t Place::* part,
                   MixedPair* pairs, std::uint32_t* matrix_places) const;

  const Structure& structure_;
  const Operator& hamiltonian_;
  Assignment assignment_;
  Range input_states_;
  Range output_states_;
  Kernels kernels_;
  Profiler& profiler_;
  ByTerm<Rounds> tasks_;
  /// For each slot of the columns' intermediates: where its lanes start in the two tables.
  std::vector<Index> lane_starts_;
  std::vector<std::int32_t> lane_columns_;
  std::vector<double> lane_signs_;
  /// By sector of the columns' intermediates, and then of rows: the slots that lead to that row's columns.
  std::vector<std::array<std::int32_t, 2>> slots_;
  std::vector<Scratch> scratch_;
};

}  // namespace roofbeam::ci
