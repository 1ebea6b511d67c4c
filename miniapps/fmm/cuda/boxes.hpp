#pragma once

// The GPU's copy of the nodes, and their neighbours and lists. Those are made there, and the host gets copies
// to plan its exchanges by.

#include "common/gpu/table.hpp"
#include "miniapps/fmm/cuda/views.hpp"
#include "miniapps/fmm/plan/plan.hpp"
#include "miniapps/fmm/plan/tree/essential_tree.hpp"

namespace roofbeam::fmm::cuda {

class Boxes {
 public:
  const TreeView& view() const { return view_; }

  void take_nodes(const Tree& tree);
  void find_neighbours(const Tree& tree, const NodesByLevel& levels, Neighbours& neighbours);
  /// For the tree whose neighbours were last found. Returns how many boxes this rank owns.
  Index make_lists(const Plan& plan, EssentialTree& tree);

 private:
  struct ListTables {
    gpu::Table<int> targets;
    gpu::Table<Index> starts;
    gpu::Room<Source> sources;
  };

  TreeView view_{};
  gpu::Table<Node> nodes_;
  gpu::Table<int> places_;
  gpu::Table<int> numbers_;
  gpu::Room<Around> around_;
  gpu::Room<std::array<int, 3>> cursors_;
  std::array<ListTables, 3> lists_;
};

}  // namespace roofbeam::fmm::cuda
