#include "miniapps/combi/exchange/block_exchange.hpp"

namespace roofbeam::combi {

void copy_blocks(const std::vector<std::array<Block, 2>>& pairs, Profiler& profiler) {
  Index values = 0;
  for (const auto& pair : pairs) values += pair[0].size();
  if (values == 0) return;
  const Region region(profiler, "pack", Activity::pack);
  region.parallel(values > values_worth_sharing ? region.threads() : 1, [&](Worker& /*worker*/) {
#pragma omp for schedule(dynamic) nowait
    for (const auto& pair : pairs) copy_block(pair[0], pair[1]);
  });
  profiler.count({.bytes = 2 * values * double_bytes});
}

void BlockExchange::add(Side& side, Index peer, const Block& block) {
  if (block.size() == 0) return;
  Parcel& parcel = side[to_int(peer)];
  parcel.blocks.push_back(block);
  parcel.size += block.size();
}

BlockExchange::Messages BlockExchange::lay_out(int side, Channel& channel) const {
  const int me = channel.ranks.rank();
  std::array<Index, 2> totals{};
  for (int each = 0; each < 2; ++each) {
    for (const auto& [peer, parcel] : sides_[each]) totals[each] += peer == me ? 0 : parcel.size;
  }
  const bool fits = totals[0] + totals[1] <= std::ssize(channel.idle);
  double* next = fits ? channel.idle.data() + side * totals[0] : channel.room[side].hold(totals[side]);
  Messages messages;
  for (const auto& [peer, parcel] : sides_[side]) {
    if (peer == me) continue;
    messages.values.emplace_back(peer, std::span(next, parcel.size));
    for (const Block& block : parcel.blocks)
      messages.packs.push_back({block, block.packed_at(std::exchange(next, next + block.size()))});
  }
  return messages;
}

void BlockExchange::move(Channel& channel, int from) const {
  const int me = channel.ranks.rank();
  const Messages outgoing = lay_out(from, channel);
  const Messages incoming = lay_out(1 - from, channel);
  std::vector<std::array<Block, 2>> arrivals;
  arrivals.reserve(incoming.packs.size());
  for (const auto& [block, packed] : incoming.packs) arrivals.push_back({packed, block});
  if (const auto kept = sides_[from].find(me); kept != sides_[from].end()) {
    for (std::size_t i = 0; i < kept->second.blocks.size(); ++i)
      arrivals.push_back({kept->second.blocks[i], sides_[1 - from].at(me).blocks[i]});
  }
  copy_blocks(outgoing.packs, channel.profiler);
  if (!outgoing.values.empty() || !incoming.values.empty()) {
    const Region region(channel.profiler, "wait", Activity::wait);
    for (const auto& [peer, values] : incoming.values) channel.ranks.receive(values, peer, channel.requests);
    for (const auto& [peer, values] : outgoing.values) channel.ranks.send(values, peer, channel.requests);
    channel.requests.wait();
  }
  copy_blocks(arrivals, channel.profiler);
}

}  // namespace roofbeam::combi
