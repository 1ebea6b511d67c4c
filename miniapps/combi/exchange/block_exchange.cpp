#include "miniapps/combi/exchange/block_exchange.hpp"

namespace roofbeam::combi {

void copy_blocks(const std::vector<std::array<Block, 2>>& pairs, Profiler& profiler) {
  constexpr Index worth_sharing = 20'000;
  Index values = 0;
  for (const auto& pair : pairs) values += pair[0].size();
  if (values == 0) return;
  const Region region(profiler, "pack", Activity::pack);
  region.parallel(values > worth_sharing ? region.threads() : 1, [&](Worker& /*worker*/) {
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

void BlockExchange::move(Channel& channel, int from) const {
  const int me = channel.ranks.rank();
  std::array<std::vector<std::array<Block, 2>>, 2> copies;  // Before and after the messages.
  std::array<std::vector<std::pair<int, std::span<double>>>, 2> messages;
  for (int stage = 0; stage < 2; ++stage) {
    const int side = stage == 0 ? from : 1 - from;
    Index total = 0;
    for (const auto& [peer, parcel] : sides_[side]) total += peer == me ? 0 : parcel.size;
    double* next = channel.room[side].hold(total);
    for (const auto& [peer, parcel] : sides_[side]) {
      if (peer == me) continue;
      messages[stage].emplace_back(peer, std::span(next, parcel.size));
      for (const Block& block : parcel.blocks) {
        const Block packed = block.packed_at(std::exchange(next, next + block.size()));
        copies[stage].push_back(stage == 0 ? std::array{block, packed} : std::array{packed, block});
      }
    }
  }
  if (const auto kept = sides_[from].find(me); kept != sides_[from].end()) {
    for (std::size_t i = 0; i < kept->second.blocks.size(); ++i)
      copies[1].push_back({kept->second.blocks[i], sides_[1 - from].at(me).blocks[i]});
  }
  copy_blocks(copies[0], channel.profiler);
  if (!messages[0].empty() || !messages[1].empty()) {
    const Region region(channel.profiler, "wait", Activity::wait);
    for (const auto& [peer, values] : messages[1]) channel.ranks.receive(values, peer, channel.requests);
    for (const auto& [peer, values] : messages[0]) channel.ranks.send(values, peer, channel.requests);
    channel.requests.wait();
  }
  copy_blocks(copies[1], channel.profiler);
}

}  // namespace roofbeam::combi
