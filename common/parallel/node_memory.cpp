#include "common/parallel/node_memory.hpp"

#include <algorithm>

#include "common/parallel/node_window.hpp"

namespace roofbeam {
namespace {

void clear_doubles(void* memory, Range doubles) {
  host_memory().fill_with_zeros(
      {static_cast<double*>(memory) + doubles.begin, static_cast<std::size_t>(doubles.size())});
}

}  // namespace

NodeMemory::NodeMemory() = default;
NodeMemory::NodeMemory(NodeMemory&& other) noexcept = default;
NodeMemory& NodeMemory::operator=(NodeMemory&& other) noexcept = default;
NodeMemory::~NodeMemory() = default;

NodeMemory::NodeMemory(const Communicator& ranks, Index bytes, const MemorySpace& space)
    : me_(ranks.rank()), sharers_{me_} {
  const Index doubles = ceil_div(bytes, double_bytes);
  if (ranks.exchange() == ExchangeKind::shared && &space == &host_memory()) {
    const Communicator node = ranks.split_by_sharing();
    if (node.size() > 1) window_ = NodeWindow::allocate(node.handle(), doubles * double_bytes);
    if (window_) {
      sharers_ = ranks.sharers();
      clear_doubles(window_->part_of(node.rank()), {0, doubles});
    }
  }
  // Also so that no rank writes into a part before its owner has cleared it.
  ranks.agree([&] {
    if (!window_) private_ = Array(doubles, space);
  });
}

void* NodeMemory::part_of(Index rank) const {
  const auto found = std::ranges::lower_bound(sharers_, rank);
  if (found == sharers_.end() || *found != rank) return nullptr;
  return window_ ? static_cast<void*>(window_->part_of(found - sharers_.begin())) : private_.data();
}

NodeTable::NodeTable(const Communicator& ranks, Index bytes, const FillPart& fill) {
  const Index doubles = ceil_div(bytes, double_bytes);
  int part = 0;
  int parts = 1;
  if (ranks.exchange() == ExchangeKind::shared) {
    const Communicator node = ranks.split_by_sharing();
    std::shared_ptr<NodeWindow> window;
    // The parts lie one after the other, and each counts as its rank's memory.
    if (node.size() > 1) window = NodeWindow::allocate(node.handle(), ceil_div(bytes, Index{node.size()}));
    if (window) {
      part = node.rank();
      parts = node.size();
      data_ = window->part_of(0);
      owner_ = std::move(window);
      clear_doubles(data_, share(doubles, parts, part));  // Which spreads its pages over the node's memories.
      node.barrier();
    }
  }
  ranks.agree([&] {
    if (!owner_) {
      auto values = std::make_shared<Array>(doubles);
      data_ = values->data();
      owner_ = std::move(values);
    }
    fill({static_cast<std::byte*>(data_), static_cast<std::size_t>(bytes)}, part, parts);
  });
}

std::shared_ptr<const void> make_node_table(const Communicator& ranks, Index bytes, const FillPart& fill) {
  const auto table = std::make_shared<NodeTable>(ranks, bytes, fill);
  return {table, table->data<std::byte>()};
}

}  // namespace roofbeam
