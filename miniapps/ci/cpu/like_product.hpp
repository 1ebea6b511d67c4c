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

  int threads() const { return tasks_.threads; }
  Index room() const { return room_; }
  /// All threads call it together.
  void add(Hand& hand, const double* elements, const BlockArrays& arrays) const;

 private:
  /// Lines of a piece's output in one of this rank's `OutputParts`.
  struct OwnLines {
    Index part;
    Index first;
    Range determinants;  ///< In `Sheet::added`.
  };

  /// A piece's links, between the lines of its strips. Of another rank's piece, only what is added here.
  struct Sheet {
    std::vector<std::int32_t> inputs;
    std::vector<std::int32_t> outputs;
    std::vector<LinkBatch> batches;
    AlignedVector<LineLink> links;
    Index output_lines = 0;
    std::vector<std::int32_t> added;
    std::vector<OwnLines> own_lines;
  };

  struct Addition {
    Range spectators;
    std::span<const std::int32_t> determinants;
    Index start;  ///< In the room.
  };

  struct WaveLayout {
    std::vector<Index> starts;                     ///< Of each task's strip.
    std::vector<std::vector<Addition>> additions;  ///< By part.
  };

  struct Scratch {
    Buffer<double> input;
    Buffer<double> output;
    Buffer<double> sums;
  };

  Sheet make_sheet(const LikePiece& piece, bool is_own, const TeamPlace& assignment) const;
  void list_links(const LikePiece& piece, const ReachedDeterminants& outputs, Sheet& sheet) const;
  void lay_out(const Wave<LikeTask>& wave);
  void make_scratch();
  Strip strip_of(Range spectators, std::span<const std::int32_t> determinants, Index first_state) const;
  Work multiply(Index piece, Range spectators, const double* elements, const double* x,
                const Scratch& scratch, double* output) const;

  const Structure& structure_;
  int which_;
  Index first_input_;
  Index first_output_;
  Kernels kernels_;
  LikeTasks tasks_;
  std::vector<Sheet> sheets_;
  std::vector<WaveLayout> waves_;
  Index room_ = 0;
  std::vector<Scratch> scratch_;
};

}  // namespace roofbeam::ci::cpu
