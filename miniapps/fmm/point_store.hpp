#pragma once

// A rank's points in the tree's order, one array for each coordinate, with the sums at its targets. Other
// ranks' sources follow its own.

#include "miniapps/fmm/problem/results.hpp"
#include "miniapps/fmm/tree/root.hpp"

namespace roofbeam::fmm {

class PointStore {
 public:
  explicit PointStore(const Tree& tree) : tree_(tree) {}

  /// From sorted records, of one set or two. `leaves` are this rank's.
  void take_points(std::span<const Records> sets, Index all_sources, const std::vector<int>& leaves,
                   const Region& region);
  /// In the order of the records before they were sorted. Returns the largest magnitude, which is infinite if
  /// a charge is not a number.
  double take_charges(const Strided& charges, const Region& region);
  Index room_for_sums() const { return 4 * of(target_set).stride; }
  /// Divides the charges by `unit`, and starts the sums from zero in the caller's room.
  void begin_sums(double unit, double* room, const Region& region);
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

  const Tree& tree_;
  bool separate_ = false;
  std::array<Columns, 2> points_;
  std::array<Buffer<Index>, 2> origins_;
  double* sums_ = nullptr;
  std::vector<int> coincident_;
};

}  // namespace roofbeam::fmm
