#pragma once

// On a GPU, each force is many small dense products. A panel has a line for each pair of states that can be
// put back into an intermediate, and a lane for each of many intermediates or spectators that share its
// matrix. The pairs go by rising weight, so a truncation only shortens a panel. What Pauli forbids is done as
// zeros.

#include <map>

#include "miniapps/ci/plan/structure.hpp"

namespace roofbeam::ci {

/// The lines of one product on the tensor cores.
inline constexpr int lines_of_a_tile = 8;
/// A link has two bits for other things than a state's place.
inline constexpr Index most_states_of_a_gpu_fragment = Index{1} << 30;

struct PanelLine {
  Index pair;  ///< As the term's `PairPlaces` count them.
  int weight;
  /// The line's place in the links of the outer item, and in those of the lanes: a state, or its own number.
  int of_outer;
  int of_lane;
};

/// Intermediates that have the same numbers and lead to the same family.
struct AlikeIntermediates {
  std::vector<std::int32_t> members;
  int width = 0;  ///< The places in each one's links.
};

/// The same product for each of some outer items.
struct Panel {
  enum class Kind : std::uint8_t {
    mixed,                ///< The rows' intermediates are outer, and the columns' are the lanes.
    spectators_in_lanes,  ///< The intermediates are outer.
    spectators_outside
  };

  Kind kind;
  int matrix;
  int depth;  ///< The lines that the truncation leaves.
  /// Of those, the ones that may lead into the input, and into the output.
  Range input_lines;
  Range output_lines;
  /// In the `groups` of the rows and of the columns, where it has any.
  std::array<int, 2> groups;
  Range spectators;  ///< Determinants.
};

/// What one force has for any block of the matrix.
class TermPanels {
 public:
  /// The term is not the diagonal one.
  TermPanels(const Structure& structure, int term);

  const std::vector<std::vector<PanelLine>>& matrices() const { return matrices_; }
  const std::vector<AlikeIntermediates>& groups(int which) const { return groups_[which]; }
  /// Where a link stands among those of its intermediate.
  int place_of(const Removal& link) const;

  /// Those that take these input rows to these output rows.
  std::vector<Panel> between(Range input, Range output) const;
  Index outer_items(const Panel& panel) const;
  Index lanes(const Panel& panel) const;
  /// For each lane of each outer item, with the zeros.
  static Index multiply_adds(const Panel& panel) {
    return panel.input_lines.size() * panel.output_lines.size();
  }

  /// On the GPU, for one fragment.
  Index link_bytes() const;

 private:
  struct GroupNumbers {
    Numbers left;
    Index family_start;
    int matrix;
  };

  int side() const { return term_ - rows_term; }
  Numbers numbers_of_pair(Index pair) const;
  void list_matrices();
  void group_mixed(int which);
  void group_like();
  int depth_within(int matrix, int most_weight) const;
  void add_mixed(Range input, Range output, std::vector<Panel>& panels) const;
  void add_like(Range input, Range output, std::vector<Panel>& panels) const;

  const Structure& structure_;
  int term_;
  std::vector<std::vector<PanelLine>> matrices_;
  std::map<std::pair<int, int>, int> matrix_of_family_;
  std::array<std::vector<AlikeIntermediates>, 2> groups_;
  std::vector<GroupNumbers> like_numbers_;
};

}  // namespace roofbeam::ci
