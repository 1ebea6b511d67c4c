#pragma once

#include "common/measure/profiler.hpp"
#include "miniapps/fmm/plan/tree/essential_tree.hpp"

namespace roofbeam::fmm::cpu {

class ListMaker {
 public:
  /// From the tree's neighbours. `mutual` if the sources are the targets.
  void make(const Region& region, EssentialTree& tree, bool mutual, Index direct_limit);

 private:
  /// One task's lists, and where they go among all: the first target and source of each kind.
  struct Part {
    Lists lists;
    std::array<std::array<Index, 2>, 3> places{};
    Index first_leaf = 0;
  };

  void join(const Region& region, int team, Lists& all);

  std::vector<Part> parts_;
};

}  // namespace roofbeam::fmm::cpu
