#pragma once

// Takes one set of points from the ranks that the caller gave them on to the ranks that own their blocks,
// and later takes charges the same way and results back.

#include "common/parallel/exchange.hpp"
#include "miniapps/fmm/backend.hpp"

namespace roofbeam::fmm {

class Migration {
 public:
  Migration(const Communicator& world, Profiler& profiler, Operations& operations);

  /// The records are sorted by the global tree. Those that arrive take their place, and are numbered afresh.
  void move(const Tree& tree, Set set, Records& records);
  /// Returns the charges in the order in which their points arrived.
  Strided forward(const Strided& charges);
  /// Takes rows of four, in the order in which their points arrived, to the caller's order. `room` holds a
  /// row for each result.
  void back(const double* arrived, double* room, const Results& results);

 private:
  struct Part {
    int peer;
    Range points;
  };

  void transfer(const std::vector<Part>& outgoing, const void* from, const std::vector<Part>& incoming,
                void* to, Index point_bytes);

  const Communicator& world_;
  Profiler& profiler_;
  Operations& operations_;
  Exchange exchange_;
  std::vector<Part> sent_;
  std::vector<Part> received_;
  Index given_ = 0;
  Index arrived_ = 0;
  Buffer<Index> origins_;  ///< Of the points as they were sent.
  Buffer<double> charges_;
};

}  // namespace roofbeam::fmm
