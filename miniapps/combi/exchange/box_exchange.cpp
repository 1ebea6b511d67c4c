#include "miniapps/combi/exchange/box_exchange.hpp"

namespace roofbeam::combi {

void copy_boxes(std::span<const BoxCopy> copies, Operations& operations, Profiler& profiler) {
  if (!copies.empty()) operations.copy(Region(profiler, "pack", Activity::pack), copies);
}

void BoxExchange::add(Side& side, Index peer, const StridedBox& box) {
  if (box.size() == 0) return;
  PeerBoxes& listed = side[to_int(peer)];
  listed.boxes.push_back(box);
  listed.size += box.size();
}

Index BoxExchange::values() const {
  Index total = 0;
  for (const Side& side : sides_) {
    for (const auto& [peer, listed] : side) total += listed.size;
  }
  return total;
}

std::vector<BoxCopy> BoxExchange::list_messages(int side, bool sends, Channel& channel) const {
  const int me = channel.ranks.rank();
  std::array<Index, 2> totals{};
  for (int each = 0; each < 2; ++each) {
    for (const auto& [peer, listed] : sides_[each]) totals[each] += peer == me ? 0 : listed.size;
  }
  const bool fits = totals[0] + totals[1] <= std::ssize(channel.idle);
  double* next = fits ? channel.idle.data() + side * totals[0] : channel.room[side].hold(totals[side]);
  std::vector<BoxCopy> copies;
  for (const auto& [peer, listed] : sides_[side]) {
    if (peer == me) continue;
    const std::span message(next, listed.size);
    sends ? channel.messages.send(message, peer) : channel.messages.receive(message, peer);
    for (const StridedBox& box : listed.boxes) {
      const StridedBox packed = box.packed_at(std::exchange(next, next + box.size()));
      copies.push_back(sends ? BoxCopy{box, packed} : BoxCopy{packed, box});
    }
  }
  return copies;
}

void BoxExchange::move(Channel& channel, int from) const {
  const int me = channel.ranks.rank();
  channel.messages.clear();
  const std::vector<BoxCopy> departures = list_messages(from, true, channel);
  std::vector<BoxCopy> arrivals = list_messages(1 - from, false, channel);
  if (const auto kept = sides_[from].find(me); kept != sides_[from].end()) {
    for (std::size_t i = 0; i < kept->second.boxes.size(); ++i)
      arrivals.push_back({kept->second.boxes[i], sides_[1 - from].at(me).boxes[i]});
  }
  copy_boxes(departures, channel.operations, channel.profiler);
  channel.messages.run(channel.profiler);
  copy_boxes(arrivals, channel.operations, channel.profiler);
}

}  // namespace roofbeam::combi
