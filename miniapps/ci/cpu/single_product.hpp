#pragma once

// The part of the force between the sides that goes by single intermediates of the rows.

#include "miniapps/ci/cpu/kernels/kernels.hpp"
#include "miniapps/ci/cpu/waves.hpp"
#include "miniapps/ci/plan/tasks.hpp"

namespace roofbeam::ci::cpu {

class SingleProduct {
 public:
  SingleProduct(const Structure& structure, const TeamPlace& assignment, Rounds rounds,
                const Kernels& kernels, int threads);

  /// All threads call it together.
  void add(Hand& hand, const double* elements, const double* x, double* y) const;

 private:
  struct Scratch {
    Buffer<double> panel;
    Buffer<MixedPair> pairs;
  };

  void make_lane_tables();
  Work add_task(const SingleTask& task, const double* elements, const double* x, double* y,
                const Scratch& scratch) const;
  std::span<const MixedPair> list_pairs(std::span<const Removal> links, Index sector, Index first_state,
                                        MixedPair* pairs) const;

  const Structure& structure_;
  TeamPlace assignment_;
  Kernels kernels_;
  Rounds rounds_;
  /// For each slot of the columns' intermediates: where its lanes start in the two tables.
  std::vector<Index> lane_starts_;
  std::vector<std::int32_t> lane_columns_;
  std::vector<double> lane_signs_;
  /// By sector of the columns' intermediates, and then of rows: the slots that lead to that row's columns.
  std::vector<std::array<std::int32_t, 2>> slots_;
  std::vector<Scratch> scratch_;
};

}  // namespace roofbeam::ci::cpu
