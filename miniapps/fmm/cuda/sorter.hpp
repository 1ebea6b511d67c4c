#pragma once

#include "miniapps/fmm/cuda/rows.hpp"
#include "miniapps/fmm/plan/tree/growth.hpp"

namespace roofbeam::fmm::cuda {

/// The order within a bucket differs from run to run.
class SorterOnGpu : public RecordMover {
 public:
  void sort_pass(const Region& region, const SortPass& pass, const Records& records) override;
  void widen_bounds(const Records& records, std::span<const Range> runs, std::span<Bounds> bounds) override;
  void copy_back(const Region& region, const Records& records, std::span<const Range> runs) override;

  /// The records of one stretch that a block takes.
  struct Portion {
    Range records;
    int stretch;
    int levels;
    int first_bucket;
  };
  struct Destination {
    int bucket;
    int place;  ///< Within that.
  };

 private:
  gpu::Table<Portion> portions_;
  gpu::Table<InnerFaces> faces_;
  gpu::Table<Index> starts_;
  gpu::Room<int> counts_;
  gpu::Room<Destination> destinations_;
  LinedUpRuns runs_;
};

}  // namespace roofbeam::fmm::cuda
