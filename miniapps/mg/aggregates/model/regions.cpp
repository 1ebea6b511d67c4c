#include "miniapps/mg/aggregates/model/regions.hpp"

#include <fmt/format.h>

#include "common/base/repeated_work.hpp"
#include "miniapps/mg/aggregates/model/typical.hpp"
#include "miniapps/mg/aggregates/plan/holders.hpp"
#include "miniapps/mg/aggregates/plan/levels.hpp"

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

Index graph_bytes(const LevelCensus& level) {
  const Quantities& most = level.most;
  return single_bytes * (13 * most[Q::slots] + 2 * (most[Q::earlier] + most[Q::later]) + most[Q::children]);
}

class SolveFormulas {
 public:
  SolveFormulas(const Plan& plan, Index cycles, const Effort& effort)
      : plan_(plan), cycles_(cycles), effort_(effort), census_(effort.census), grid_(census_.front()) {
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
      add("check/cells", sum_of_terms(grid_, 1, {{Q::nodes, {56, 3 * double_bytes}}}));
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
    const bool is_fused = fuses_stages(plan_);
    const auto add_pass = [&](const char* path, Index times, Index stages, Work work, Index gathers) {
      RegionModel model = sum_of_terms(pairs, times, {{Q::slots, work, gathers}});
      model.calls *= stages;
      model.lane_use = 2;
      model.waits_for_loads = true;
      add(path, model);
    };
    add_pass("grid/smooth_down", preconditionings, 5, in_words(7 + 3 * 19 + 20, is_fused ? 13 : 50), 0);
    add_pass("grid/smooth_up", preconditionings, 5, in_words(2 + 41 + 3 * 28 + 6, is_fused ? 16 : 48), 1);
    add_pass("grid/apply", cycles_, 2, in_words(50, is_fused ? 18 : 20), 0);
    add("grid/advance", sum_of_terms(grid_, cycles_, {{Q::slots, in_words(7, 8)}}));
    add_halo("grid/exchange", grid_, preconditionings, {Q::sent, Q::messages, Q::remote}, single_bytes, 9);
  }

  void add_residuals(const std::string& prefix, Index starts, Index refreshes) {
    add(prefix + "grid/residual", sum_of_terms(grid_, starts, {{Q::nodes, in_words(4, 5)}}));
    add(prefix + "grid/residual", sum_of_terms(grid_, refreshes, {{Q::nodes, in_words(101, 7)}}));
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
    add("copy_in/cells", sum_of_terms(grid_, 1 + guesses, {{Q::nodes, {4, double_bytes}}}));
    add("copy_in/cells", sum_of_terms(grid_, 1 + tries, {{Q::nodes, {12, 2 * double_bytes}}}));
    // The ranks also agree that the sizes are right.
    add_sums("copy_in/reduce", grid_, 2 + singular + guesses, 3 + 3 * singular + 2 * guesses);
    add_residuals("copy_in/", guesses, tries);
    if (!copies.of_u) return;
    add("copy_out/cells", sum_of_terms(grid_, singular, {{Q::nodes, {1, double_bytes}}}));
    add("copy_out/cells", sum_of_terms(grid_, 1, {{Q::nodes, {7, 2 * double_bytes}}}));
    add_sums("copy_out/reduce", grid_, 1 + singular, 2 + singular);
  }

  /// Every stored link is a step, since its value is gathered.
  void add_graph(std::size_t number, Index visits) {
    const LevelCensus& level = census_[number];
    const std::string prefix = fmt::format("graph_{}/", number);
    working_set_bytes_ = 0;
    for (std::size_t below = number; below < census_.size(); ++below)
      working_set_bytes_ += graph_bytes(census_[below]);
    const auto add_terms = [&](const char* name, Index times, std::initializer_list<CostTerm> terms) {
      RegionModel model = sum_of_terms(level, times, terms);
      model.lane_use = 2;
      model.waits_for_loads = true;
      add(prefix + name, model);
    };
    add_terms("restrict", visits, {{Q::children, in_words(1, 2), 1}, {Q::sums, in_words(0, 1)}});
    if (level.spacing != census_[number - 1].spacing) add_moves(prefix + "exchange", number, visits);
    if (number + 1 == census_.size()) {
      const Index nodes = level.total[Q::nodes];
      add(prefix + "solve", sum_of_terms(level, visits, {{Q::nodes, nodes * Work{2, double_bytes}}}));
      return;
    }
    const Index seconds = level.cycles_twice ? visits : 0;
    const Index cycles = visits + seconds;
    // The two sweeps and the residual read each link twice in all.
    add_terms("smooth", cycles,
              {{Q::slots, in_words(5, 11)}, {Q::earlier, in_words(5, 4), 2}, {Q::later, in_words(5, 4), 2}});
    add_terms("smooth", seconds, {{Q::slots, in_words(2, 2)}});
    add_terms("interpolate", cycles, {{Q::slots, in_words(2, 4), 1}});
    add_terms("apply", seconds,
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
  Index working_set_bytes_ = 0;
  std::vector<RegionModel> regions_;
};

}  // namespace

std::vector<RegionModel> model_regions(const Plan& plan, Index cycles, const Effort& effort) {
  return SolveFormulas(plan, cycles, effort).regions();
}

/// The steps are the links that a region visits, which decide its time.
std::vector<RegionModel> model_set_up(const Census& census, std::string_view parent) {
  const LevelCensus& grid = census.front();
  RegionModel links = sum_of_terms(grid, 1, {{Q::nodes, {10, 3 * double_bytes + 5 * single_bytes}}});
  RegionModel aggregate = sum_of_terms(grid, 1, {{Q::nodes, in_words(0, 8), 2}});
  RegionModel contract = sum_of_terms(grid, 1, {{Q::nodes, in_words(0, 5), 2}});
  RegionModel slice;
  RegionModel connect = sum_of_terms(grid, 1, {{Q::slots, in_words(0, 2), 1}});
  for (const LevelCensus& level : std::span(census).subspan(1)) {
    const auto add = [&](RegionModel& to, std::initializer_list<CostTerm> terms) {
      models::append(to, sum_of_terms(level, 1, terms));
    };
    // The rougher k is, the more nodes grow from seeds, and the more links their aggregates have.
    add(aggregate, {{Q::links, {}, 2}});
    add(contract, {{Q::nodes, in_words(0, 4)}, {Q::links, in_words(0, 2), 4}});
    add(slice, {{Q::nodes, in_words(0, 11)},
                {Q::links, in_words(0, 4), 3},
                {Q::slots, in_words(0, 5)},
                {Q::earlier, in_words(0, 2)},
                {Q::later, in_words(0, 2)}});
    add(connect, {{Q::sums, in_words(0, 4)}, {Q::children, in_words(0, 2)}});
    if (&level == &census.back()) break;
    add(aggregate, {{Q::nodes, in_words(0, 7)}, {Q::links, in_words(0, 2), 2}});
    add(contract, {{Q::nodes, in_words(0, 5)}, {Q::links, in_words(0, 2), 1}});
    add(connect, {{Q::slots, in_words(0, 4), 2}});
  }
  const Index last = census.back().total[Q::nodes];
  const Work elimination{.flops = last * last * last / 3};
  std::vector regions{links, aggregate, contract,
                      slice, connect,   {.total = elimination, .busiest = elimination}};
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
