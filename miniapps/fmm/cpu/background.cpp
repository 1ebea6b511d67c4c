#include "miniapps/fmm/cpu/background.hpp"

#include <numbers>

#include "miniapps/fmm/cpu/teams.hpp"

namespace roofbeam::fmm::cpu {

Moments moments_of(const PointStore& store, double period, const Region& region) {
  using LongMoments = std::array<long double, 5>;
  const auto parts =
      from_points<LongMoments>(region, store.count(source_set), [&](Range part, Worker& worker) {
        const Points sources = store.points(source_set, part);
        LongMoments mine{};
        for (Index i = 0; i < sources.count; ++i) {
          double square = 0;
          for (int axis = 0; axis < 3; ++axis) {
            const double x = sources.at[axis][i] / period;
            mine[axis] += sources.charge[i] * x;
            square += x * x;
          }
          mine[3] += sources.charge[i];
          mine[4] += sources.charge[i] * square;
        }
        worker.count(sources.count * Work{18, 4 * double_bytes});
        return mine;
      });
  Moments moments{};
  for (const LongMoments& part : parts) {
    for (std::size_t i = 0; i < moments.size(); ++i) moments[i] += static_cast<double>(part[i]);
  }
  return moments;
}

void add_background(const PointStore& store, double period, const Moments& moments, const Region& region) {
  const double factor = 2 * std::numbers::pi / 3 / period;
  over_points(region, store.count(target_set), [&](Range mine, Worker& worker) {
    const Points targets = store.points(target_set, mine);
    const Sums sums = store.sums(mine.begin);
    for (Index i = 0; i < targets.count; ++i) {
      double potential = moments[4];
      for (int axis = 0; axis < 3; ++axis) {
        const double y = targets.at[axis][i] / period;
        potential += (moments[3] * y - 2 * moments[axis]) * y;
        sums[1 + axis][i] += 2 * factor / period * (moments[3] * y - moments[axis]);
      }
      sums[0][i] += factor * potential;
    }
    worker.count(targets.count * Work{26, 11 * double_bytes});
  });
}

}  // namespace roofbeam::fmm::cpu
