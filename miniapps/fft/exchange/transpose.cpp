#include "miniapps/fft/exchange/transpose.hpp"

namespace roofbeam::fft {

Transpose::Transpose(const Plan& plan, Communicator group, const Pencils& pencils,
                     TransposeLayout PencilStorage::* which, Profiler& profiler)
    : group_(std::make_unique<Communicator>(std::move(group))),
      profiler_(profiler),
      kind_(plan.transpose()),
      chunks_(plan.chunks()),
      in_peers_(pencils.parts_in_peers(plan, which)),
      outer_{.slots = (pencils.storage().*which).outer},
      inner_{.slots = (pencils.storage().*which).inner} {
  if (!(pencils.storage().*which).lends_pencil) return;
  release_.emplace(*group_);
  for (int peer = 0; peer < group_->size(); ++peer) {
    if (!is_in_peer(peer)) continue;
    release_->hand_over(0, peer);
    release_->take_over(peer);
  }
}

void Transpose::bind(const ByHome<double*>& arrays, const MemorySpace& space) {
  outer_.parts = parts_at(outer_.slots, arrays);
  for (int peer = 0; peer < std::ssize(in_peers_); ++peer) {
    if (is_in_peer(peer)) outer_.parts[peer].data = in_peers_[peer];
  }
  inner_.parts = parts_at(inner_.slots, arrays);
  if (is_pipelined()) {
    list_messages(outer_, inner_, space);
    list_messages(inner_, outer_, space);
  } else {
    list_places(outer_, arrays);
    list_places(inner_, arrays);
  }
}

std::span<double> Transpose::chunk_of(const Side& side, int peer, Index chunk) const {
  const PartSlot& slot = side.slots[peer];
  const Range some = share(slot.planes, chunks_, chunk);
  return {side.parts[peer].data + some.begin * slot.pitch,
          static_cast<std::size_t>(some.size() * slot.pitch)};
}

void Transpose::list_messages(Side& from, const Side& to, const MemorySpace& space) const {
  const int members = group_->size();
  while (std::ssize(from.departures) < chunks_) from.departures.emplace_back(*group_, space);
  for (Index chunk = 0; chunk < chunks_; ++chunk) {
    Exchange& exchange = from.departures[chunk];
    exchange.clear();
    // Each rank starts with its neighbour, so that not all turn to the same peer at once.
    for (int step = 1; step < members; ++step) {
      const int ahead = (group_->rank() + step) % members;
      const int behind = (group_->rank() + members - step) % members;
      const std::span<double> arriving = chunk_of(to, behind, chunk);
      const std::span<double> leaving = chunk_of(from, ahead, chunk);
      if (!is_in_peer(behind)) {
        exchange.receive(arriving, behind);
      } else if (!arriving.empty()) {
        exchange.take_over(behind);
      }
      if (!is_in_peer(ahead)) {
        exchange.send(leaving, ahead);
      } else if (!leaving.empty()) {
        exchange.hand_over(std::ssize(leaving) * double_bytes, ahead);
      }
    }
  }
}

void Transpose::list_places(Side& side, const ByHome<double*>& arrays) const {
  side.places.counts.resize(group_->size());
  side.places.offsets.resize(group_->size());
  for (int peer = 0; peer < group_->size(); ++peer) {
    if (peer == group_->rank()) continue;
    const PartSlot& slot = side.slots[peer];
    side.array = arrays[slot.home];
    side.places.counts[peer] = to_int(slot.size());
    side.places.offsets[peer] = to_int(slot.offset);
  }
}

void Transpose::wait_for_sharers(std::string_view region) {
  if (!release_) return;
  const Region whole(profiler_, region);
  release_->run(profiler_);
}

void Transpose::all_to_all(std::string_view region, const Side& from, const Side& to) {
  if (group_->size() == 1) return;
  const Region whole(profiler_, region);
  const Region wait(profiler_, "wait", Activity::wait);
  group_->all_to_all(from.array, from.places, to.array, to.places);
}

void Transpose::forward(std::string_view region, const Pass& pass) {
  if (!is_pipelined()) {
    pass(planes());
    all_to_all(region, outer_, inner_);
    return;
  }
  wait_for_sharers(region);
  std::vector<Exchange>& exchanges = outer_.departures;
  for (Index chunk = 0; chunk < chunks_; ++chunk) {
    pass(share(planes(), chunks_, chunk));
    const Region whole(profiler_, region);
    {
      const Region post(profiler_, "post", Activity::post);
      exchanges[chunk].start();
    }
    const Region wait(profiler_, "wait", Activity::wait);
    exchanges[chunk].progress();
    if (chunk + 1 < chunks_) continue;
    for (Exchange& exchange : exchanges) exchange.finish();
  }
}

void Transpose::backward(std::string_view region, const Pass& pass) {
  if (!is_pipelined()) {
    all_to_all(region, inner_, outer_);
    pass(planes());
    return;
  }
  std::vector<Exchange>& exchanges = inner_.departures;
  for (Index chunk = 0; chunk < chunks_; ++chunk) {
    {
      const Region whole(profiler_, region);
      if (chunk == 0) {
        const Region post(profiler_, "post", Activity::post);
        for (Exchange& exchange : exchanges) exchange.start();
      }
      const Region wait(profiler_, "wait", Activity::wait);
      exchanges[chunk].finish_receives();
      // Before the last pass: where MPI moves data only when called, peers would wait all through it.
      if (chunk + 1 == chunks_) std::ranges::for_each(exchanges, [](Exchange& each) { each.finish(); });
    }
    pass(share(planes(), chunks_, chunk));
  }
  wait_for_sharers(region);
}

}  // namespace roofbeam::fft
