#include "miniapps/combi/plan/field_part.hpp"

namespace roofbeam::combi {

std::vector<int> memory_order(const Scheme& scheme) {
  std::vector<int> order;
  for (const bool refined : {false, true}) {
    for (int axis = 0; axis < scheme.dimensions(); ++axis) {
      if ((scheme.axes()[axis].finest > scheme.axes()[axis].coarsest) == refined) order.push_back(axis);
    }
  }
  return order;
}

StridedBox FieldPart::box(const std::vector<Range>& positions) const {
  StridedBox part{values};
  Index offset = 0;
  for (const int axis : *order) {
    offset += positions[axis].begin * strides[axis];
    part.extents[part.dimensions] = positions[axis].size();
    part.strides[part.dimensions++] = strides[axis];
  }
  if (part.size() > 0) part.first += offset;
  return part;
}

StridedBox FieldPart::within(const Portion& portion) const {
  std::vector<Range> positions(points.size());
  for (std::size_t axis = 0; axis < points.size(); ++axis)
    positions[axis] = points[axis]->positions(portion[axis]);
  return box(positions);
}

StridedBox FieldPart::slice(int axis, Index position) const {
  std::vector<Range> positions(points.size());
  for (std::size_t each = 0; each < points.size(); ++each) positions[each] = {0, points[each]->size()};
  positions[axis] = {position, position + 1};
  return box(positions);
}

FieldShapes::FieldShapes(const Scheme& scheme, Portion portion, bool with_ghosts)
    : scheme_(scheme),
      portion_(std::move(portion)),
      with_ghosts_(with_ghosts),
      order_(memory_order(scheme)) {}

FieldPart FieldShapes::from(const Level& lowest, int member) {
  const Level& highest = scheme_.levels()[member];
  FieldPart field{std::vector<const AxisPoints*>(order_.size()), std::vector<Index>(order_.size()), &order_};
  field.member = member;
  for (const int axis : order_) {
    const Range levels{lowest[axis], highest[axis] + 1};
    field.points[axis] = &points_
                              .try_emplace({axis, lowest[axis], highest[axis]}, scheme_.axes()[axis],
                                           portion_[axis], levels, with_ghosts_)
                              .first->second;
    field.strides[axis] = field.size;
    field.size *= field.points[axis]->size();
  }
  return field;
}

Index values_in(std::span<const FieldPart> fields) {
  Index total = 0;
  for (const FieldPart& field : fields) total += field.size;
  return total;
}

void place_fields(std::vector<FieldPart>& fields, double* start) {
  for (FieldPart& field : fields) field.values = std::exchange(start, start + field.size);
}

}  // namespace roofbeam::combi
