#pragma once

// A rank's points in the tree's order, one array for each coordinate, with the sums at its targets. Other
// ranks' sources follow its own.

#include "common/measure/profiler.hpp"
#include "miniapps/fmm/cpu/kernels/kernels.hpp"
#include "miniapps/fmm/plan/tree/essential_tree.hpp"
#include "miniapps/fmm/plan/tree/records.hpp"

namespace roofbeam::fmm::cpu {

/// Rows that are read or written out of order are asked for this far ahead.
inline constexpr Index prefetch_distance = 24;

class PointStore {
 public:
  explicit PointStore(const MemorySpace& memory);

  /// From sorted records, of one set or two. The tree must stay as it is.
  void take_points(const EssentialTree& tree, std::span<const Records> sets, const Region& region);
  /// In the order of the records before they were sorted. Returns the largest magnitude, which is infinite if
  /// a charge is not a number.
  double take_charges(const Strided& charges, const Region& region);
  /// Divides the charges by `unit`, and starts the sums from zero in the caller's room.
  void begin_sums(double unit, Buffer<Record>& room, const Region& region);
  /// The sums times `unit`, in the order of the records before they were sorted.
  void give_results(double unit, const Results& results, const Region& region);

  Index count(Set set) const { return of(set).count; }
  Points points(Set set, Range part) const;
  Points points(Set set, const Node& node) const {
    return points(set, Range{node.first[set], node.first[set] + node.distinct(set)});
  }
  Sums sums(Index first) const;
  Sums sums(const Node& node) const { return sums(node.first[target_set]); }

  /// As many of a node's sources as fit, one coordinate after the other.
  void pack(const Node& node, std::span<double> values) const;
  void unpack(const Node& node, std::span<const double> values);

 private:
  struct Columns {
    Buffer<double> values;
    Index stride = 0;
    Index count = 0;

    void hold(Index columns, Index own, Index all);
    double* operator[](Index column) const { return values.data() + column * stride; }
  };

  const Columns& of(Set set) const { return points_[separate_ ? set : source_set]; }

  const Tree* tree_ = nullptr;
  bool separate_ = false;
  std::array<Columns, 2> points_;
  std::array<Buffer<Index>, 2> origins_;
  double* sums_ = nullptr;
  std::vector<int> coincident_;
};

}  // namespace roofbeam::fmm::cpu
