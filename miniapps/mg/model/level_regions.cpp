#include "miniapps/mg/model/level_regions.hpp"

#include <fmt/format.h>

#include <utility>

namespace roofbeam::mg {
namespace {

Visits visits_to(const ModelledSolve& solve, Index level) {
  if (solve.conjugate_gradients()) return {.from_zero = solve.cycles};
  const Index full = solve.full() ? 1 : 0;
  // Full multigrid starts a cycle on every level, and those of the finer levels pass through.
  if (level > 0) return {.from_zero = solve.cycles + full * (level - 1), .from_coarser = full};
  // Each correction in single precision starts from zero, and only its first cycle is measured.
  const Index updates = solve.effort.updates;
  if (solve.plan.is_mixed())
    return {.from_zero = updates, .from_current = solve.cycles - updates, .measured = updates};
  const Index starts = solve.starts_from_zero();
  return {starts - full, solve.cycles - starts, full, solve.cycles};
}

}  // namespace

Index fields_on(const Plan& plan, std::size_t index) {
  return 2 + (plan.levels()[index].fused && !plan.levels()[index].marches ? 0 : 1) +
         (plan.choices().variable ? 4 : 0) + (index == 0 && plan.method() == Method::cg ? 4 : 0);
}

LevelRegions::LevelRegions(const ModelledSolve& solve, Index index, std::vector<models::RegionModel>& regions)
    : solve_(solve),
      plan_(solve.plan),
      word_(plan_.value_bytes()),
      index_(index),
      level_(solve.plan.levels()[index]),
      visits_(visits_to(solve, index)),
      // With the coarser levels, which run between its two legs.
      working_set_bytes_(fields_on(plan_, index) * level_layout(plan_, index, {}).size * word_ * 8 / 7),
      regions_(regions) {}

void LevelRegions::leave_level() {
  in_level_ = false;
  if (std::exchange(word_, double_bytes) == single_bytes) working_set_bytes_ *= 2;
}

void LevelRegions::add(const char* name, Index calls, const Load& load) const {
  if (calls == 0) return;
  regions_.push_back({.path = in_level_ ? fmt::format("{}/level_{}/{}", models::job_region, index_, name)
                                        : fmt::format("{}/{}", models::job_region, name),
                      .calls = calls,
                      .total = load.total,
                      .busiest = load.busiest,
                      .working_set_bytes = working_set_bytes_,
                      .lane_use = real(double_bytes / word_),
                      .steps = load.rows,
                      .fitted_as = index_ > 0 ? fmt::format("{}/coarser/{}", models::job_region, name) : "",
                      .waits_for_loads = true});
}

}  // namespace roofbeam::mg
