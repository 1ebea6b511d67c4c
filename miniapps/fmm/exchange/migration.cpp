#include "miniapps/fmm/exchange/migration.hpp"

#include "common/parallel/sparse_exchange.hpp"
#include "miniapps/fmm/exchange/team_reduction.hpp"

namespace roofbeam::fmm {

Migration::Migration(const Communicator& world, Profiler& profiler, Operations& operations)
    : world_(world),
      profiler_(profiler),
      operations_(operations),
      exchange_(world, operations.memory()),
      charges_(operations.memory()) {}

void Migration::transfer(const std::vector<Part>& outgoing, const void* from,
                         const std::vector<Part>& incoming, void* to, Index point_bytes) {
  const Region region(profiler_, "migrate", Activity::wait);
  const auto bytes_of = [point_bytes](auto* first, const Part& part) {
    return std::span(first + part.points.begin * point_bytes, part.points.size() * point_bytes);
  };
  exchange_.clear();
  for (const Part& part : incoming) exchange_.receive(bytes_of(static_cast<std::byte*>(to), part), part.peer);
  for (const Part& part : outgoing)
    exchange_.send(bytes_of(static_cast<const std::byte*>(from), part), part.peer);
  exchange_.run();
}

/// Points stay on a rank that is in their part. The others are spread evenly over the part's ranks, in the
/// order of their senders. So no rank is swamped on the way, however the caller has laid them out.
std::vector<Migration::Part> Migration::spread(const Stage& stage, std::span<const Range> runs) const {
  std::vector<Index> entering(runs.size());
  std::ranges::transform(runs, entering.begin(), &Range::size);
  entering[stage.own_part] = 0;
  const std::vector<Index> before = stage.is_last ? std::vector<Index>(runs.size())
                                                  : TeamReduction(world_, stage.team).sum_and_scan(entering);
  std::vector<Part> parts{{world_.rank(), runs[stage.own_part]}};
  for (Index part = 0; part < std::ssize(runs); ++part) {
    const Index for_each = ceil_div(entering[part], stage.parts[part].size());
    for (Range left = runs[part]; part != stage.own_part && !left.empty();) {
      const Index place = before[part] + left.begin - runs[part].begin;
      const Index end = std::min(left.end, left.begin + for_each - place % for_each);
      parts.push_back({to_int(stage.parts[part].begin + place / for_each), {left.begin, end}});
      left.begin = end;
    }
  }
  return parts;
}

void Migration::move(const Stage& stage, const Allotment& allotment, Records& records) {
  if (travelled_ == legs_.size()) legs_.push_back({.origins = Buffer<Index>(operations_.memory())});
  Leg& leg = legs_[travelled_++];
  leg.given = records.count;
  leg.arrived = 0;
  leg.received.clear();
  {
    const Region region(profiler_, "migrate", Activity::wait);
    leg.sent = spread(stage, allotment.runs);
    std::map<int, Index> counts;
    for (const Part& part : leg.sent) counts[part.peer] = part.points.size();
    for (const auto& [peer, count] : find_senders(world_, counts, stage.team)) {
      leg.received.push_back({peer, {leg.arrived, leg.arrived + count}});
      leg.arrived += count;
    }
  }
  operations_.line_up(reordering(), records.sorted.data(), allotment.pieces, records.spare.hold(leg.given),
                      leg.origins.hold(leg.given));
  transfer(leg.sent, records.spare.data(), leg.received, records.sorted.hold(leg.arrived), sizeof(Record));
  operations_.renumber(reordering(), records.sorted.part({0, leg.arrived}));
  records.count = leg.arrived;
}

Index Migration::most_points() const {
  Index most = 0;
  for (const Leg& leg : legs_) most = std::max({most, leg.given, leg.arrived});
  return most;
}

Strided Migration::forward(Strided charges) {
  double* leaving = charges_.hold(2 * most_points());
  double* arriving = leaving + most_points();
  for (const Leg& leg : legs_) {
    operations_.gather(reordering(), charges, leg.origins.data(), leaving);
    transfer(leg.sent, leaving, leg.received, arriving, double_bytes);
    charges = {arriving, leg.arrived};
  }
  return charges;
}

void Migration::back(double* arrived, double* room, const Results& results) {
  for (Index number = std::ssize(legs_) - 1; number >= 0; --number) {
    const Leg& leg = legs_[number];
    transfer(leg.received, arrived, leg.sent, room, 4 * double_bytes);
    operations_.scatter(reordering(), room, leg.origins.data(),
                        number == 0 ? results : Results::in_rows({arrived, arrived + 4 * leg.given}));
  }
}

}  // namespace roofbeam::fmm
