#include "miniapps/mg/model/regions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "miniapps/mg/model/grid_sums.hpp"

namespace roofbeam::models {
namespace {

/// How often each leg of a cycle runs on a level.
struct Visits {
  Index from_zero = 0;
  Index from_current = 0;
  Index from_coarser = 0;
  Index measured = 0;  ///< Those that end with the norm of the residual.

  Index all() const { return from_zero + from_current + from_coarser; }
};

Visits visits_to(const MultigridSetup& setup, Index level) {
  if (setup.conjugate_gradients) return {.from_zero = setup.cycles};
  const Index full = setup.full ? 1 : 0;
  // Full multigrid starts a cycle on every level, and those of the finer levels pass through.
  if (level > 0) return {.from_zero = setup.cycles + full * (level - 1), .from_coarser = full};
  const Index starts = 1 + setup.effort.corrections;
  return {starts - full, setup.cycles - starts, full, setup.cycles};
}

struct Exchanges {
  Index times = 0;
  Load each;
  Pattern pattern;
};

Index active_along(const MultigridAxis& axis) { return std::ranges::count_if(axis.owned, &Range::size); }

/// The formulas of one level.
class LevelModel {
 public:
  LevelModel(const MultigridSetup& setup, Index index, std::vector<RegionModel>& regions)
      : setup_(setup),
        index_(index),
        level_(setup.levels[index]),
        visits_(visits_to(setup, index)),
        regions_(regions) {}

  void add_cycles() const {
    const Index restrictions_of_f = setup_.full ? 1 : 0;
    if (level_.fused) {
      add_fused_legs();
      add("restrict", restrictions_of_f, restrictions_of_f * restriction(Work{2, double_bytes}));
    } else {
      add_separate_passes();
      add("restrict", visits_.all() + restrictions_of_f,
          (visits_.all() + restrictions_of_f) * restriction(Work{2, double_bytes}));
    }
    const Index halos = level_.fused ? visits_.from_current + visits_.all() : separate_halos();
    const Index margins = restrictions_of_f + (level_.fused ? 0 : visits_.all());
    add_exchanges("exchange",
                  {around(halos, level_.halo), around(margins, level_.margin),
                   between_levels(visits_.all() + restrictions_of_f, level_.down, Traffic::gather),
                   between_levels(visits_.all() + visits_.from_coarser, level_.up, Traffic::scatter)});
  }

  void add_direct_solve() const {
    const Index cells = level_.axes[0].cells * level_.axes[1].cells * level_.axes[2].cells;
    add("solve", visits_.all(), visits_.all() * for_cells(grown(0), cells * Work{2, double_bytes}));
  }

  /// For each iteration: three updates of a vector, three dot products, and one product with the operator.
  void add_conjugate_gradients() {
    in_level_ = false;
    const Index cycles = setup_.cycles;
    const Index checks = setup_.effort.true_residuals;
    const Index starts = 1 + setup_.effort.corrections;
    const Work product = setup_.variable ? Work{19, 5 * double_bytes} : residual(2, 2);
    const Work vectors = (2 * starts + 3 * cycles) * Work{3, 3 * double_bytes} +
                         2 * cycles * Work{2, 2 * double_bytes} + (cycles + checks) * Work{2, double_bytes};
    add("vectors", starts + 4 * cycles + checks, for_cells(grown(0), vectors));
    add("apply", cycles + checks, for_cells(grown(0), cycles * product + checks * residual(0, 3)));
    add_exchanges("exchange", {around((level_.fused ? 2 : 1) * cycles + checks, level_.halo)});
  }

  /// The residual is balanced once for u, and then for each correction: with u, and after it is added. Each
  /// balance takes two passes. At the end, f is restored. A centring takes two passes too.
  void add_error_bound() {
    in_level_ = false;
    const auto& [true_residuals, ranges, balances, corrections, centrings, guessed] = setup_.effort;
    const Index once = balances ? 1 : 0;
    const auto balance = [&](Index parts) {
      return Work{25 + 54 * parts, (4 + parts + (setup_.variable ? 3 : 0)) * double_bytes};
    };
    const Work work = ranges * Work{2, double_bytes} + once * (balance(1) + Work{2, 2 * double_bytes}) +
                      corrections * (balance(2) + Work{1, 3 * double_bytes} + balance(1)) +
                      centrings * Work{2, 3 * double_bytes};
    add("bound/cells", ranges + 3 * once + 5 * corrections + 2 * centrings, for_cells(grown(0), work));
    add_exchanges("bound/exchange", {around(2 * once + 3 * corrections, level_.halo)});
  }

 private:
  /// Each rank's cells with this many layers of ghosts, and the margin too if asked.
  Ranges grown(Index layers, bool with_margin = false) const {
    Ranges ranges;
    for (int a = 0; a < 3; ++a) {
      const MultigridAxis& axis = level_.axes[a];
      const Index by = layers + (with_margin ? axis.margin : 0);
      for (const Range own : axis.owned) {
        const Range wide{own.begin - by, own.end + by};
        if (!own.empty())
          ranges[a].push_back(
              axis.periodic ? wide : Range{std::max<Index>(0, wide.begin), std::min(axis.cells, wide.end)});
      }
    }
    return ranges;
  }

  /// For one cell: the residual and `further` flops, and so many words of traffic besides the coefficients.
  Work residual(Index further, Index words) const {
    return setup_.variable ? Work{14 + further, (words > 0 ? words + 4 : 0) * double_bytes}
                           : Work{11 + further, words * double_bytes};
  }
  Work relaxation(Index words) const { return residual(setup_.variable ? 2 : 1, words); }
  Index children() const { return Index{1} << std::ranges::count_if(level_.axes, &MultigridAxis::coarsens); }
  Work interpolation(Index words) const { return {9, words * double_bytes + double_bytes / children()}; }

  Load restriction(const Work& per_child) const {
    return for_cells({level_.axes[0].image, level_.axes[1].image, level_.axes[2].image},
                     children() * per_child + Work{5, double_bytes});
  }

  /// The last half sweep covers `last` layers of ghosts, and each before it one more. The pass goes through
  /// memory once.
  Load fused_sweeps(int leg, Index last, bool with_margin, Index words) const {
    const int half_sweeps = 2 * setup_.sweeps[leg];
    const int first_colour = leg == 1 && setup_.conjugate_gradients ? 1 : 0;
    Load load;
    for (int step = 0; step < half_sweeps; ++step) {
      load = load + for_colour(grown(last + half_sweeps - 1 - step, with_margin), (first_colour + step) % 2,
                               relaxation(step < 2 ? words : 0));
    }
    return load;
  }

  Load fused_way_up(bool measure) const {
    const Index last = measure ? 1 : 0;
    return for_cells(grown(last + Index{2} * setup_.sweeps[1]), interpolation(0)) +
           fused_sweeps(1, last, false, 3) + last * for_cells(grown(0), residual(2, 0));
  }

  void add_fused_legs() const {
    add("smooth_restrict", visits_.all(),
        visits_.from_current * fused_sweeps(0, 1, true, 3) +
            (visits_.from_zero + visits_.from_coarser) * fused_sweeps(0, 1, true, 2) +
            visits_.from_coarser * for_cells(grown(1 + Index{2} * setup_.sweeps[0], true), interpolation(0)) +
            visits_.all() * restriction(residual(2, 0)));
    add("interpolate_smooth", visits_.all(),
        visits_.measured * fused_way_up(true) + (visits_.all() - visits_.measured) * fused_way_up(false));
  }

  Index steps_of(int leg) const { return Index{setup_.red_black ? 2 : 1} * setup_.sweeps[leg]; }

  /// Before every step of the smoother but one from zero, and before every residual.
  Index separate_halos() const {
    return visits_.all() * (steps_of(0) + steps_of(1) + 1) + visits_.measured -
           (steps_of(0) > 0 ? visits_.from_zero : 0);
  }

  void add_separate_passes() const {
    const Index visits = visits_.all();
    const Work sweep = setup_.red_black ? relaxation(4) : residual(3, 3);
    add("smooth", visits * (steps_of(0) + steps_of(1)) + visits_.from_zero,
        visits * (setup_.sweeps[0] + setup_.sweeps[1]) * for_cells(grown(0), sweep) +
            visits_.from_zero * for_cells(grown(1), {0, double_bytes}));
    add("residual", visits + visits_.measured,
        for_cells(grown(0), visits * residual(0, 3) + visits_.measured * residual(2, 2)));
    add("interpolate", visits + visits_.from_coarser,
        for_cells(grown(0), visits * interpolation(2) + visits_.from_coarser * interpolation(1)));
  }

  /// Of the ranks that have cells on this level.
  RankAxis ranks_along(int a) const {
    const Index members = active_along(level_.axes[a]);
    const Index stride = (a < 2 ? setup_.grid[2] : 1) * (a < 1 ? setup_.grid[1] : 1);
    return {members, setup_.grid[a] / members * stride, 0, level_.axes[a].periodic};
  }

  Exchanges around(Index times, const std::vector<Route>& routes) const {
    Exchanges exchanges{times, for_routes(routes, true), {Traffic::halo, real(times)}};
    exchanges.pattern.bytes = real(exchanges.each.busiest.message_bytes);
    for (int a = 2; a >= 0; --a) {
      RankAxis& ranks = exchanges.pattern.axes.emplace_back(ranks_along(a));
      for (const Route& route : routes) {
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
  Exchanges between_levels(Index times, const std::vector<Route>& routes, Traffic traffic) const {
    if (!level_.gathers) return around(times, routes);
    Exchanges exchanges{times, for_routes(routes, false), {traffic, real(times)}};
    Index leaders = 1;
    for (int a = 2; a >= 0; --a) {
      const RankAxis all = ranks_along(a);
      const Index blocks = std::min(all.members, active_along(setup_.levels[index_ + 1].axes[a]));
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
                        .working_set_bytes = level_.working_set_bytes,
                        .steps = load.rows,
                        .fitted_as = index_ > 0 ? fmt::format("{}/coarser/{}", job_region, name) : ""});
  }

  const MultigridSetup& setup_;
  Index index_;
  const MultigridLevel& level_;
  Visits visits_;
  std::vector<RegionModel>& regions_;
  bool in_level_ = true;
};

RegionModel reductions(const MultigridSetup& setup, const char* name, Index calls, Index numbers) {
  const Work each{.messages = calls, .message_bytes = numbers * double_bytes};
  const Index ranks = volume(setup.grid);
  return {.path = fmt::format("{}/{}", job_region, name),
          .calls = calls,
          .total = ranks * each,
          .busiest = each,
          .patterns = {{Traffic::allreduce, real(calls), double_bytes, groups_of(ranks, 1, ranks)}}};
}

/// One norm for each cycle; conjugate gradients need three sums, of four numbers in all. A range has two
/// numbers, a balance two sums, and a centring one.
void add_reductions(const MultigridSetup& setup, std::vector<RegionModel>& regions) {
  const MultigridEffort& effort = setup.effort;
  const Index calls = setup.conjugate_gradients ? 3 * setup.cycles + effort.true_residuals : setup.cycles;
  regions.push_back(
      reductions(setup, "reduce", calls, calls + (setup.conjugate_gradients ? setup.cycles : 0)));
  const Index sums = (effort.balances ? 2 : 0) + 4 * effort.corrections + effort.centrings;
  if (effort.ranges + sums > 0)
    regions.push_back(reductions(setup, "bound/reduce", effort.ranges + sums, 2 * effort.ranges + sums));
}

}  // namespace

std::vector<RegionModel> multigrid_regions(const MultigridSetup& setup) {
  std::vector<RegionModel> regions;
  if (setup.cycles == 0) return regions;
  const Index coarsest = std::ssize(setup.levels) - 1;
  for (Index index = 0; index < coarsest; ++index) LevelModel(setup, index, regions).add_cycles();
  LevelModel(setup, coarsest, regions).add_direct_solve();
  if (setup.conjugate_gradients) LevelModel(setup, 0, regions).add_conjugate_gradients();
  LevelModel(setup, 0, regions).add_error_bound();
  if (volume(setup.grid) > 1) add_reductions(setup, regions);
  return regions;
}

}  // namespace roofbeam::models
