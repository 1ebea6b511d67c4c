#include "common/parallel/sparse_exchange.hpp"

#include <array>

namespace roofbeam {
namespace {

/// The first bytes travel with their number, so that a short note takes one message.
struct Envelope {
  Index size = 0;
  std::array<std::byte, 2040> start;

  Index enclosed() const { return std::min(size, std::ssize(start)); }
};

}  // namespace

void pass_on(const Communicator& world, std::span<const std::byte> bytes, Index to, Index from,
             const std::function<std::byte*(Index)>& room) {
  Envelope sent{std::ssize(bytes), {}};
  std::ranges::copy(bytes.first(sent.enclosed()), sent.start.begin());
  Envelope received{};
  Exchange first(world);
  first.send(std::as_bytes(std::span(&sent, 1)).first(sizeof(Index) + sent.enclosed()), to);
  first.receive(std::span(&received, 1), from);
  first.run();

  const std::span all(room(received.size), received.size);
  std::copy_n(received.start.begin(), received.enclosed(), all.begin());
  Exchange rest(world);
  rest.send(bytes.subspan(sent.enclosed()), to);
  rest.receive(all.subspan(received.enclosed()), from);
  rest.run();
}

std::map<int, Index> find_senders(const Communicator& world, const std::map<int, Index>& amounts,
                                  Range among) {
  std::vector<Addressed<std::array<Index, 2>>> notes;
  for (const auto& [peer, amount] : amounts) {
    if (amount > 0) notes.push_back({peer, {world.rank(), amount}});
  }
  std::map<int, Index> senders;
  for (const auto& [peer, amount] : deliver(world, std::move(notes), among)) senders[to_int(peer)] = amount;
  return senders;
}

}  // namespace roofbeam
