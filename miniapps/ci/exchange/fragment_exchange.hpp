#pragma once

// Between the slices that ranks own and the fragments that their crews work on. Each rank of a crew fills
// a part of the input, and empties a part of the output.

#include "miniapps/ci/exchange/crew.hpp"

namespace roofbeam::ci {

class FragmentExchange {
 public:
  /// Collective, as are its calls.
  FragmentExchange(const Plan& plan, Operations& operations, Crew& crew, const Communicator& world,
                   Profiler& profiler);

  /// Fills the crew's input, which lasts until `reduce`.
  void gather(const double* slice);
  /// Sums all crews' outputs into the slices, in the order of the ranks.
  void reduce(double* slice);

 private:
  struct Piece {
    int peer;
    Range states;
  };

  /// The parts of these states, by the ranks for which `of_rank` gives them.
  std::vector<Piece> pieces_of(Range states, const std::function<Range(int)>& of_rank) const;
  void list_reduction(const std::vector<Piece>& writers, const std::vector<Piece>& owners);
  /// Its part of a fragment, which the others of a crew work on in place.
  void count_handed(Range fragment) const;

  Operations& operations_;
  Crew& crew_;
  const Communicator& world_;
  Profiler& profiler_;
  Range slice_;
  Range input_states_;
  Range output_states_;
  std::vector<Piece> input_owners_;
  std::vector<Piece> readers_;  ///< Of this rank's slice.
  std::vector<Summand> summands_;
  Exchange gathering_;
  Exchange reduction_;
};

}  // namespace roofbeam::ci
