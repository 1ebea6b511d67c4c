#pragma once

// Between the slices that ranks own and the fragments that their crews work on. Each rank of a crew fills
// a part of the input, and empties a part of the output.

#include "miniapps/ci/exchange/crew.hpp"

namespace roofbeam::ci {

class FragmentExchange {
 public:
  /// Collective, as are its calls.
  FragmentExchange(const Plan& plan, Operations& operations, NodeCrew& crew, const Communicator& world,
                   Profiler& profiler);

  /// Fills the crew's input, which lasts until `reduce`.
  void gather(const double* slice);
  /// Sums all crews' outputs into the slices, in the order of the ranks.
  void reduce(double* slice);

 private:
  struct Piece {
    Index peer;
    Range states;
  };

  static std::vector<Piece> owners_of(const Teams& teams, Range states);
  /// Tells the owners what this rank uses, and returns who uses its own slice. A plan cannot know that, since
  /// it does not know which ranks turn out to share memory.
  std::vector<Piece> tell(const std::vector<Piece>& owners) const;
  void list_reduction(const std::vector<Piece>& writers, const std::vector<Piece>& owners);
  /// Its part of a fragment, which the others of a crew work on in place.
  void count_handed(Range fragment) const;

  Operations& operations_;
  NodeCrew& crew_;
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
