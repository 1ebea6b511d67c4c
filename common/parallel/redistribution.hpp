#pragma once

#include "common/parallel/exchange.hpp"

namespace roofbeam {

/// Every rank's box, in the order of the ranks. Collective.
std::vector<Box> gather_boxes(const Communicator& world, const Box& mine);

/// Moves a field in C order between the caller's boxes and a solver's. The solver's tile the grid. The
/// caller's do too, or are each the whole grid.
class Redistribution {
 public:
  /// The cells that this rank has on one side, and a peer on the other.
  struct Overlap {
    int peer;
    Box cells;
  };

  struct Side {
    Box box;
    std::vector<Overlap> overlaps;
    Buffer<double> packed;

    /// Notes what it has in common with the peer's box of the other side.
    void meet(int peer, const Box& theirs);
  };

  /// Each side has met all ranks that overlap it. Collective.
  Redistribution(const Communicator& world, Profiler& profiler, Side caller, Side solver);
  /// From the boxes of all ranks. Collective.
  Redistribution(const Communicator& world, Profiler& profiler, const std::vector<Box>& callers,
                 const std::vector<Box>& solvers);

  void to_solver(std::span<const double> from, std::span<double> to);
  void to_caller(std::span<const double> from, std::span<double> to);

 private:
  void move(Side& source, const double* from, Side& destination, double* to, bool communicates);

  const Communicator& world_;
  Profiler& profiler_;
  Side caller_;
  Side solver_;
  bool caller_has_all_ = false;
  Exchange exchange_;
};

}  // namespace roofbeam
