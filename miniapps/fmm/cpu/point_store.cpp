#include "miniapps/fmm/cpu/point_store.hpp"

#include <algorithm>
#include <numeric>

#include "miniapps/fmm/cpu/teams.hpp"

namespace roofbeam::fmm::cpu {
namespace {

constexpr Index charge_column = 3;

}  // namespace

void PointStore::Columns::hold(Index columns, Index own, Index all) {
  // Columns start on different sets of the cache.
  constexpr Index page = 512;
  count = own;
  stride = round_up(all + widest_vector, page) + page / 4 + cache_line_doubles;
  values.hold(columns * stride);
}

PointStore::PointStore(const MemorySpace& memory)
    : points_{Columns{Buffer<double>(memory)}, Columns{Buffer<double>(memory)}},
      origins_{Buffer<Index>(memory), Buffer<Index>(memory)} {}

void PointStore::take_points(const EssentialTree& tree, std::span<const Records> sets, const Region& region) {
  tree_ = &tree;
  separate_ = sets.size() > 1;
  for (std::size_t set = 0; set < sets.size(); ++set) {
    const Records& records = sets[set];
    Columns& columns = points_[set];
    columns.hold(set == source_set ? 4 : 3, records.count,
                 set == source_set ? tree.all_sources : records.count);
    Index* origins = origins_[set].hold(records.count + prefetch_distance);
    std::fill_n(origins + records.count, prefetch_distance, 0);
    over_points(region, records.count, [&](Range mine, Worker& worker) {
      for (Index i = mine.begin; i < mine.end; ++i) {
        for (int axis = 0; axis < 3; ++axis) columns[axis][i] = records.sorted[i].at[axis];
        origins[i] = records.sorted[i].origin;
      }
      worker.count({.bytes = mine.size() * 2 * Index{sizeof(Record)}});
    });
  }
  coincident_.clear();
  const std::span leaves(tree.lists.leaves);
  SpinLock noting;
  const int team = team_for_boxes(std::ssize(leaves) / 4, region.threads());
  in_shares(region, team, std::ssize(leaves), [&](Range mine, Worker& /*worker*/) {
    for (const int leaf : leaves.subspan(mine.begin, mine.size())) {
      if (!tree.nodes[leaf].coincident) continue;
      const std::scoped_lock lock(noting);
      coincident_.push_back(leaf);
    }
  });
}

double PointStore::take_charges(const Strided& charges, const Region& region) {
  double* sorted = points_[source_set][charge_column];
  const Index* origins = origins_[source_set].data();
  const auto largest = from_points<double>(region, count(source_set), [&](Range mine, Worker& worker) {
    double own_largest = 0;
    for (Index i = mine.begin; i < mine.end; ++i) {
      __builtin_prefetch(charges[origins[i + prefetch_distance]]);
      sorted[i] = *charges[origins[i]];
      own_largest = std::isnan(sorted[i]) ? HUGE_VAL : std::max(own_largest, std::abs(sorted[i]));
    }
    worker.count({.bytes = mine.size() * 3 * double_bytes});
    return own_largest;
  });
  for (const int leaf : coincident_) {
    const Node& node = tree_->nodes[leaf];
    const std::span together(sorted + node.first[source_set], node.count[source_set]);
    const auto total = static_cast<double>(std::accumulate(together.begin(), together.end(), 0.0L));
    std::ranges::fill(together, 0);
    if (!together.empty()) together.front() = total;
  }
  return std::ranges::max(largest);
}

void PointStore::begin_sums(double unit, Buffer<Record>& room, const Region& region) {
  sums_ = as_doubles(room, 4 * of(target_set).stride);
  const Index points = std::max(count(source_set), count(target_set));
  region.parallel(team_for_points(points, region.threads()), [&](Worker& worker) {
    const Range sources = worker.share({0, count(source_set)});
    double* charges = points_[source_set][charge_column];
    for (Index i = sources.begin; i < sources.end; ++i) charges[i] /= unit;
    const Range targets = worker.share({0, count(target_set)});
    for (double* sum : sums(targets.begin)) std::fill_n(sum, targets.size(), 0);
    worker.count({.bytes = (2 * sources.size() + 4 * targets.size()) * double_bytes});
  });
}

void PointStore::give_results(double unit, const Results& results, const Region& region) {
  for (const int leaf : coincident_) {
    const Node& node = tree_->nodes[leaf];
    if (node.count[target_set] == 0) continue;
    for (double* sum : sums(node)) std::fill_n(sum + 1, node.count[target_set] - 1, *sum);
  }
  const Index* origins = origins_[separate_ ? target_set : source_set].data();
  const Sums all = sums(0);
  over_points(region, count(target_set), [&](Range mine, Worker& worker) {
    const Results to = results;
    for (Index i = mine.begin; i < mine.end; ++i) {
      to.prefetch(origins[i + prefetch_distance]);
      to.store(origins[i], {unit * all[0][i], unit * all[1][i], unit * all[2][i], unit * all[3][i]});
    }
    worker.count({.bytes = mine.size() * 9 * double_bytes});
  });
}

Points PointStore::points(Set set, Range part) const {
  const Columns& columns = of(set);
  return {{columns[0] + part.begin, columns[1] + part.begin, columns[2] + part.begin},
          separate_ && set == target_set ? nullptr : columns[charge_column] + part.begin,
          part.size()};
}

Sums PointStore::sums(Index first) const {
  const Index stride = of(target_set).stride;
  return {sums_ + first, sums_ + stride + first, sums_ + 2 * stride + first, sums_ + 3 * stride + first};
}

void PointStore::pack(const Node& node, std::span<double> values) const {
  const Index sources = std::ssize(values) / 4;
  for (Index column = 0; column < 4; ++column)
    std::copy_n(points_[source_set][column] + node.first[source_set], sources, &values[column * sources]);
}

void PointStore::unpack(const Node& node, std::span<const double> values) {
  const Index sources = std::ssize(values) / 4;
  for (Index column = 0; column < 4; ++column)
    std::copy_n(&values[column * sources], sources, points_[source_set][column] + node.first[source_set]);
}

}  // namespace roofbeam::fmm::cpu
