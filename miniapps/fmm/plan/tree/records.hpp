#pragma once

// Points as they are sorted and as they travel between ranks, in a back end's memory.

#include <functional>
#include <span>

#include "common/parallel/box.hpp"
#include "common/system/array.hpp"
#include "miniapps/fmm/problem/points.hpp"

namespace roofbeam::fmm {

struct Record {
  Position at;
  Index origin;  ///< Its place before sorting.
};

/// One rank's records of one set, with room to sort them.
struct Records {
  explicit Records(const MemorySpace& memory) : sorted(memory), spare(memory) {}

  Buffer<Record> sorted;
  Buffer<Record> spare;
  Index count = 0;
};

/// Which of a rank's sorted records go to each of several teams.
struct Allotment {
  std::vector<Range> pieces;  ///< Of the records, team after team.
  std::vector<Range> runs;    ///< For each team, once the pieces are lined up.
};

/// Once the tree is built, the sort's buffers serve for the sums and the results.
inline double* as_doubles(Buffer<Record>& buffer, Index count) {
  return reinterpret_cast<double*>(buffer.hold(ceil_div(count * double_bytes, sizeof(Record))));
}

/// How a team agrees on its tree. Without them, a rank goes by its own points.
struct Reductions {
  std::function<void(std::span<Index>)> sum = [](std::span<Index>) {};
  std::function<void(std::span<double>)> max = [](std::span<double>) {};
};

}  // namespace roofbeam::fmm
