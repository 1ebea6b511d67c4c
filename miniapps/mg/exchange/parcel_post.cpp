#include "miniapps/mg/exchange/parcel_post.hpp"

#include <algorithm>

#include "miniapps/mg/plan/routes.hpp"

namespace roofbeam::mg {
namespace {

bool is_large(const PostedParcel& parcel) { return parcel.bytes >= least_bytes_in_place; }
Index room_for(Index bytes) { return round_up(bytes, cache_line_doubles * double_bytes); }

}  // namespace

void ParcelPost::expect(const PostRound& round) {
  Index all = 0;
  for (const auto& [parcels, slots] :
       {std::pair(&round.sends, &outgoing_), std::pair(&round.receives, &incoming_)}) {
    for (const PostedParcel& parcel : *parcels) {
      all += room_for(parcel.bytes);
      if (!is_large(parcel)) continue;
      Index& most = (*slots)[parcel.peer].bytes;
      most = std::max(most, room_for(parcel.bytes));
    }
  }
  buffer_.hold(all);  // What is never used of it takes no memory.
}

void ParcelPost::open() {
  const auto keep_only = [&](std::span<const int> peers) {
    for (SlotsByPeer* slots : {&outgoing_, &incoming_})
      std::erase_if(*slots, [&](const auto& each) { return !std::ranges::binary_search(peers, each.first); });
  };
  keep_only(&buffer_.space() == &host_memory() ? world_.sharers() : std::vector<int>());
  if (world_.exchange() != ExchangeKind::shared ||
      world_.first_rank_where(!outgoing_.empty()) == world_.size())
    return;
  Index bytes = room_for(std::ssize(world_.sharers()) * Index{sizeof(Index)});
  for (const auto& [peer, slots] : outgoing_) bytes += 2 * slots.bytes;
  shared_ = NodeMemory(world_, bytes);
  keep_only(shared_.sharers());
  find_slots();
}

/// A rank's memory begins with where its slots for each sharer lie.
void ParcelPost::find_slots() {
  const std::span<const int> sharers = shared_.sharers();
  const auto entry = [&](Index sender, Index receiver) -> Index& {
    return shared_.of<Index>(sender)[std::ranges::lower_bound(sharers, receiver) - sharers.begin()];
  };
  Exchange entries(world_);
  Index offset = room_for(std::ssize(sharers) * Index{sizeof(Index)});
  for (auto& [peer, slots] : outgoing_) {
    slots.first = shared_.mine<std::byte>() + offset;
    entry(world_.rank(), peer) = std::exchange(offset, offset + 2 * slots.bytes);
    entries.hand_over(0, peer);
  }
  for (const auto& [peer, slots] : incoming_) entries.take_over(peer);
  entries.run();
  for (auto& [peer, slots] : incoming_)
    slots.first = shared_.of<std::byte>(peer) + entry(peer, world_.rank());
}

Exchange& ParcelPost::begin(PostRound& round) {
  messages_.clear();
  std::byte* unused = buffer_.data();
  const auto place_in_slot = [&](PostedParcel& parcel, SlotsByPeer& slots) {
    const auto found = is_large(parcel) ? slots.find(parcel.peer) : slots.end();
    parcel.values =
        found != slots.end() ? found->second.take() : std::exchange(unused, unused + room_for(parcel.bytes));
    return found != slots.end();
  };
  for (PostedParcel& parcel : round.sends) {
    if (place_in_slot(parcel, outgoing_)) {
      messages_.hand_over(parcel.bytes, parcel.peer);
    } else {
      messages_.send(std::span(parcel.values, parcel.bytes), parcel.peer);
    }
  }
  for (PostedParcel& parcel : round.receives) {
    if (place_in_slot(parcel, incoming_)) {
      messages_.take_over(parcel.peer);
    } else {
      messages_.receive(std::span(parcel.values, parcel.bytes), parcel.peer);
    }
  }
  list_receipts(round);
  return messages_;
}

/// Whatever a peer sends in this round shows that it has emptied the other slot. If it has nothing to send,
/// it sends a word.
void ParcelPost::list_receipts(const PostRound& round) {
  const auto is_unanswered = [](const PostedParcel& parcel, const SlotsByPeer& slots,
                                const std::vector<PostedParcel>& answers) {
    return is_large(parcel) && slots.contains(parcel.peer) &&
           std::ranges::none_of(answers, [&](const PostedParcel& other) {
             return other.peer == parcel.peer && other.bytes > 0;
           });
  };
  for (const PostedParcel& parcel : round.sends) {
    if (is_unanswered(parcel, outgoing_, round.receives)) messages_.take_over(parcel.peer);
  }
  for (const PostedParcel& parcel : round.receives) {
    if (is_unanswered(parcel, incoming_, round.sends)) messages_.hand_over(0, parcel.peer);
  }
}

}  // namespace roofbeam::mg
