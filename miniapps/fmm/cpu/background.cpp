#include "miniapps/fmm/cpu/background.hpp"

#include "miniapps/fmm/arithmetic/point_formulas.hpp"
#include "miniapps/fmm/cpu/teams.hpp"

namespace roofbeam::fmm::cpu {

Moments moments_of(const PointStore& store, double period, const Region& region) {
  using LongMoments = std::array<long double, 5>;
  const auto parts =
      from_points<LongMoments>(region, store.count(source_set), [&](Range part, Worker& worker) {
        const Points sources = store.points(source_set, part);
        LongMoments mine{};
        for (Index i = 0; i < sources.count; ++i) {
          const Moments own = moments_at(sources.position(i), sources.charge[i], period);
          for (std::size_t k = 0; k < own.size(); ++k) mine[k] += own[k];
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
  over_points(region, store.count(target_set), [&](Range mine, Worker& worker) {
    const Points targets = store.points(target_set, mine);
    const Sums sums = store.sums(mine.begin);
    for (Index i = 0; i < targets.count; ++i) {
      const std::array<double, 4> field = background_at(targets.position(i), moments, period);
      for (int which = 0; which < 4; ++which) sums[which][i] += field[which];
    }
    worker.count(targets.count * Work{26, 11 * double_bytes});
  });
}

}  // namespace roofbeam::fmm::cpu
