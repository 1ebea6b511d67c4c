#pragma once

#include <mpi.h>

#include <cstddef>
#include <memory>
#include <vector>

#include "common/base/index.hpp"

namespace roofbeam {

/// An MPI-3 window, in which each of a node's ranks has a part that all of them can reach.
class NodeWindow {
 public:
  /// The parts are aligned to a page and untouched. Null on all ranks if the node has too little shared
  /// memory. Collective.
  static std::unique_ptr<NodeWindow> allocate(MPI_Comm node, Index bytes);

  NodeWindow(const NodeWindow&) = delete;
  NodeWindow& operator=(const NodeWindow&) = delete;
  /// Waits for no other rank. The last to leave gives the memory back, and the next `allocate` on the same
  /// ranks frees the window itself, or else MPI_Finalize.
  ~NodeWindow();

  std::byte* part_of(Index node_rank) const { return parts_[node_rank]; }

 private:
  NodeWindow() = default;

  Index name_ = 0;
  std::byte* first_ = nullptr;  ///< The page with the count of its users, before the parts.
  Index bytes_ = 0;
  std::vector<std::byte*> parts_;
};

}  // namespace roofbeam
