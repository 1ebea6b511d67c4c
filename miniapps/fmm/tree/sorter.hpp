#pragma once

// Grows a tree while sorting its points into Morton order. It is a radix sort from the top, a few levels in
// each pass. There are no keys: points are compared with the boxes' exact faces, so depth has no limit.

#include <functional>
#include <span>

#include "common/measure/profiler.hpp"
#include "common/system/array.hpp"
#include "miniapps/fmm/tree/tree.hpp"

namespace roofbeam::fmm {

struct Record {
  Position at;
  Index origin;  ///< Its place before sorting.
};

/// One rank's records of one set, with room to sort them.
struct Records {
  Buffer<Record> sorted;
  Buffer<Record> spare;
  Index count = 0;
};

/// How ranks agree on the global tree. Without them, a rank goes by its own points.
struct Reductions {
  std::function<void(std::span<Index>)> sum = [](std::span<Index>) {};
  std::function<void(std::span<double>)> max = [](std::span<double>) {};
};

class Sorter {
 public:
  /// Sorts the records through the nodes that exist, and splits leaves until none holds more than `limit` of
  /// a set. It sets each node's `first`. There is one set, or sources and targets.
  void grow(Tree& tree, std::span<Records> sets, Index limit, const Reductions& reductions,
            const Region& region);

 private:
  Buffer<std::uint16_t> digits_;
};

}  // namespace roofbeam::fmm
