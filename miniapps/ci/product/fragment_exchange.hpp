#pragma once

// Between the slices that ranks own and the fragments that they work on.

#include "common/measure/profiler.hpp"
#include "common/parallel/communicator.hpp"
#include "common/system/array.hpp"
#include "miniapps/ci/plan/teams.hpp"

namespace roofbeam::ci {

class FragmentExchange {
 public:
  FragmentExchange(const Basis& basis, const Teams& teams, const Communicator& world, Profiler& profiler);

  /// Returns this rank's input fragment, which lasts until `reduce`. Collective.
  const double* gather(const double* slice);
  double* output() const { return output_.data(); }
  /// Sums all ranks' outputs into their slices, in the order of the ranks. Collective.
  void reduce(double* slice);

 private:
  struct Piece {
    int peer;
    Range states;
  };

  const Communicator& world_;
  Profiler& profiler_;
  Requests requests_;
  Range slice_;
  Range input_states_;
  Range output_states_;
  /// Of this rank's fragments, by their owners; and of its slice, by those who work on it.
  std::vector<Piece> input_owners_;
  std::vector<Piece> output_owners_;
  std::vector<Piece> readers_;
  std::vector<Piece> writers_;
  Array input_;  ///< Then, what arrives from the writers.
  Array output_;
};

}  // namespace roofbeam::ci
