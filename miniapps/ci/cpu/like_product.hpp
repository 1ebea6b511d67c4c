#pragma once

// The force within one side, by the blocked algorithm.

#include "miniapps/ci/cpu/kernels/kernels.hpp"
#include "miniapps/ci/cpu/waves.hpp"
#include "miniapps/ci/plan/like_tasks.hpp"

namespace roofbeam::ci::cpu {

class LikeProduct {
 public:
  LikeProduct(const Structure& structure, int which, const TeamPlace& assignment, const Kernels& kernels,
              int threads);

  /// All threads call it together.
  void add(Worker& worker, BusySeconds& busy, const double* elements, const double* x, double* y);

 private:
  /// A piece's links, between the lines of its strips.
  struct Sheet {
    std::vector<std::int32_t> inputs;
    std::vector<std::int32_t> outputs;
    std::vector<LinkBatch> batches;
    AlignedVector<LineLink> links;
  };

  struct Scratch {
    Buffer<double> input;
    Buffer<double> output;
    Buffer<double> sums;
  };

  Sheet make_sheet(const LikePiece& piece) const;
  Strip strip_of(Range spectators, std::span<const std::int32_t> determinants, Index first_state) const;
  /// Leaves the result in the scratch.
  Work multiply(Index piece, Range spectators, const double* elements, const double* x,
                const Scratch& scratch) const;
  void add_own_parts(const Worker& worker, const LikeTask& task, const Scratch& scratch, double* y) const;

  const Structure& structure_;
  int which_;
  Index first_input_;
  Index first_output_;
  Kernels kernels_;
  LikeTasks tasks_;
  std::vector<Sheet> sheets_;
  std::vector<Scratch> scratch_;
};

}  // namespace roofbeam::ci::cpu
