#pragma once

// Takes one set of points from the ranks that the caller gave them on to the ranks that own their blocks, in
// one leg for each stage, and later takes charges the same way and results back.

#include "common/parallel/exchange.hpp"
#include "miniapps/fmm/backend.hpp"
#include "miniapps/fmm/plan/tree/stages.hpp"

namespace roofbeam::fmm {

class Migration {
 public:
  Migration(const Communicator& world, Profiler& profiler, Operations& operations);

  /// The next leg will be the first.
  void forget() { travelled_ = 0; }
  /// Gives each of the stage's parts its run of the records. Those that arrive take their place, and are
  /// numbered afresh.
  void move(const Stage& stage, const Allotment& allotment, Records& records);
  /// Returns the charges in the order in which their points arrived.
  Strided forward(Strided charges);
  /// Takes rows of four, in the order in which their points arrived, to the caller's order. `arrived` and
  /// `room` each hold `most_points` rows, and are overwritten.
  void back(double* arrived, double* room, const Results& results);
  /// That this rank has held at any time.
  Index most_points() const;

 private:
  struct Part {
    int peer;
    Range points;
  };

  struct Leg {
    Buffer<Index> origins;  ///< Of the points as they were sent.
    std::vector<Part> sent;
    std::vector<Part> received;
    Index given = 0;
    Index arrived = 0;
  };

  std::vector<Part> spread(const Stage& stage, std::span<const Range> runs) const;
  void transfer(const std::vector<Part>& outgoing, const void* from, const std::vector<Part>& incoming,
                void* to, Index point_bytes);
  Region reordering() const { return {profiler_, "reorder", Activity::pack}; }

  const Communicator& world_;
  Profiler& profiler_;
  Operations& operations_;
  Exchange exchange_;
  std::vector<Leg> legs_;
  std::size_t travelled_ = 0;
  Buffer<double> charges_;
};

}  // namespace roofbeam::fmm
