#include "miniapps/mg/model/regions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "miniapps/mg/aggregates/model/regions.hpp"
#include "miniapps/mg/aggregates/model/typical.hpp"
#include "miniapps/mg/model/exchange_regions.hpp"
#include "miniapps/mg/model/tile_sums.hpp"

namespace roofbeam::mg {
namespace {

using models::RegionModel;

/// The formulas of one level's passes.
class LevelModel : public LevelRegions {
 public:
  using LevelRegions::LevelRegions;

  void add_cycles() const {
    const bool comes_with_copy = index_ == 0 && solve_.effort.copies.restrict_f;
    const Index passes = (comes_with_copy ? 0 : restrictions_of_f()) + (level_.fused ? 0 : visits_.all());
    if (level_.fused) {
      add_fused_legs();
    } else {
      add_separate_passes();
    }
    add_passes("restrict", passes, passes * restriction(Work{2, word_}));
    const Index residuals = level_.fused ? 0 : visits_.all();
    add_passes("residual", residuals + measured_apart(),
               for_cells(grown(0), residuals * residual(0, 3) + measured_apart() * residual(2, 2)));
  }

  void add_direct_solve() {
    const Index cells = level_.axes[0].grid.cells * level_.axes[1].grid.cells * level_.axes[2].grid.cells;
    word_ = double_bytes;
    add("solve", visits_.all(), visits_.all() * for_cells(grown(0), cells * Work{2, double_bytes}));
    regions_.back().thread_use = 1 / real(plan_.target().threads);
  }

  /// Without a guess, f is first rounded to single precision, and the first correction takes the place of u.
  void add_updates() {
    word_ = double_bytes;
    working_set_bytes_ *= 3;
    const Index updates = solve_.effort.updates;
    const Index first = solve_.effort.guessed ? 0 : 1;
    const Work one_way{1, single_bytes + word_};
    add_passes("update", first + updates,
               for_cells(grown(1), first * one_way + (updates - first) * Work{2, single_bytes + 2 * word_}) +
                   for_cells(grown(0), first * one_way + updates * narrowed_residual(on_gpu_ ? 2 : 1)),
               1, updates);
  }

  /// For each iteration: three updates of a vector, three dot products, and one product with the operator.
  void add_conjugate_gradients() {
    in_level_ = false;
    const Index cycles = solve_.cycles;
    const Index checks = solve_.effort.true_residuals;
    const Index starts = solve_.starts_from_zero();
    const Work product = variable_ ? Work{19, 5 * double_bytes} : residual(2, 2);
    const Work vectors = (2 * starts + 3 * cycles) * Work{3, 3 * double_bytes} +
                         2 * cycles * Work{2, 2 * double_bytes} + (cycles + checks) * Work{2, double_bytes};
    add_passes("vectors", starts + 4 * cycles + checks, for_cells(grown(0), vectors));
    add_passes("apply", cycles + checks, for_cells(grown(0), cycles * product + checks * residual(0, 3)));
  }

  /// The residual is balanced once for u, and then for each correction: with u, and after it is added. Each
  /// balance takes two passes. At the end, f is restored. A centring takes two passes too.
  void add_error_bound() {
    in_level_ = false;
    const Index ranges = solve_.effort.ranges;
    const Index corrections = solve_.effort.corrections;
    const Index centrings = solve_.effort.centrings;
    const Index once = solve_.effort.balances ? 1 : 0;
    const auto balance = [&](Index parts) {
      return Work{25 + 54 * parts, (4 + parts + (variable_ ? 3 : 0)) * double_bytes};
    };
    const Work work = ranges * Work{2, double_bytes} + once * (balance(1) + Work{2, 2 * double_bytes}) +
                      corrections * (balance(2) + Work{1, 3 * double_bytes} + balance(1)) +
                      centrings * Work{2, 3 * double_bytes};
    add_passes("bound/cells", ranges + 3 * once + 5 * corrections + 2 * centrings, for_cells(grown(0), work));
  }

  /// A pass that copies a field in or shifts f also finds its squares, and its sum if the problem is
  /// singular.
  void add_copies_and_check() {
    leave_level();
    const Copies& copies = solve_.effort.copies;
    const Index singular = plan_.singular() ? 1 : 0;
    const Index guesses = copies.of_guess ? 1 : 0;
    const Index tries = copies.tried_guess ? 1 : 0;
    const Index over_f = copies.of_f + copies.shifts_of_f;
    const Work shift{1, 2 * double_bytes};
    const Work trial =
        plan_.is_mixed() ? narrowed_residual(2) : residual(2, solve_.conjugate_gradients() ? 4 : 2);
    const Work in =
        (copies.of_f + guesses + copies.ranges) * Work{2, 2 * double_bytes} +
        (plan_.may_hide_errors() ? copies.of_f : 0) * Work{1, double_bytes} + copies.shifts_of_f * shift +
        Work{(over_f + guesses) * (2 + singular) + 2 * copies.ranges} + tries * (singular * shift + trial);
    add_passes("copy_in/cells", over_f + guesses + copies.ranges + tries * (1 + singular),
               for_cells(grown(0), in) + (copies.restrict_f ? over_f : 0) * restriction({2}));
    if (copies.of_u)
      add_passes("copy_out/cells", 1 + singular,
                 for_cells(grown(0), {3 + singular, (2 + singular) * double_bytes}));
    if (!solve_.effort.checked) return;
    add_passes("check/cells", 1, for_cells(grown(0), {25, residual(0, 2).bytes}));
  }

 private:
  /// Each rank's cells with this many layers of ghosts, and the margin too if asked.
  Ranges grown(Index layers, bool with_margin = false) const {
    Ranges ranges;
    for (int a = 0; a < 3; ++a) {
      const LevelAxis& axis = level_.axes[a];
      const Index by = layers + (with_margin ? axis.margin : 0);
      for (const Range own : axis.owned) {
        const Range wide{own.begin - by, own.end + by};
        if (!own.empty())
          ranges[a].push_back(
              axis.periodic() ? wide
                              : Range{std::max<Index>(0, wide.begin), std::min(axis.grid.cells, wide.end)});
      }
    }
    return ranges;
  }

  /// For one cell: the residual and `further` flops, and so many words of traffic besides the coefficients.
  Work residual(Index further, Index words) const {
    return variable_ ? Work{14 + further, (words > 0 ? words + 4 : 0) * word_}
                     : Work{11 + further, words * word_};
  }
  Work narrowed_residual(Index words) const { return residual(3, words) + Work{0, single_bytes}; }
  Work relaxation(Index words) const { return residual(variable_ ? 2 : 1, words); }
  Work interpolation(Index words) const { return {9, words * word_ + ceil_div(word_, level_.children())}; }

  Load restriction(const Work& per_child) const {
    return for_cells({level_.axes[0].image, level_.axes[1].image, level_.axes[2].image},
                     level_.children() * per_child + Work{5, word_});
  }

  /// The words that a step before or after a leg's sweeps moves, where it has a pass of its own.
  Index if_apart(Index words) const { return level_.legs == LegPasses::whole ? 0 : words; }
  bool steps_apart() const { return level_.legs == LegPasses::each_step; }

  /// The last half sweep covers `last` layers of ghosts, and each before it one more. Together, they go
  /// through memory once.
  Load fused_sweeps(int leg, Index last, bool with_margin, Index words) const {
    const int half_sweeps = 2 * plan_.choices().sweeps[leg];
    const int first_colour = leg == 1 && solve_.conjugate_gradients() ? 1 : 0;
    Load load;
    for (int step = 0; step < half_sweeps; ++step) {
      const Index fused_words = step < 2 ? words : 0;
      load = load + for_colour(grown(last + half_sweeps - 1 - step, with_margin), (first_colour + step) % 2,
                               relaxation(steps_apart() ? 4 : fused_words));
    }
    return load;
  }

  Load fused_way_up(bool measure) const {
    const Index last = measure ? 1 : 0;
    return for_cells(grown(last + Index{2} * plan_.choices().sweeps[1]), interpolation(if_apart(2))) +
           fused_sweeps(1, last, false, 3) + last * for_cells(grown(0), residual(2, if_apart(2)));
  }

  void add_fused_legs() const {
    // Restriction trails by two rows, and each other step by one.
    const Ranges first = grown(1 + Index{2} * plan_.choices().sweeps[0], true);
    const Index zeros = steps_apart() ? visits_.from_zero : 0;
    const Index starts_apart = on_gpu_ ? visits_.from_coarser : 0;
    add_legs("smooth_restrict",
             {{visits_.from_current, steps_of(0) + 1},
              {visits_.from_zero + visits_.from_coarser, steps_of(0) + 2}},
             (visits_.from_current + starts_apart) * fused_sweeps(0, 1, true, 3) +
                 (visits_.from_zero + visits_.from_coarser - starts_apart) * fused_sweeps(0, 1, true, 2) +
                 zeros * for_cells(first, {0, word_}) +
                 visits_.from_coarser * for_cells(first, interpolation(on_gpu_ ? 1 : 0)) +
                 visits_.all() * restriction(residual(2, if_apart(2))),
             zeros + starts_apart + further_launches(0));
    const Index measured = plan_.measures_in_leg() ? visits_.measured : 0;
    const Index copies = index_ == 0 && solve_.effort.copies.in_last_leg ? 1 : 0;
    add_legs("interpolate_smooth", {{measured, steps_of(1) + 1}, {visits_.all() - measured, steps_of(1)}},
             copies * for_cells(grown(0), {3, double_bytes}) + measured * fused_way_up(true) +
                 (visits_.all() - measured) * fused_way_up(false),
             if_apart(measured) + further_launches(1));
  }

  /// Beyond one for each leg: for its transfer, and its half sweeps.
  Index further_launches(int leg) const {
    return visits_.all() * (steps_apart() ? steps_of(leg) : if_apart(1));
  }

  void add_separate_passes() const {
    const Index visits = visits_.all();
    const Work sweep = red_black() ? relaxation(4) : residual(3, 3);
    add_passes("smooth", visits * (steps_of(0) + steps_of(1)) + visits_.from_zero,
               visits * (plan_.choices().sweeps[0] + plan_.choices().sweeps[1]) * for_cells(grown(0), sweep) +
                   visits_.from_zero * for_cells(grown(1), {0, word_}));
    add_passes("interpolate", visits + visits_.from_coarser,
               for_cells(grown(0), visits * interpolation(2) + visits_.from_coarser * interpolation(1)));
  }

  void add_passes(const char* name, Index calls, const Load& load, Index lag = 0,
                  Index further_launches = 0) const {
    add_on_target(name, {{calls, lag}}, load, further_launches);
  }

  void add_legs(const char* name, const std::vector<LaggedPasses>& legs, const Load& load,
                Index further_launches) const {
    add_on_target(name, legs, on_gpu_ ? load : load + fetched_again(plan_, level_, legs), further_launches);
  }

  void add_on_target(const char* name, const std::vector<LaggedPasses>& passes, const Load& load,
                     Index further_launches) const {
    Index calls = 0;
    for (const LaggedPasses& each : passes) calls += each.calls;
    add(name, calls, load);
    if (calls == 0) return;
    if (on_gpu_) {
      regions_.back().meetings = calls + further_launches;
    } else {
      model_threads(plan_, level_, passes, regions_.back());
    }
  }

  bool variable_ = plan_.choices().variable;
  bool on_gpu_ = plan_.target().is_gpu();
};

/// The small levels become one region. Each of its kernels still starts when the one before has ended.
void move_to_gpu(const ModelledSolve& solve, std::vector<RegionModel>& regions) {
  const auto first = static_cast<Index>(solve.plan.first_small_level());
  RegionModel small{.path = fmt::format("{}/{}", models::job_region, small_levels_region),
                    .calls = solve.cycles + (solve.full() ? first : 0)};
  for (Index index = first; index < std::ssize(solve.plan.levels()); ++index) {
    const std::string level = fmt::format("{}/level_{}/", models::job_region, index);
    std::erase_if(regions, [&](const RegionModel& region) {
      if (!region.path.starts_with(level)) return false;
      small.total += region.total;
      small.meetings += std::max(region.meetings, region.calls);
      small.working_set_bytes = std::max(small.working_set_bytes, region.working_set_bytes);
      small.lane_use = std::max(small.lane_use, region.lane_use);
      return true;
    });
  }
  small.busiest = small.total;
  if (small.meetings > 0) regions.push_back(small);
  for (RegionModel& region : regions) {
    region.device = Device::cuda;
    region.steps = 0;
    region.thread_use = 1;
    region.waits_for_loads = false;
    if (region.total.bytes > 0) region.meetings = std::max(region.meetings, region.calls);
  }
}

}  // namespace

Effort likely_effort(const Plan& plan, Index cycles) {
  if (plan.coarsening() == Coarsening::aggregates) return aggregates::typical_effort(plan, cycles);
  return {.updates = plan.is_mixed() ? ceil_div(cycles, 2) : 0,
          .true_residuals = 1,
          .ranges = plan.may_hide_errors() ? 1 : 0};
}

std::vector<RegionModel> model_regions(const Plan& plan, Index cycles, const Effort& effort) {
  if (plan.coarsening() == Coarsening::aggregates) return aggregates::model_regions(plan, cycles, effort);
  const ModelledSolve solve{plan, cycles, effort};
  std::vector<RegionModel> regions;
  if (cycles > 0) {
    const Index coarsest = std::ssize(plan.levels()) - 1;
    for (Index index = 0; index < coarsest; ++index) LevelModel(solve, index, regions).add_cycles();
    LevelModel(solve, coarsest, regions).add_direct_solve();
    if (plan.is_mixed()) LevelModel(solve, 0, regions).add_updates();
    if (solve.conjugate_gradients()) LevelModel(solve, 0, regions).add_conjugate_gradients();
  }
  LevelModel(solve, 0, regions).add_error_bound();
  LevelModel(solve, 0, regions).add_copies_and_check();
  add_exchange_regions(solve, regions);
  if (plan.target().is_gpu()) move_to_gpu(solve, regions);
  return regions;
}

}  // namespace roofbeam::mg
