#pragma once

// The tuned product. It stores no jumps: it goes through the intermediates, with spectators in the lanes.

#include "common/measure/profiler.hpp"
#include "miniapps/ci/cpu/kernels/kernels.hpp"
#include "miniapps/ci/plan/operator.hpp"
#include "miniapps/ci/plan/tasks.hpp"

namespace roofbeam::ci::cpu {

class BlockedProduct {
 public:
  BlockedProduct(const Structure& structure, const TeamPlace& assignment, const Kernels& kernels,
                 int threads);

  /// One term, which all threads call together. Returns this thread's seconds, without its waits.
  double apply(Worker& worker, const OperatorTables& op, int term, const double* x, double* y);

 private:
  struct Scratch {
    Buffer<double> panel;
    Buffer<double> strips;
    std::vector<std::uint32_t> matrix_places;
    std::vector<MixedPair> pairs;
    PanelRoom room;
  };

  void make_lane_tables();
  Work set_diagonal(const OperatorTables& op, const Worker& worker, const double* x, double* y) const;
  Work add_like(const OperatorTables& op, int which, const PanelTask& task, const double* x, double* y,
                Scratch& scratch) const;
  Work add_mixed(const OperatorTables& op, const PanelTask& task, const double* x, double* y,
                 Scratch& scratch) const;
  Index list_pairs(std::span<const Removal> links, Index sector, Index first_state,
                   std::uint32_t Place::* part, MixedPair* pairs, std::uint32_t* matrix_places) const;

  const Structure& structure_;
  TeamPlace assignment_;
  Range input_states_;
  Range output_states_;
  Kernels kernels_;
  ByTerm<Rounds> tasks_;
  /// For each slot of the columns' intermediates: where its lanes start in the two tables.
  std::vector<Index> lane_starts_;
  std::vector<std::int32_t> lane_columns_;
  std::vector<double> lane_signs_;
  /// By sector of the columns' intermediates, and then of rows: the slots that lead to that row's columns.
  std::vector<std::array<std::int32_t, 2>> slots_;
  std::vector<Scratch> scratch_;
};

}  // namespace roofbeam::ci::cpu
