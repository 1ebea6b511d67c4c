#pragma once

// Between the slices that ranks own and the fragments that they work on.

#include "common/parallel/exchange.hpp"
#include "miniapps/ci/backend.hpp"

namespace roofbeam::ci {

class FragmentExchange {
 public:
  FragmentExchange(const Plan& plan, Operations& operations, const Communicator& world, Profiler& profiler);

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

  /// The parts of these states, by the ranks for which `of_rank` gives them.
  std::vector<Piece> pieces_of(Range states, const std::function<Range(int)>& of_rank) const;
  void list_reduction(const std::vector<Piece>& writers, const std::vector<Piece>& owners);

  Operations& operations_;
  const Communicator& world_;
  Profiler& profiler_;
  Range slice_;
  Range input_states_;
  Range output_states_;
  std::vector<Piece> input_owners_;
  std::vector<Piece> readers_;  ///< Of this rank's slice.
  std::vector<Summand> summands_;
  Array input_;  ///< Then, what arrives to be summed.
  Array output_;
  Exchange gathering_;
  Exchange reduction_;
};

}  // namespace roofbeam::ci
