#pragma once

// Messages whose receivers do not know who sends them. No rank holds or sends anything for every other rank:
// short notes travel through log P rounds, in each of which a rank has one partner either way. That needs no
// probing, so it also passes through shared memory and is cheap to simulate. Everything here is collective
// over the ranks `among`, and works on the host's memory.

#include <algorithm>
#include <functional>
#include <map>

#include "common/parallel/exchange.hpp"

namespace roofbeam {

/// Sends bytes to one rank and takes any number from another, into the place that `room(size)` gives.
void pass_on(const Communicator& world, std::span<const std::byte> bytes, Index to, Index from,
             const std::function<std::byte*(Index)>& room);

template <class Item>
struct Addressed {
  Index to;
  Item item;
};

/// Returns the items for this rank, in an order that is the same in every run. Other ranks forward them, so
/// this suits small items for many ranks.
template <class Item>
std::vector<Item> deliver(const Communicator& world, std::vector<Addressed<Item>> held, Range among) {
  const Index ranks = among.size();
  const Index me = world.rank();
  for (const Addressed<Item>& each : held) {
    if (each.to < among.begin || each.to >= among.end)
      throw std::invalid_argument("there is no rank " + std::to_string(each.to) + " in this exchange");
  }
  const auto rank_at = [&](Index step) { return among.begin + (me - among.begin + ranks + step) % ranks; };
  for (Index step = 1; step < ranks; step *= 2) {
    const auto onward = std::ranges::stable_partition(
        held, [&](const Addressed<Item>& each) { return ((each.to - me + ranks) % ranks & step) == 0; });
    const std::vector<Addressed<Item>> leaving(onward.begin(), onward.end());
    const std::size_t staying = held.size() - leaving.size();
    pass_on(world, std::as_bytes(std::span(leaving)), rank_at(step), rank_at(-step), [&](Index bytes) {
      held.resize(staying + bytes / sizeof(Addressed<Item>));
      return reinterpret_cast<std::byte*>(held.data() + staying);
    });
  }
  std::vector<Item> items(held.size());
  std::ranges::transform(held, items.begin(), &Addressed<Item>::item);
  return items;
}

/// From how much this rank has for each of its partners: how much each has for it. Zeros are left out.
std::map<int, Index> find_senders(const Communicator& world, const std::map<int, Index>& amounts,
                                  Range among);

template <class Item>
using ListsByRank = std::map<int, std::vector<Item>>;

/// Gives some ranks a list each, and returns those that were given to this one, unless they are empty. The
/// lists go directly.
template <class Item>
ListsByRank<Item> exchange_sparsely(const Communicator& world, const ListsByRank<Item>& outgoing) {
  std::map<int, Index> sizes;
  Exchange exchange(world);
  for (const auto& [peer, list] : outgoing) {
    sizes[peer] = std::ssize(list);
    exchange.send(std::span(list), peer);
  }
  ListsByRank<Item> incoming;
  for (const auto& [peer, size] : find_senders(world, sizes, {0, world.size()}))
    exchange.receive(std::span(incoming[peer] = std::vector<Item>(size)), peer);
  exchange.run();
  return incoming;
}

}  // namespace roofbeam
