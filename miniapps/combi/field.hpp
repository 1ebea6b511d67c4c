#pragma once

#include <map>

#include "common/system/array.hpp"
#include "miniapps/combi/axis_points.hpp"
#include "miniapps/combi/block.hpp"
#include "miniapps/combi/plan/groups.hpp"

namespace roofbeam::combi {

/// The axes as they lie in memory, the contiguous one first. Those that the scheme does not refine come
/// first, since every transform treats their values alike.
std::vector<int> memory_order(const Scheme& scheme);

/// A rank's part of a grid or of a subspace.
struct Field {
  std::vector<const AxisPoints*> points;  ///< By axis.
  std::vector<Index> strides;             ///< By axis.
  const std::vector<int>* order = nullptr;
  Index size = 1;
  double* values = nullptr;

  /// Whether an axis comes later than another in the order of memory.
  bool is_outside(int axis, int other) const {
    return std::ranges::find(*order, axis) > std::ranges::find(*order, other);
  }
  /// By positions along each axis.
  Block block(const std::vector<Range>& positions) const;
  /// Its points within a portion.
  Block within(const Portion& portion) const;
  /// All that it holds at one position along an axis.
  Block slice(int axis, Index position) const;
};

/// Lays out the fields of one portion, which share their lists of points. It must outlive them.
class FieldShapes {
 public:
  FieldShapes(const Scheme& scheme, Portion portion, bool with_ghosts);

  const Portion& portion() const { return portion_; }
  const std::vector<int>& order() const { return order_; }
  Field grid(int member) { return between(scheme_.levels().front(), scheme_.levels()[member]); }
  Field subspace(int member) { return between(scheme_.levels()[member], scheme_.levels()[member]); }

 private:
  Field between(const Level& lowest, const Level& highest);

  const Scheme& scheme_;
  Portion portion_;
  bool with_ghosts_;
  std::vector<int> order_;
  std::map<std::array<int, 3>, AxisPoints> points_;
};

/// Returns zeroed memory in which the fields follow each other.
Array place_fields(std::vector<Field>& fields);

}  // namespace roofbeam::combi
