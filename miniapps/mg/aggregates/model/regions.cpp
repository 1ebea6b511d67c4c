#include "miniapps/mg/aggregates/model/regions.hpp"

#include <fmt/format.h>

#include "common/base/repeated_work.hpp"
#include "miniapps/mg/aggregates/model/typical.hpp"
#include "miniapps/mg/aggregates/plan/holders.hpp"
#include "miniapps/mg/aggregates/plan/levels.hpp"
#include "miniapps/mg/aggregates/plan/teams.hpp"

namespace roofbeam::mg::aggregates {
namespace {

using models::Pattern;
using models::RegionModel;
using models::Traffic;
using Q = Quantity;

/// The work and the steps for each unit of one of a level's quantities.
struct CostTerm {
  std::size_t quantity;
  Work work;
  Index steps = 0;
};

constexpr Work in_words(Index flops, Index words) { return {flops, words * single_bytes}; }

RegionModel sum_of_terms(const LevelCensus& level, Index times, std::initializer_list<CostTerm> terms) {
  RegionModel model{.calls = times};
  for (const auto& [quantity, work, steps] : terms) {
    model.total += models::repeated(level.total[quantity] * work, real(times));
    model.busiest += times * level.most[quantity] * work;
    model.steps += times * level.most[quantity] * steps;
  }
  return model;
}

/// So many equal tasks on some of a rank's threads.
struct Dealing {
  int threads;
  int team;
  Index tasks;

  RegionModel applied_to(RegionModel model, Index teams_started) const {
    ThreadPhases phases(threads);
    phases.add_equal(1, tasks, team);
    model.thread_use = phases.thread_use();
    model.meetings = team > 1 ? teams_started : 0;
    return model;
  }
};

Dealing dealing_of_values(Index values, int threads) {
  return {threads, team_for_values(values, threads), values};
}

Index graph_bytes(const LevelCensus& level) {
  const Quantities& most = level.most;
  return single_bytes * (13 * most[Q::slots] + 2 * (most[Q::earlier] + most[Q::later]) + most[Q::children]);
}

class SolveFormulas {
 public:
  SolveFormulas(const Plan& plan, Index cycles, const Effort& effort)
      : plan_(plan),
        cycles_(cycles),
        effort_(effort),
        census_(effort.census),
        grid_(census_.front()),
        threads_(plan.target().threads) {
    working_set_bytes_ = CellGrid::bytes(largest_layout(plan));
  }

  std::vector<RegionModel> regions() && {
    const Index preconditionings = cycles_ + (effort_.estimated ? 1 : 0);
    add_passes(preconditionings);
    add_residuals("", effort_.guessed ? 0 : 1, effort_.true_residuals);
    // Each iteration has two sums and a maximum for its cycle, and two of each for its step.
    add_sums("reduce", grid_, 2 * preconditionings + 3 * cycles_, 2 * preconditionings + 4 * cycles_);
    add_copies();
    if (effort_.checked) {
      add_over_cells("check/cells", 1, {56, 3 * double_bytes});
      add_halo_of_cells("check/", 1);
      add_sums("check/reduce", grid_, 1, 2);
    }
    Index visits = preconditionings;
    for (std::size_t level = 1; level < census_.size(); ++level) {
      add_graph(level, visits);
      visits *= census_[level].cycles_twice ? 2 : 1;
    }
    return std::move(regions_);
  }

 private:
  /// For a red and a black cell, a half sweep takes 19 flops on the way down and 28 on the way up, where the
  /// first takes 41.
  void add_passes(Index preconditionings) {
    LevelCensus pairs = grid_;
    pairs.total[Q::slots] /= 2;
    pairs.most[Q::slots] /= 2;
    const PassSchedule schedule(largest_layout(plan_), plan_.target(), threads_);
    const Dealing by_chunks{threads_, schedule.team(), schedule.chunks()};
    const Index steps = schedule.step() > 1 ? schedule.slab_of(0).size() / schedule.step() : 0;
    // The words are those of fused stages, and those that the rims of each later stage take besides.
    const auto add_pass = [&](const char* path, Index times, Index stages, Work work, Index gathers,
                              const std::array<Index, 4>& of_rims) {
      RegionModel model = sum_of_terms(pairs, times, {{Q::slots, work, gathers}});
      for (std::size_t i = 0; i < of_rims.size(); ++i)
        models::append(model, sum_of_terms(pairs, times, {{Q::rims_1 + i, in_words(0, of_rims[i])}}));
      model.calls *= stages;
      add_kernel(path, by_chunks.applied_to(model, times * (stages + steps)));
    };
    add_pass("grid/smooth_down", preconditionings, 5, in_words(7 + 3 * 19 + 20, 13), 0, {7, 10, 10, 10});
    add_pass("grid/smooth_up", preconditionings, 5, in_words(2 + 41 + 3 * 28 + 6, 16), 1, {1, 9, 11, 11});
    add_pass("grid/apply", cycles_, 2, in_words(50, 18), 0, {2});
    add("grid/advance",
        by_chunks.applied_to(sum_of_terms(grid_, cycles_, {{Q::slots, in_words(7, 8)}}), cycles_));
    add_halo("grid/exchange", grid_, preconditionings, {Q::sent, Q::messages, Q::remote}, single_bytes, 9);
  }

  void add_residuals(const std::string& prefix, Index starts, Index refreshes) {
    add_over_cells(prefix + "grid/residual", starts, in_words(4, 5));
    add_over_cells(prefix + "grid/residual", refreshes, in_words(101, 7));
    add_halo_of_cells(prefix, refreshes);
    add_sums(prefix + "reduce", grid_, starts + 2 * refreshes, starts + 5 * refreshes);
  }

  /// A field's range is found before it is copied.
  void add_copies() {
    const Copies& copies = effort_.copies;
    if (copies.of_f == 0) return;
    const Index singular = plan_.singular() ? 1 : 0;
    const Index guesses = copies.of_guess ? 1 : 0;
    const Index tries = copies.tried_guess ? 1 : 0;
    add_over_cells("copy_in/cells", 1 + guesses, {4, double_bytes});
    add_over_cells("copy_in/cells", 1 + tries, {12, 2 * double_bytes});
    // The ranks also agree that the sizes are right.
    add_sums("copy_in/reduce", grid_, 2 + singular + guesses, 3 + 3 * singular + 2 * guesses);
    add_residuals("copy_in/", guesses, tries);
    if (!copies.of_u) return;
    add_over_cells("copy_out/cells", singular, {1, double_bytes});
    add_over_cells("copy_out/cells", 1, {7, 2 * double_bytes});
    add_sums("copy_out/reduce", grid_, 1 + singular, 2 + singular);
  }

  /// Every stored link is a step, since its value is gathered.
  void add_graph(std::size_t number, Index visits) {
    const LevelCensus& level = census_[number];
    const std::string prefix = fmt::format("graph_{}/", number);
    working_set_bytes_ = 0;
    for (std::size_t below = number; below < census_.size(); ++below)
      working_set_bytes_ += graph_bytes(census_[below]);
    const Index slots = level.most[Q::slots];
    const Dealing by_parts{threads_, team_for_slots(slots, threads_), ceil_div(slots, slots_in_part)};
    const Dealing by_windows{threads_, by_parts.team, level.most[Q::windows]};
    const Dealing by_sums{threads_, team_for_slots(level.most[Q::sums], threads_), level.most[Q::sums]};
    // The terms are for so many tasks.
    const auto add_terms = [&](const char* name, Index times, const Dealing& dealing, Index tasks,
                               std::initializer_list<CostTerm> terms) {
      RegionModel model = dealing.applied_to(sum_of_terms(level, times, terms), times * tasks);
      model.calls *= tasks;
      add_kernel(prefix + name, model);
    };
    add_terms("restrict", visits, by_sums, 1, {{Q::children, in_words(1, 2), 1}, {Q::sums, in_words(0, 1)}});
    if (level.spacing != census_[number - 1].spacing) add_moves(prefix + "exchange", number, visits);
    if (number + 1 == census_.size()) {
      const Index nodes = level.total[Q::nodes];
      const RegionModel solve = sum_of_terms(level, visits, {{Q::nodes, nodes * Work{2, double_bytes}}});
      add(prefix + "solve", Dealing{threads_, 1, 1}.applied_to(solve, 0));
      return;
    }
    const Index seconds = level.cycles_twice ? visits : 0;
    const Index cycles = visits + seconds;
    // The two sweeps and the residual read each link twice in all.
    const CostTerm earlier_in_sweeps{Q::earlier, in_words(5, 4), 2};
    const CostTerm later_in_sweeps{Q::later, in_words(3, 2), 1};
    add_terms("smooth", visits, by_windows, 2,
              {{Q::slots, in_words(5, 9)}, earlier_in_sweeps, later_in_sweeps});
    add_terms("smooth", seconds, by_windows, 2,
              {{Q::slots, in_words(7, 11)}, earlier_in_sweeps, later_in_sweeps});
    add_terms("smooth", cycles, by_parts, 1, {{Q::slots, in_words(0, 2)}, {Q::later, in_words(2, 2), 1}});
    add_terms("interpolate", cycles, by_parts, 1, {{Q::slots, in_words(2, 4), 1}});
    add_terms("apply", seconds, by_parts, 3,
              {{Q::slots, in_words(15, 11)}, {Q::earlier, in_words(3, 2), 1}, {Q::later, in_words(8, 4), 2}});
    add_halo(prefix + "exchange", level, 2 * cycles + 2 * seconds, {Q::sent, Q::messages, Q::remote},
             single_bytes);
    add_sums(prefix + "reduce", level, 2 * seconds, 5 * seconds);
  }

  void add_halo_of_cells(const std::string& prefix, Index times) {
    add_halo(prefix + "grid/exchange", grid_, times, {Q::sent_cells, Q::cell_messages, Q::remote_cells},
             double_bytes);
  }

  models::RankAxis holders_along(const LevelCensus& level, int axis) const {
    const Index stride = (axis < 2 ? plan_.grid()[2] : 1) * (axis < 1 ? plan_.grid()[1] : 1);
    return {Holders(plan_, level.spacing).shape()[axis], stride * level.spacing[axis], 0,
            plan_.levels().front().axes[axis].periodic()};
  }

  /// The quantities are the values packed, the messages and their values, over so many `rounds`. Only the
  /// grid unpacks.
  void add_halo(const std::string& path, const LevelCensus& level, Index times,
                const std::array<std::size_t, 3>& quantities, Index value_bytes, Index rounds = 1) {
    const auto [sent, messages, remote] = quantities;
    if (level.total[sent] == 0) return;
    const Index copies = &level == &grid_ ? 2 : 1;
    RegionModel model = sum_of_terms(level, times,
                                     {{sent, {.bytes = copies * (2 * value_bytes + single_bytes)}, copies},
                                      {messages, {.messages = 1}},
                                      {remote, {.message_bytes = value_bytes}}});
    model.calls *= rounds;
    model = dealing_of_values(level.most[sent] / rounds, threads_).applied_to(model, copies * model.calls);
    model.mark_as_exchanged();
    if (model.total.messages > 0) {
      Pattern& pattern = model.patterns.emplace_back(
          Pattern{Traffic::halo, real(model.calls), real(level.most[remote] * value_bytes) / real(rounds)});
      for (int axis = 2; axis >= 0; --axis) {
        models::RankAxis& ranks = pattern.axes.emplace_back(holders_along(level, axis));
        // Thin, since next to nothing crosses edges and corners.
        ranks.reach = 1e-3 * real(ranks.members) / real(plan_.levels().front().shape()[axis]);
      }
    }
    add(path, model);
  }

  /// To the holders and back.
  void add_moves(const std::string& path, std::size_t number, Index visits) {
    const LevelCensus& level = census_[number];
    RegionModel model = sum_of_terms(level, 2 * visits,
                                     {{Q::taken, in_words(0, 3), 1},
                                      {Q::moves, {.messages = 1}},
                                      {Q::moved, {.message_bytes = single_bytes}}});
    model = dealing_of_values(level.most[Q::taken], threads_).applied_to(model, model.calls);
    // A holder sends only on the way back.
    model.busiest.messages /= 2;
    model.busiest.message_bytes /= 2;
    model.mark_as_exchanged();
    std::vector<models::RankAxis> axes;
    for (int axis = 2; axis >= 0; --axis) {
      const models::RankAxis givers = holders_along(census_[number - 1], axis);
      const models::RankAxis holders = holders_along(level, axis);
      axes.push_back({std::min(givers.members, holders.stride / givers.stride), givers.stride, 1});
      axes.push_back({givers.members / axes.back().members, holders.stride});
    }
    std::erase_if(axes, [](const models::RankAxis& axis) { return axis.members == 1; });
    for (const Traffic traffic : {Traffic::gather, Traffic::scatter}) {
      if (model.total.messages > 0)
        model.patterns.push_back({traffic, real(visits), real(level.most[Q::moved] * single_bytes), axes});
    }
    add(path, model);
  }

  void add_sums(const std::string& path, const LevelCensus& level, Index calls, Index numbers) {
    const Index ranks = level.total[Q::reducers];
    if (ranks == 0) return;
    RegionModel model =
        sum_of_terms(level, 1, {{Q::reducers, {.messages = calls, .message_bytes = numbers * double_bytes}}});
    model.calls = calls;
    const Index all = plan_.ranks();
    model.patterns = {{Traffic::allreduce, real(calls), double_bytes,
                       ranks == all ? models::groups_of(all, 1, all)
                                    : std::vector{models::RankAxis{ranks, all / ranks, 1}}}};
    add(path, model);
  }

  void add_over_cells(const std::string& path, Index times, const Work& for_a_cell) {
    add(path, dealing_of_values(grid_.most[Q::nodes], threads_)
                  .applied_to(sum_of_terms(grid_, times, {{Q::nodes, for_a_cell}}), times));
  }

  void add_kernel(const std::string& path, RegionModel model) {
    model.lane_use = 2;
    model.waits_for_loads = true;
    add(path, std::move(model));
  }

  /// To the region of that path, if there is one already.
  void add(const std::string& path, RegionModel model) {
    if (model.calls == 0) return;
    model.path = fmt::format("{}/{}", models::job_region, path);
    model.working_set_bytes = working_set_bytes_;
    if (path.starts_with("graph_"))
      model.fitted_as = fmt::format("{}/graphs{}", models::job_region, path.substr(path.find('/')));
    const auto known = std::ranges::find(regions_, model.path, &RegionModel::path);
    if (known == regions_.end()) {
      regions_.push_back(std::move(model));
    } else {
      known->calls += model.calls;
      models::append(*known, model);
    }
  }

  const Plan& plan_;
  Index cycles_;
  const Effort& effort_;
  const Census& census_;
  const LevelCensus& grid_;
  int threads_;
  Index working_set_bytes_ = 0;
  std::vector<RegionModel> regions_;
};

}  // namespace

std::vector<RegionModel> model_regions(const Plan& plan, Index cycles, const Effort& effort) {
  return SolveFormulas(plan, cycles, effort).regions();
}

/// The steps are the links that a region visits, which decide its time.
std::vector<RegionModel> model_set_up(const Census& census, int threads, std::string_view parent) {
  const LevelCensus& grid = census.front();
  RegionModel links =
      dealing_of_values(grid.most[Q::nodes], threads)
          .applied_to(sum_of_terms(grid, 1, {{Q::nodes, {10, 3 * double_bytes + 5 * single_bytes}}}), 4);
  RegionModel aggregate;
  RegionModel contract;
  RegionModel slice;
  RegionModel connect;
  for (std::size_t number = 1; number < census.size(); ++number) {
    const LevelCensus& fine = census[number - 1];
    const LevelCensus& level = census[number];
    const auto add = [&](RegionModel& to, std::size_t jobs, Index teams,
                         std::initializer_list<CostTerm> of_fine, std::initializer_list<CostTerm> of_level) {
      RegionModel model = sum_of_terms(fine, 1, of_fine);
      models::append(model, sum_of_terms(level, 1, of_level));
      const Dealing dealing{threads, threads_worth_waking(level.most[jobs], 1, threads), level.most[jobs]};
      models::append(to, dealing.applied_to(model, teams));
    };
    const bool is_first = number == 1;
    // The rougher k is, the more nodes grow from seeds, and the more links their aggregates have.
    add(aggregate, Q::pieces, 2,
        {{Q::nodes, in_words(0, is_first ? 8 : 7), is_first ? 2 : 0}, {Q::links, in_words(0, 2), 2}},
        {{Q::links, {}, 2}});
    add(contract, Q::pieces, 1, {{Q::nodes, in_words(0, 5), is_first ? 2 : 0}, {Q::links, in_words(0, 2), 1}},
        {{Q::nodes, in_words(0, 4)}, {Q::links, in_words(0, 2), 4}});
    add(slice, Q::windows, 3, {},
        {{Q::nodes, in_words(0, 11)},
         {Q::links, in_words(0, 4), 3},
         {Q::slots, in_words(0, 5)},
         {Q::earlier, in_words(0, 2)},
         {Q::later, in_words(0, 2)}});
    add(connect, Q::pieces, 6, {{Q::slots, in_words(0, is_first ? 2 : 4), is_first ? 1 : 2}},
        {{Q::sums, in_words(0, 4)}, {Q::children, in_words(0, 2)}});
  }
  const Index last = census.back().total[Q::nodes];
  const Work elimination{.flops = last * last * last / 3};
  std::vector regions{links,    aggregate,
                      contract, slice,
                      connect,  {.total = elimination, .busiest = elimination, .thread_use = 1.0 / threads}};
  const std::array names{"links", "aggregate", "contract", "slice", "connect", "eliminate"};
  const Index graphs = std::ssize(census) - 1;
  const std::array<Index, 6> calls{2, graphs, graphs, graphs, graphs, 1};
  for (std::size_t i = 0; i < names.size(); ++i) {
    regions[i].path = fmt::format("{}/coarsen/{}", parent, names[i]);
    regions[i].calls = calls[i];
    regions[i].working_set_bytes = regions[i].busiest.bytes;
  }
  return regions;
}

Index array_bytes(const Plan& plan, const Census& census) {
  const CellLayout layout = largest_layout(plan);
  // With the grid's parents, and the lists and buffers of its three halos.
  Index bytes = CellGrid::bytes(layout) + single_bytes * (layout.floats + 10 * census[0].most[Q::sent_cells]);
  for (const LevelCensus& level : std::span(census).subspan(1)) bytes += graph_bytes(level);
  return bytes;
}

}  // namespace roofbeam::mg::aggregates
