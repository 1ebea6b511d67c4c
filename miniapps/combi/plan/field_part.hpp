#pragma once

#include <map>

#include "common/system/array.hpp"
#include "miniapps/combi/plan/axis_points.hpp"
#include "miniapps/combi/plan/groups.hpp"
#include "miniapps/combi/plan/strided_box.hpp"

namespace roofbeam::combi {

/// The axes as they lie in memory, the contiguous one first. Those that the scheme does not refine come
/// first, since every transform treats their values alike.
std::vector<int> memory_order(const Scheme& scheme);

/// A rank's part of a grid or of a subspace.
struct FieldPart {
  std::vector<const AxisPoints*> points;  ///< By axis.
  std::vector<Index> strides;             ///< By axis.
  const std::vector<int>* order = nullptr;
  Index size = 1;
  double* values = nullptr;
  int member = 0;  ///< Its place in the scheme's index set.

  std::span<double> span() const { return {values, static_cast<std::size_t>(size)}; }
  /// Whether an axis comes later than another in the order of memory.
  bool is_outside(int axis, int other) const {
    return std::ranges::find(*order, axis) > std::ranges::find(*order, other);
  }
  /// By positions along each axis.
  StridedBox box(const std::vector<Range>& positions) const;
  /// Its points within a portion.
  StridedBox within(const Portion& portion) const;
  /// All that it holds at one position along an axis.
  StridedBox slice(int axis, Index position) const;
};

/// Lays out the fields of one portion, which share their lists of points. It must outlive them.
class FieldShapes {
 public:
  FieldShapes(const Scheme& scheme, Portion portion, bool with_ghosts);

  const Portion& portion() const { return portion_; }
  FieldPart grid(int member) { return from(scheme_.levels().front(), member); }
  FieldPart subspace(int member) { return from(scheme_.levels()[member], member); }

 private:
  /// The levels up to the member's own.
  FieldPart from(const Level& lowest, int member);

  const Scheme& scheme_;
  Portion portion_;
  bool with_ghosts_;
  std::vector<int> order_;
  std::map<std::array<int, 3>, AxisPoints> points_;
};

Index values_in(std::span<const FieldPart> fields);
/// Lets the fields follow each other from there.
void place_fields(std::vector<FieldPart>& fields, double* start);

}  // namespace roofbeam::combi
