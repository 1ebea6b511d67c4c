#include "miniapps/mg/model/regions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "miniapps/mg/aggregates/model/regions.hpp"
#include "miniapps/mg/aggregates/model/typical.hpp"
#include "miniapps/mg/model/grid_sums.hpp"

namespace roofbeam::mg {
namespace {

using models::job_region;
using models::Pattern;
using models::RankAxis;
using models::RegionModel;
using models::Traffic;

struct ModelledSolve {
  const Plan& plan;
  Index cycles;
  const Effort& effort;

  bool conjugate_gradients() const { return plan.method() == Method::cg; }
  bool full() const { return plan.method() == Method::fmg && !effort.guessed; }
  Index starts_from_zero() const { return (effort.guessed ? 0 : 1) + effort.corrections; }
};

/// How often each leg of a cycle runs on a level.
struct Visits {
  Index from_zero = 0;
  Index from_current = 0;
  Index from_coarser = 0;
  Index measured = 0;  ///< Those that end with the norm of the residual.

  Index all() const { return from_zero + from_current + from_coarser; }
};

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

struct Exchanges {
  Index times = 0;
  Load each;
  Pattern pattern;
};

Index active_along(const LevelAxis& axis) { return std::ranges::count_if(axis.owned, &Range::size); }

/// The formulas of one level.
class LevelModel {
 public:
  LevelModel(const ModelledSolve& solve, Index index, std::vector<RegionModel>& regions)
      : solve_(solve),
        plan_(solve.plan),
        variable_(plan_.choices().variable),
        word_(plan_.value_bytes()),
        index_(index),
        level_(solve.plan.levels()[index]),
        visits_(visits_to(solve, index)),
        // With the coarser levels, which run between its two legs.
        working_set_bytes_(fields_on(plan_, index) * level_layout(plan_, index, {}).size * word_ * 8 / 7),
        regions_(regions) {}

  void add_cycles() const {
    const Index restrictions_of_f = solve_.full() ? 1 : 0;
    const bool comes_with_copy = index_ == 0 && solve_.effort.copies.restrict_f;
    const Index passes = (comes_with_copy ? 0 : restrictions_of_f) + (level_.fused ? 0 : visits_.all());
    if (level_.fused) {
      add_fused_legs();
    } else {
      add_separate_passes();
    }
    add("restrict", passes, passes * restriction(Work{2, word_}));
    const Index measured_apart = plan_.measures_in_leg() ? 0 : visits_.measured;
    const Index residuals = level_.fused ? 0 : visits_.all();
    add("residual", residuals + measured_apart,
        for_cells(grown(0), residuals * residual(0, 3) + measured_apart * residual(2, 2)));
    const Index updates = index_ == 0 ? solve_.effort.updates : 0;
    const Index halos =
        measured_apart + (level_.fused ? updates + visits_.from_current + visits_.all() : separate_halos());
    const Index margins = restrictions_of_f + (level_.fused ? 0 : visits_.all());
    add_exchanges(
        "exchange",
        {around(halos, halo_routes(level_)), around(updates, face_routes(level_)),
         around(margins, margin_routes(level_)),
         between_levels(visits_.all() + restrictions_of_f, down_routes(level_, next()), Traffic::gather),
         between_levels(visits_.all() + visits_.from_coarser, up_routes(level_, next()), Traffic::scatter)});
  }

  void add_direct_solve() {
    const Index cells = level_.axes[0].grid.cells * level_.axes[1].grid.cells * level_.axes[2].grid.cells;
    word_ = double_bytes;
    add("solve", visits_.all(), visits_.all() * for_cells(grown(0), cells * Work{2, double_bytes}));
  }

  /// Without a guess, f is first rounded to single precision, and the first correction takes the place of u.
  void add_updates() {
    word_ = double_bytes;
    working_set_bytes_ *= 3;
    const Index updates = solve_.effort.updates;
    const Index first = solve_.effort.guessed ? 0 : 1;
    const Work one_way{1, single_bytes + word_};
    add("update", first + updates,
        for_cells(grown(1), first * one_way + (updates - first) * Work{2, single_bytes + 2 * word_}) +
            for_cells(grown(0), first * one_way + updates * narrowed_residual(1)));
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
    add("vectors", starts + 4 * cycles + checks, for_cells(grown(0), vectors));
    add("apply", cycles + checks, for_cells(grown(0), cycles * product + checks * residual(0, 3)));
    add_exchanges("exchange", {around((level_.fused ? 2 : 1) * cycles + checks, halo_routes(level_))});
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
    add("bound/cells", ranges + 3 * once + 5 * corrections + 2 * centrings, for_cells(grown(0), work));
    add_exchanges("bound/exchange", {around(2 * once + 3 * corrections, halo_routes(level_))});
  }

  /// A pass that copies a field in or shifts f also finds its squares, and its sum if the problem is
  /// singular.
  void add_copies_and_check() {
    in_level_ = false;
    if (std::exchange(word_, double_bytes) == single_bytes) working_set_bytes_ *= 2;
    const auto halo = plan_.is_mixed() ? face_routes(level_) : halo_routes(level_);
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
    add("copy_in/cells", over_f + guesses + copies.ranges + tries * (1 + singular),
        for_cells(grown(0), in) + (copies.restrict_f ? over_f : 0) * restriction({2}));
    add_exchanges("copy_in/exchange", {around(std::min<Index>(copies.of_f, 1) + tries, halo)});
    if (copies.of_u)
      add("copy_out/cells", 1 + singular, for_cells(grown(0), {3 + singular, (2 + singular) * double_bytes}));
    if (!solve_.effort.checked) return;
    add("check/cells", 1, for_cells(grown(0), {25, residual(0, 2).bytes}));
    add_exchanges("check/exchange", {around(1, halo)});
  }

 private:
  const LevelPlan& next() const { return plan_.levels()[index_ + 1]; }
  bool red_black() const { return plan_.choices().smoother == Smoother::sor; }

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
  Index children() const { return Index{1} << std::ranges::count_if(level_.axes, &LevelAxis::coarsens); }
  Work interpolation(Index words) const { return {9, words * word_ + ceil_div(word_, children())}; }

  Load restriction(const Work& per_child) const {
    return for_cells({level_.axes[0].image, level_.axes[1].image, level_.axes[2].image},
                     children() * per_child + Work{5, word_});
  }

  /// The last half sweep covers `last` layers of ghosts, and each before it one more. The pass goes through
  /// memory once.
  Load fused_sweeps(int leg, Index last, bool with_margin, Index words) const {
    const int half_sweeps = 2 * plan_.choices().sweeps[leg];
    const int first_colour = leg == 1 && solve_.conjugate_gradients() ? 1 : 0;
    Load load;
    for (int step = 0; step < half_sweeps; ++step) {
      load = load + for_colour(grown(last + half_sweeps - 1 - step, with_margin), (first_colour + step) % 2,
                               relaxation(step < 2 ? words : 0));
    }
    return load;
  }

  Load fused_way_up(bool measure) const {
    const Index last = measure ? 1 : 0;
    return for_cells(grown(last + Index{2} * plan_.choices().sweeps[1]), interpolation(0)) +
           fused_sweeps(1, last, false, 3) + last * for_cells(grown(0), residual(2, 0));
  }

  void add_fused_legs() const {
    add("smooth_restrict", visits_.all(),
        visits_.from_current * fused_sweeps(0, 1, true, 3) +
            (visits_.from_zero + visits_.from_coarser) * fused_sweeps(0, 1, true, 2) +
            visits_.from_coarser *
                for_cells(grown(1 + Index{2} * plan_.choices().sweeps[0], true), interpolation(0)) +
            visits_.all() * restriction(residual(2, 0)));
    const Index measured = plan_.measures_in_leg() ? visits_.measured : 0;
    const Index copies = index_ == 0 && solve_.effort.copies.in_last_leg ? 1 : 0;
    add("interpolate_smooth", visits_.all(),
        copies * for_cells(grown(0), {3, double_bytes}) + measured * fused_way_up(true) +
            (visits_.all() - measured) * fused_way_up(false));
  }

  Index steps_of(int leg) const { return Index{red_black() ? 2 : 1} * plan_.choices().sweeps[leg]; }

  /// Before every step of the smoother but one from zero, and before the residual that is restricted.
  Index separate_halos() const {
    return visits_.all() * (steps_of(0) + steps_of(1) + 1) - (steps_of(0) > 0 ? visits_.from_zero : 0);
  }

  void add_separate_passes() const {
    const Index visits = visits_.all();
    const Work sweep = red_black() ? relaxation(4) : residual(3, 3);
    add("smooth", visits * (steps_of(0) + steps_of(1)) + visits_.from_zero,
        visits * (plan_.choices().sweeps[0] + plan_.choices().sweeps[1]) * for_cells(grown(0), sweep) +
            visits_.from_zero * for_cells(grown(1), {0, word_}));
    add("interpolate", visits + visits_.from_coarser,
        for_cells(grown(0), visits * interpolation(2) + visits_.from_coarser * interpolation(1)));
  }

  /// Of the ranks that have cells on this level.
  RankAxis ranks_along(int a) const {
    const Index members = active_along(level_.axes[a]);
    const Index stride = (a < 2 ? plan_.grid()[2] : 1) * (a < 1 ? plan_.grid()[1] : 1);
    return {members, plan_.grid()[a] / members * stride, 0, level_.axes[a].periodic()};
  }

  Exchanges around(Index times, const std::vector<HaloRoute>& routes) const {
    Exchanges exchanges{times, for_routes(routes, true, word_), {Traffic::halo, real(times)}};
    exchanges.pattern.bytes = real(exchanges.each.busiest.message_bytes);
    for (int a = 2; a >= 0; --a) {
      RankAxis& ranks = exchanges.pattern.axes.emplace_back(ranks_along(a));
      for (const HaloRoute& route : routes) {
        const auto longest = [](const std::vector<Range>& ranges) {
          return real(std::ranges::max(ranges, {}, &Range::size).size());
        };
        const double sides = ranks.periodic || ranks.members > 2 ? 2 : 1;
        ranks.reach = std::max(ranks.reach, (longest(route[a].wanted) / longest(route[a].held) - 1) / sides);
      }
      // Separate passes exchange faces alone.
      if (routes.size() > 1) ranks.reach /= 1000;
    }
    return exchanges;
  }

  /// Where the coarser level has fewer ranks, each of those has a block of this level's to itself.
  Exchanges between_levels(Index times, const std::vector<HaloRoute>& routes, Traffic traffic) const {
    if (!level_.gathers) return around(times, routes);
    Exchanges exchanges{times, for_routes(routes, false, word_), {traffic, real(times)}};
    Index leaders = 1;
    for (int a = 2; a >= 0; --a) {
      const RankAxis all = ranks_along(a);
      const Index blocks = std::min(all.members, active_along(next().axes[a]));
      exchanges.pattern.axes.push_back({all.members / blocks, all.stride, 1});
      exchanges.pattern.axes.push_back({blocks, all.members / blocks * all.stride});
      leaders *= blocks;
    }
    std::erase_if(exchanges.pattern.axes, [](const RankAxis& axis) { return axis.members == 1; });
    const Load& each = exchanges.each;
    exchanges.pattern.bytes = real(std::max(each.busiest.message_bytes, each.total.message_bytes / leaders));
    return exchanges;
  }

  void add_exchanges(const char* name, const std::vector<Exchanges>& exchanges) const {
    Index calls = 0;
    Load load;
    std::vector<Pattern> patterns;
    for (const auto& [times, each, pattern] : exchanges) {
      if (each.total == Work{}) continue;
      calls += times;
      load = load + times * each;
      if (times * each.total.messages > 0) patterns.push_back(pattern);
    }
    if (calls == 0) return;
    add(name, calls, load);
    regions_.back().patterns = patterns;
  }

  void add(const char* name, Index calls, const Load& load) const {
    if (calls == 0) return;
    regions_.push_back({.path = in_level_ ? fmt::format("{}/level_{}/{}", job_region, index_, name)
                                          : fmt::format("{}/{}", job_region, name),
                        .calls = calls,
                        .total = load.total,
                        .busiest = load.busiest,
                        .working_set_bytes = working_set_bytes_,
                        .lane_use = real(double_bytes / word_),
                        .steps = load.rows,
                        .fitted_as = index_ > 0 ? fmt::format("{}/coarser/{}", job_region, name) : "",
                        .waits_for_loads = true});
  }

  const ModelledSolve& solve_;
  const Plan& plan_;
  bool variable_;
  Index word_;  ///< The bytes of a value.
  Index index_;
  const LevelPlan& level_;
  Visits visits_;
  Index working_set_bytes_;
  std::vector<RegionModel>& regions_;
  bool in_level_ = true;
};

void add_reduction(const ModelledSolve& solve, const char* name, Index calls, Index numbers,
                   std::vector<RegionModel>& regions) {
  if (calls == 0) return;
  const Work each{.messages = calls, .message_bytes = numbers * double_bytes};
  const Index ranks = volume(solve.plan.grid());
  regions.push_back(
      {.path = fmt::format("{}/{}", job_region, name),
       .calls = calls,
       .total = ranks * each,
       .busiest = each,
       .patterns = {{Traffic::allreduce, real(calls), double_bytes, models::groups_of(ranks, 1, ranks)}}});
}

/// One norm for each cycle, or two for each update; conjugate gradients need three sums, of four numbers in
/// all. A range has two numbers, a balance two sums, and a centring one.
void add_reductions(const ModelledSolve& solve, std::vector<RegionModel>& regions) {
  const Effort& effort = solve.effort;
  const Index norms = solve.plan.is_mixed() ? 2 * effort.updates : solve.cycles;
  const Index calls = solve.conjugate_gradients() ? 3 * solve.cycles + effort.true_residuals : norms;
  add_reduction(solve, "reduce", calls, calls + (solve.conjugate_gradients() ? solve.cycles : 0), regions);
  const Index sums = (effort.balances ? 2 : 0) + 4 * effort.corrections + effort.centrings;
  add_reduction(solve, "bound/reduce", effort.ranges + sums, 2 * effort.ranges + sums, regions);
  if (effort.checked) add_reduction(solve, "check/reduce", 1, 2, regions);

  const Copies& copies = effort.copies;
  if (copies.of_f == 0) return;
  const Index pairs = copies.of_f + copies.shifts_of_f + copies.ranges + (copies.of_guess ? 1 : 0);
  const Index singles = copies.tried_guess ? 2 : 1;  // The ranks also agree that the sizes are right.
  add_reduction(solve, "copy_in/reduce", pairs + singles, 2 * pairs + singles, regions);
  const Index means = solve.plan.singular() ? 1 : 0;
  add_reduction(solve, "copy_out/reduce", 1 + means, 2 + means, regions);
}

}  // namespace

Index fields_on(const Plan& plan, std::size_t index) {
  return 2 + (plan.levels()[index].fused ? 0 : 1) + (plan.choices().variable ? 4 : 0) +
         (index == 0 && plan.method() == Method::cg ? 4 : 0);
}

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
  if (volume(plan.grid()) > 1) add_reductions(solve, regions);
  return regions;
}

}  // namespace roofbeam::mg
