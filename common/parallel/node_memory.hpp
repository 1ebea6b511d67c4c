#pragma once

#include <memory>
#include <span>
#include <vector>

#include "common/parallel/communicator.hpp"
#include "common/system/array.hpp"
#include "common/system/table_maker.hpp"

namespace roofbeam {

class NodeWindow;

/// Zeroed memory of each rank's own, which the other ranks of its node reach in place. `Exchange::hand_over`
/// tells them when. It is private where the communicator passes messages, the space is not the host's, or the
/// node has no room, so every user also needs a way by messages.
class NodeMemory {
 public:
  NodeMemory();
  /// Collective, and slow beside a plain allocation. Throws InputError on all ranks if there is no memory.
  NodeMemory(const Communicator& ranks, Index bytes, const MemorySpace& space = host_memory());
  NodeMemory(NodeMemory&& other) noexcept;
  NodeMemory& operator=(NodeMemory&& other) noexcept;
  /// Waits for no other rank, and leaves this rank's part to those that still use it.
  ~NodeMemory();

  /// The ranks whose parts this one reaches, itself among them, in rising order. They all have the same list.
  std::span<const int> sharers() const { return sharers_; }
  /// Null unless the rank is one of them.
  template <class Value = double>
  Value* of(Index rank) const {
    return static_cast<Value*>(part_of(rank));
  }
  template <class Value = double>
  Value* mine() const {
    return of<Value>(me_);
  }

 private:
  void* part_of(Index rank) const;

  int me_ = 0;
  std::vector<int> sharers_;
  std::unique_ptr<NodeWindow> window_;
  Array private_;
};

/// Values that all ranks need alike and only read. They exist once on a node where its ranks share memory.
class NodeTable {
 public:
  NodeTable() = default;
  /// The ranks that share it each fill one part. Collective. Errors are thrown as by `Communicator::agree`.
  NodeTable(const Communicator& ranks, Index bytes, const FillPart& fill);

  template <class Value>
  const Value* data() const {
    return static_cast<const Value*>(data_);
  }

 private:
  std::shared_ptr<void> owner_;
  void* data_ = nullptr;
};

/// A `NodeTable`, as a `TableMaker` returns it.
std::shared_ptr<const void> make_node_table(const Communicator& ranks, Index bytes, const FillPart& fill);

}  // namespace roofbeam
