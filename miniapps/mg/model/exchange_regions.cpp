#include "miniapps/mg/model/exchange_regions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "miniapps/mg/plan/tiling.hpp"

namespace roofbeam::mg {
namespace {

using models::job_region;
using models::Pattern;
using models::RankAxis;
using models::RegionModel;
using models::Traffic;

struct Exchanges {
  Index times = 0;
  Load each;
  Pattern pattern;
};

Index active_along(const LevelAxis& axis) { return std::ranges::count_if(axis.owned, &Range::size); }

/// The formulas of one level's exchanges.
class LevelExchanges : public LevelRegions {
 public:
  using LevelRegions::LevelRegions;

  void add_cycles() const {
    const Index updates = index_ == 0 ? solve_.effort.updates : 0;
    const Index halos =
        measured_apart() + (level_.fused ? updates + visits_.from_current + visits_.all() : separate_halos());
    const Index margins = restrictions_of_f() + (level_.fused ? 0 : visits_.all());
    add_exchanges(
        "exchange",
        {around(halos, halo_routes(level_)), around(updates, face_routes(level_)),
         around(margins, margin_routes(level_)),
         between_levels(visits_.all() + restrictions_of_f(), down_routes(level_, next()), Traffic::gather),
         between_levels(visits_.all() + visits_.from_coarser, up_routes(level_, next()), Traffic::scatter)});
  }

  void add_conjugate_gradients() {
    leave_level();
    const Index products = (level_.fused ? 2 : 1) * solve_.cycles + solve_.effort.true_residuals;
    add_exchanges("exchange", {around(products, halo_routes(level_))});
  }

  void add_error_bound() {
    in_level_ = false;
    const Index halos = (solve_.effort.balances ? 2 : 0) + 3 * solve_.effort.corrections;
    add_exchanges("bound/exchange", {around(halos, halo_routes(level_))});
  }

  void add_copies_and_check() {
    leave_level();
    const auto halo = plan_.is_mixed() ? face_routes(level_) : halo_routes(level_);
    const Copies& copies = solve_.effort.copies;
    const Index tries = copies.tried_guess ? 1 : 0;
    add_exchanges("copy_in/exchange", {around(std::min<Index>(copies.of_f, 1) + tries, halo)});
    if (solve_.effort.checked) add_exchanges("check/exchange", {around(1, halo)});
  }

 private:
  const LevelPlan& next() const { return plan_.levels()[index_ + 1]; }

  /// Before every step of the smoother but one from zero, and before the residual that is restricted.
  Index separate_halos() const {
    return visits_.all() * (steps_of(0) + steps_of(1) + 1) - (steps_of(0) > 0 ? visits_.from_zero : 0);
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

  /// An exchange packs, copies what stays on the rank, and unpacks. Returns how many teams or kernels that
  /// starts.
  Index add_copying(Index times, const Work& each, ThreadPhases& phases) const {
    const Index sent = each.message_bytes / word_;
    Index teams = 0;
    for (const Index cells : {sent, each.bytes / (2 * word_) - 2 * sent, sent}) {
      const int team = threads_for_halo(cells, plan_.target().threads);
      phases.add_equal(real(times * cells), team);
      if (plan_.target().is_gpu() ? cells > 0 : team > 1) ++teams;
    }
    return teams;
  }

  void add_exchanges(const char* name, const std::vector<Exchanges>& exchanges) const {
    Index calls = 0;
    Load load;
    std::vector<Pattern> patterns;
    ThreadPhases phases(plan_.target().threads);
    Index teams = 0;
    for (const auto& [times, each, pattern] : exchanges) {
      if (each.total == Work{}) continue;
      calls += times;
      load = load + times * each;
      teams += times * add_copying(times, each.busiest, phases);
      if (times * each.total.messages > 0) patterns.push_back(pattern);
    }
    if (calls == 0) return;
    add(name, calls, load);
    regions_.back().patterns = patterns;
    regions_.back().thread_use = phases.thread_use();
    regions_.back().meetings = teams;
    regions_.back().mark_as_exchanged();
    if (load.total.message_bytes / least_bytes_in_place >= load.total.messages)
      regions_.back().passage = models::Passage::in_place;
  }
};

void add_reduction(const ModelledSolve& solve, const char* name, Index calls, Index numbers,
                   std::vector<RegionModel>& regions) {
  if (calls == 0) return;
  const Work each{.messages = calls, .message_bytes = numbers * double_bytes};
  const Index ranks = solve.plan.ranks();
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

void add_exchange_regions(const ModelledSolve& solve, std::vector<RegionModel>& regions) {
  if (solve.cycles > 0) {
    for (Index index = 0; index + 1 < std::ssize(solve.plan.levels()); ++index)
      LevelExchanges(solve, index, regions).add_cycles();
    if (solve.conjugate_gradients()) LevelExchanges(solve, 0, regions).add_conjugate_gradients();
  }
  LevelExchanges(solve, 0, regions).add_error_bound();
  LevelExchanges(solve, 0, regions).add_copies_and_check();
  if (solve.plan.ranks() > 1) add_reductions(solve, regions);
}

}  // namespace roofbeam::mg
