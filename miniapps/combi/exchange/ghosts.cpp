#include "miniapps/combi/exchange/ghosts.hpp"

namespace roofbeam::combi {

GhostExchange::GhostExchange(const Seat& seat, std::span<const FieldPart> fields) {
  for (int axis = 0; axis < seat.scheme.dimensions(); ++axis) {
    const AxisLevels& along = seat.scheme.axes()[axis];
    const Index parts = seat.parts[axis];
    BoxExchange exchange;
    for (Index part = 0; parts > 1 && part < parts; ++part) {
      for (const FieldPart& field : fields) {
        const AxisPoints& points = *field.points[axis];
        for (const Index ghost : ghosts_of(along, along.part(parts, part), points.levels())) {
          const Index owner = along.owner(parts, ghost);
          if (owner == seat.at[axis])
            exchange.add_outgoing(seat.rank_along(axis, part),
                                  field.slice(axis, points.position(along.wrapped(ghost))));
          if (part == seat.at[axis])
            exchange.add_incoming(seat.rank_along(axis, owner), field.slice(axis, points.position(ghost)));
        }
      }
    }
    if (!exchange.empty()) axes_.push_back(std::move(exchange));
  }
}

Index GhostExchange::room() const {
  Index most = 0;
  for (const BoxExchange& exchange : axes_) most = std::max(most, exchange.values());
  return most;
}

void GhostExchange::run(Channel& channel) const {
  if (axes_.empty()) return;
  const Region region(channel.profiler, "ghosts");
  for (const BoxExchange& exchange : axes_) exchange.run(channel);
}

}  // namespace roofbeam::combi
