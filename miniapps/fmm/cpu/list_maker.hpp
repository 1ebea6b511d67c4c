#pragma once

#include "common/measure/profiler.hpp"
#include "miniapps/fmm/plan/tree/essential_tree.hpp"

namespace roofbeam::fmm::cpu {

class ListMaker {
 public:
  /// From the tree's neighbours. `mutual` if the sources are the targets.
  void make(const Region& region, EssentialTree& tree, bool mutual, Index direct_limit);

 private:
  struct OfThread {
    Lists lists;
    std::array<char, 64> gap{};  ///< Keeps the threads' lists off each other's cache lines.
  };

  std::vector<OfThread> by_thread_;
};

}  // namespace roofbeam::fmm::cpu
