#pragma once

#include "miniapps/fmm/plan/tree/growth.hpp"

namespace roofbeam::fmm::cpu {

/// It keeps the order within a bucket.
class Sorter : public RecordMover {
 public:
  /// A thread takes so many records at once.
  Sorter& in_pieces_of(Index records) {
    piece_records_ = records;
    return *this;
  }

  void sort_pass(const Region& region, const SortPass& pass, const Records& records) override;
  void widen_bounds(const Records& records, std::span<const Range> runs, std::span<Bounds> bounds) override;
  void copy_back(const Region& region, const Records& records, std::span<const Range> runs) override;

 private:
  Index piece_records_ = 1;
  // Kept for the next sort, which then touches no new pages.
  Buffer<std::uint16_t> digits_;
  Buffer<Index> counts_;  ///< Of each bucket in each thread's piece.
};

}  // namespace roofbeam::fmm::cpu
