#include "miniapps/fmm/cuda/point_store.hpp"

#include "common/gpu/loops.hpp"
#include "common/simd/careful_sum.hpp"
#include "miniapps/fmm/arithmetic/point_formulas.hpp"

namespace roofbeam::fmm::cuda {

void PointsOnGpu::take_points(const Region& region, const EssentialTree& tree,
                              std::span<const Records> sets) {
  for (std::size_t set = 0; set < sets.size(); ++set) {
    const Index count = sets[set].count;
    const Record* const records = sets[set].sorted.data();
    Point* const points = points_[set].hold(set == source_set ? tree.all_sources : count);
    Index* const origins = origins_[set].hold(count);
    gpu::for_each(count, [=] ROOFBEAM_ON_GPU(Index i) {
      points[i] = {records[i].at, 0};
      origins[i] = records[i].origin;
    });
    region.count({.bytes = count * 2 * Index{sizeof(Record)}});
  }
  origins_of_targets_ = origins_[sets.size() - 1].data();
  view_ = {{points_[0].data(), points_[sets.size() - 1].data()},
           {sets.front().count, sets.back().count},
           sums_.hold(4 * sets.back().count)};
  std::vector<std::array<Range, 2>> coincident;
  for (const int number : tree.lists.leaves) {
    const Node& leaf = tree.nodes[number];
    const auto all = [&](Set set) { return Range{leaf.first[set], leaf.first[set] + leaf.count[set]}; };
    if (leaf.coincident) coincident.push_back({all(source_set), all(target_set)});
  }
  coincident_.assign(coincident);
}

double PointsOnGpu::take_charges(const Region& region, const Strided& charges) {
  Point* const sources = view_.of[source_set];
  const Index* const origins = origins_[source_set].data();
  const Index count = view_.count[source_set];
  const double largest =
      gpu::reduce<1>(count, gpu::Joining::greatest, partials_, [=] ROOFBEAM_ON_GPU(Index i) {
        const double charge = sources[i].charge = *charges[origins[i]];
        return std::array{std::isnan(charge) ? HUGE_VAL : std::abs(charge)};
      })[0];
  const std::array<Range, 2>* const coincident = coincident_.data();
  gpu::for_each(coincident_.size(), [=] ROOFBEAM_ON_GPU(Index leaf) {
    const Range together = coincident[leaf][source_set];
    CarefulSum total;
    for (Index i = together.begin; i < together.end; ++i) total.add(std::exchange(sources[i].charge, 0));
    if (together.end > together.begin) sources[together.begin].charge = total.value();
  });
  region.count({.bytes = count * 3 * double_bytes});
  return std::max(0.0, largest);
}

void PointsOnGpu::begin_sums(const Region& region, double unit) {
  Point* const sources = view_.of[source_set];
  gpu::for_each(view_.count[source_set], [=] ROOFBEAM_ON_GPU(Index i) { sources[i].charge /= unit; });
  gpu::clear(sums_.data(), 4 * view_.count[target_set] * double_bytes);
  region.count({.bytes = (2 * view_.count[source_set] + 4 * view_.count[target_set]) * double_bytes});
}

void PointsOnGpu::give_results(const Region& region, double unit, const Results& results) {
  const PointView points = view_;
  const std::array<Range, 2>* const coincident = coincident_.data();
  gpu::for_each(4 * coincident_.size(), [=] ROOFBEAM_ON_GPU(Index i) {
    const Range together = coincident[i / 4][target_set];
    const auto which = static_cast<int>(i % 4);
    for (Index target = together.begin + 1; target < together.end; ++target)
      points.sum(which, target) = points.sum(which, together.begin);
  });
  const Index* const origins = origins_of_targets_;
  gpu::for_each(points.count[target_set], [=] ROOFBEAM_ON_GPU(Index i) {
    results.store(origins[i], {unit * points.sum(0, i), unit * points.sum(1, i), unit * points.sum(2, i),
                               unit * points.sum(3, i)});
  });
  region.count({.bytes = points.count[target_set] * 9 * double_bytes});
}

Moments PointsOnGpu::moments(const Region& region, double period) {
  const Point* const sources = view_.of[source_set];
  region.count(view_.count[source_set] * Work{18, 4 * double_bytes});
  return gpu::reduce<5>(view_.count[source_set], gpu::Joining::sum, partials_, [=] ROOFBEAM_ON_GPU(Index i) {
    return moments_at(sources[i].at, sources[i].charge, period);
  });
}

void PointsOnGpu::add_background(const Region& region, double period, const Moments& all) const {
  const PointView points = view_;
  gpu::for_each(points.count[target_set], [=] ROOFBEAM_ON_GPU(Index i) {
    const std::array<double, 4> field = background_at(points.of[target_set][i].at, all, period);
    for (int which = 0; which < 4; ++which) points.sum(which, i) += field[which];
  });
  region.count(points.count[target_set] * Work{26, 11 * double_bytes});
}

}  // namespace roofbeam::fmm::cuda
