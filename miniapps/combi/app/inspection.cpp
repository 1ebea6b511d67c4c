#include "miniapps/combi/app/inspection.hpp"

#include <cmath>
#include <random>

namespace roofbeam::combi {
namespace {

constexpr Index points_in_a_subspace = 8;

/// Each as a portion of one index.
std::vector<Portion> sample_points(const Scheme& scheme) {
  std::mt19937_64 random(1);
  std::vector<Portion> points;
  for (const Level& level : scheme.levels()) {
    for (Index i = 0; i < points_in_a_subspace; ++i) {
      Portion& point = points.emplace_back();
      for (std::size_t a = 0; a < level.size(); ++a) {
        const AxisLevels& axis = scheme.axes()[a];
        const Index index =
            axis.index(level[a], static_cast<Index>(random() % axis.within(axis.whole(), level[a]).size()));
        point.push_back({index, index + 1});
      }
    }
  }
  return points;
}

void compare_at_points(Combiner& combiner, const std::function<double(std::span<const double>)>& expected,
                       Inspection& found) {
  const Scheme& scheme = combiner.plan().scheme();
  const Portion portion = combiner.own().seat().portion();
  const std::vector<Portion> points = sample_points(scheme);
  std::vector<double> extremes(2 * points.size(),
                               -HUGE_VAL);  // The greatest value, and the greatest of its negative.
  const auto holds = [](Range own, Range index) { return own.begin <= index.begin && index.begin < own.end; };
  combiner.own().for_each_grid([&](const Grid& grid) {
    for (const int subspace : scheme.below(grid.member())) {
      for (Index i = subspace * points_in_a_subspace; i < (subspace + 1) * points_in_a_subspace; ++i) {
        if (!std::ranges::equal(portion, points[i], holds)) continue;
        const double value = *grid.field().within(points[i]).first;
        extremes[2 * i] = std::max(extremes[2 * i], value);
        extremes[2 * i + 1] = std::max(extremes[2 * i + 1], -value);
      }
    }
  });
  combiner.membership().all.all_reduce(extremes, Reduction::max);
  std::vector<double> at(scheme.dimensions());
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (std::size_t a = 0; a < at.size(); ++a)
      at[a] = std::ldexp(static_cast<double>(points[i][a].begin), -scheme.axes()[a].finest);
    found.disagreement = std::max(found.disagreement, std::abs(extremes[2 * i] + extremes[2 * i + 1]));
    found.deviation = std::max(found.deviation, std::abs(extremes[2 * i] - expected(at)));
  }
}

}  // namespace

Inspection inspect(Combiner& combiner, const std::function<double(std::span<const double>)>& expected) {
  const Scheme& scheme = combiner.plan().scheme();
  Inspection found;
  combiner.own().for_each_grid([&](const Grid& grid) {
    const StridedBox own = grid.own_values();
    long double sum = 0;
    for_each_run(own, own, [&](const double* values, const double* /*same*/, Index length) {
      for (const double value : std::span(values, length)) {
        sum += value;
        found.largest = std::isnan(value) ? HUGE_VAL : std::max(found.largest, std::abs(value));
      }
    });
    found.mean += scheme.coefficients()[grid.member()] * static_cast<double>(sum) /
                  static_cast<double>(scheme.grid_points(grid.member()));
  });
  found.largest = combiner.membership().all.reduced(found.largest, Reduction::max);
  found.mean = combiner.membership().all.reduced(found.mean, Reduction::sum);
  compare_at_points(combiner, expected, found);
  return found;
}

}  // namespace roofbeam::combi
