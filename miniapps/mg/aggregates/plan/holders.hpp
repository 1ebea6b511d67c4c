#pragma once

// Which ranks hold a level. Aggregates stay within a rank, so ranks must merge for the coarsening to go on.

#include "miniapps/mg/aggregates/plan/border.hpp"
#include "miniapps/mg/plan/plan.hpp"

namespace roofbeam::mg::aggregates {

/// A level of at most so many nodes is the last.
inline constexpr Index most_direct_nodes = 200;

/// The holders are the ranks whose positions on the process grid are multiples of the spacing.
class Holders {
 public:
  explicit Holders(const Plan& plan, const Shape& spacing = {1, 1, 1});

  const Shape& spacing() const { return spacing_; }
  /// Along each axis, without those that have no cells.
  Shape shape() const;
  bool are_all() const { return spacing_ == Shape{1, 1, 1}; }
  /// A rank off the process grid holds its empty levels until ranks first merge, and then has no holder.
  int holder_of(int rank) const;
  /// The holders of a finer level whose nodes go to this one, itself first.
  std::vector<int> members_of(int holder, const Holders& finer) const;
  /// Those of the next level, which has so many nodes where this one has `fine_nodes`.
  Holders next(Index fine_nodes, Index nodes) const;

 private:
  void merge_thinnest_axis();

  const Plan* plan_;
  Shape occupied_;
  Shape spacing_;
};

/// A level that shrinks so little cannot go on as it is.
constexpr bool has_stalled(Index fine_nodes, Index nodes) { return 3 * nodes > 2 * fine_nodes; }

}  // namespace roofbeam::mg::aggregates
