#include "miniapps/combi/model/regions.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <span>

#include "miniapps/combi/plan/plan.hpp"

namespace roofbeam::models {
namespace {

using combi::allreduce_values;
using Axes = std::vector<SplitAxis>;
using Table = std::vector<std::vector<Index>> SplitAxis::*;

/// A grid has all levels up to its own, and a subspace only its own.
struct Fields {
  std::span<const std::vector<int>> levels;
  bool are_grids;
};

Index ranks_of(const Axes& axes) {
  return std::accumulate(axes.begin(), axes.end(), Index{1},
                         [](Index ranks, const SplitAxis& axis) { return ranks * axis.parts(); });
}

/// A field's points along an axis, in every `step`-th of some parts.
Index along(const SplitAxis& axis, Table table, int level, bool is_grid, Index first, Index end,
            Index step = 1) {
  Index points = 0;
  for (int each = is_grid ? 0 : level; each <= level; ++each) {
    for (Index part = first; part < end; part += step) points += (axis.*table)[each][part];
  }
  return points;
}

/// Summed over all ranks or, given the common decomposition, over the leaders.
Index points_of(const Axes& axes, Table table, const Fields& fields, const Axes* common = nullptr) {
  Index total = 0;
  for (const std::vector<int>& level : fields.levels) {
    Index points = 1;
    for (std::size_t a = 0; a < axes.size(); ++a)
      points *= along(axes[a], table, level[a], fields.are_grids, 0, axes[a].parts(),
                      common == nullptr ? 1 : axes[a].parts() / (*common)[a].parts());
    total += points;
  }
  return total;
}

/// A rank's own points. With `any`, it stops at the first field that has some.
Index points_at(const Axes& axes, const Fields& fields, Index rank, bool any) {
  Index total = 0;
  for (std::size_t i = 0; i < fields.levels.size() && (!any || total == 0); ++i) {
    Index points = 1;
    Index rest = rank;
    for (std::size_t a = 0; a < axes.size(); rest /= axes[a++].parts())
      points *= along(axes[a], &SplitAxis::owned, fields.levels[i][a], fields.are_grids,
                      rest % axes[a].parts(), rest % axes[a].parts() + 1);
    total += points;
  }
  return total;
}

bool leads(const Axes& axes, const Axes& common, Index rank) {
  for (std::size_t a = 0; a < axes.size(); rank /= axes[a++].parts()) {
    if (rank % axes[a].parts() % (axes[a].parts() / common[a].parts()) != 0) return false;
  }
  return true;
}

/// Each ghost slice is packed, sent and unpacked. A rank is taken to get those of a side from one neighbour.
Work ghost_work(const Axes& axes, const Fields& fields, std::size_t a) {
  Index values = 0;
  Index most_ghosts = 0;
  for (const std::vector<int>& level : fields.levels) {
    const auto all = [&](std::size_t b, Table table) {
      return along(axes[b], table, level[b], fields.are_grids, 0, axes[b].parts());
    };
    Index slices = all(a, &SplitAxis::held) - all(a, &SplitAxis::owned);
    most_ghosts = std::max(most_ghosts, slices);
    for (std::size_t b = 0; b < axes.size(); ++b) slices *= b == a ? 1 : all(b, &SplitAxis::held);
    values += slices;
  }
  const Index parts = axes[a].parts();
  return {0, 4 * values * double_bytes, std::min(most_ghosts, 2 * (parts - 1)) * (ranks_of(axes) / parts),
          values * double_bytes};
}

Work ghost_work(const Axes& axes, const Fields& fields) {
  Work work;
  for (std::size_t a = 0; a < axes.size(); ++a) work += ghost_work(axes, fields, a);
  return work;
}

/// Three flops for each point and each axis along which it has parents.
Index transform_flops(const Axes& axes, const LevelList& grids) {
  Index flops = 0;
  for (const std::vector<int>& level : grids) {
    const Index points = points_of(axes, &SplitAxis::held, {std::span(&level, 1), true});
    for (std::size_t a = 0; a < axes.size(); ++a) {
      const auto up_to = [&](int last) {
        return along(axes[a], &SplitAxis::held, last, true, 0, axes[a].parts());
      };
      flops += 3 * points / up_to(level[a]) * (up_to(level[a]) - up_to(0));
    }
  }
  return flops;
}

Work divided(const Work& work, Index ranks) {
  return {ceil_div(work.flops, ranks), ceil_div(work.bytes, ranks), ceil_div(work.messages, ranks),
          ceil_div(work.message_bytes, ranks)};
}

class StepModel {
 public:
  explicit StepModel(const CombinationSetup& setup)
      : setup_(setup),
        exchanged_{std::span(setup.summed).first(setup.exchanged), false},
        exchanged_values_(points_of(setup.common, &SplitAxis::owned, exchanged_)),
        leaders_(ranks_of(setup.common)) {
    for (const CombinationGroup& group : setup.groups) ranks_ += ranks_of(group.axes);
    for (Index leader = 0; leader < leaders_ && setup.variant != 3; ++leader) {
      const Index values = points_at(setup.common, exchanged_, leader, false);
      reductions_ += ceil_div(values, allreduce_values);
      most_of_a_leader_ = std::max(most_of_a_leader_, values);
    }
  }

  std::vector<RegionModel> regions() {
    for (const CombinationGroup& group : setup_.groups) add_group(group);
    std::vector<RegionModel> all;
    for (const char* name :
         {"gather", "ghosts", "hierarchize", "copy", "allreduce", "scatter", "dehierarchize"}) {
      if (const RegionModel& model = by_name_[name]; !model.path.empty()) all.push_back(model);
    }
    return all;
  }

 private:
  /// `sharers` of the group's ranks do the work in equal parts.
  void add(const std::string& name, const Work& work, Index sharers, std::vector<Pattern> patterns = {}) {
    if (work == Work{}) return;
    RegionModel& model = by_name_[name];
    model.path = "job/" + name;
    model.total += work;
    const Work one = divided(work, sharers);
    if (one.bytes + one.message_bytes <= model.busiest.bytes + model.busiest.message_bytes) return;
    model.busiest = one;
    model.working_set_bytes = working_set_;
    model.patterns = std::move(patterns);
  }

  /// One axis after the other, in all groups at once. `axes` are the group's or the common ones.
  void add_ghosts(const CombinationGroup& group, const Axes& axes, const Fields& grids) {
    Work all;
    std::vector<Pattern> patterns;
    for (const Fields& fields : {grids, exchanged_}) {
      Index stride = 1;
      for (std::size_t a = 0; a < axes.size(); stride *= group.axes[a++].parts()) {
        const Work work = ghost_work(axes, fields, a);
        all += work;
        if (work.messages == 0) continue;
        const Index parts = axes[a].parts();
        const Index senders =
            ranks_of(axes) / parts * std::min(parts, work.messages * parts / ranks_of(axes));
        patterns.push_back({Traffic::shift, 1, real(work.message_bytes) / real(std::max<Index>(1, senders)),
                            groups_of(parts, stride * group.axes[a].parts() / parts, ranks_)});
      }
    }
    add("ghosts", all, ranks_of(axes), patterns);
  }

  void add_group(const CombinationGroup& group) {
    const Index team = ranks_of(group.axes) / leaders_;
    const bool gathers_grids = setup_.variant == 1 && team > 1;
    const Axes& axes = gathers_grids ? setup_.common : group.axes;
    const Index workers = ranks_of(axes);
    const Fields grids{group.grids, true};
    const Index points = points_of(axes, &SplitAxis::held, grids);
    Index summed = 0;
    for (std::size_t i = 0; i < setup_.summed.size(); ++i)
      summed +=
          group.holders[i] * points_of(axes, &SplitAxis::held, {std::span(&setup_.summed[i], 1), false});
    working_set_ = points / workers * double_bytes;
    const Index flops = transform_flops(axes, group.grids);
    add("hierarchize", {flops + 2 * summed, 2 * (points + summed) * double_bytes}, workers);
    add("dehierarchize", {flops, (2 * points + summed) * double_bytes}, workers);
    // Every point is moved between its grid, a block and the sparse grid, whether it has parents or not.
    for (const char* name : {"hierarchize", "dehierarchize"})
      by_name_[name].steps = std::max(by_name_[name].steps, points / workers);
    add_ghosts(group, axes, grids);

    if (gathers_grids) add_gather(group, grids, team);
    if (setup_.exchanged == 0) return;
    if (setup_.variant == 3) {
      add_joint_reduction(workers);
      return;
    }
    if (gathers_grids && leaders_ > 1) add("copy", {.bytes = 4 * exchanged_values_ * double_bytes}, leaders_);
    if (!gathers_grids && workers > 1) add_gather(group, exchanged_, team);
    const Index groups = std::ssize(setup_.groups);
    const double pieces = real(std::max<Index>(1, ceil_div(most_of_a_leader_, allreduce_values)));
    add("allreduce", {0, 0, reductions_, exchanged_values_ * double_bytes}, leaders_,
        {{Traffic::allreduce,
          pieces,
          real(most_of_a_leader_ * double_bytes) / pieces,
          {{leaders_, std::max<Index>(1, ranks_ / groups / leaders_)}, {groups, ranks_ / groups, 1}}}});
  }

  /// A leader copies its own part. The others' parts are packed, sent and unpacked.
  void add_gather(const CombinationGroup& group, const Fields& fields, Index team) {
    const Index kept = points_of(group.axes, &SplitAxis::owned, fields, &setup_.common);
    const Index sent = points_of(group.axes, &SplitAxis::owned, fields) - kept;
    Index messages = 0;
    for (Index rank = 0; team > 1 && rank < team * leaders_; ++rank)
      messages +=
          !leads(group.axes, setup_.common, rank) && points_at(group.axes, fields, rank, true) > 0 ? 1 : 0;
    Pattern teams{Traffic::scatter, 1, real(sent * double_bytes) / real(leaders_)};
    Index stride = 1;
    for (std::size_t a = 0; a < group.axes.size(); stride *= group.axes[a++].parts()) {
      const Index members = group.axes[a].parts() / setup_.common[a].parts();
      teams.axes.insert(teams.axes.end(),
                        {{members, stride, 1}, {setup_.common[a].parts(), stride * members}});
    }
    std::erase_if(teams.axes, [](const RankAxis& axis) { return axis.members == 1; });
    for (const auto& [name, traffic] :
         {std::pair{"gather", Traffic::gather}, {"scatter", Traffic::scatter}}) {
      teams.traffic = traffic;
      add(name, {0, (2 * kept + 4 * sent) * double_bytes, messages, sent * double_bytes}, leaders_,
          std::vector(team > 1 ? 1 : 0, teams));
    }
  }

  /// A group sums its ranks' share of all values, and sends out the rest and then that share.
  void add_joint_reduction(Index ranks) {
    const Index others = std::ssize(setup_.groups) - 1;
    const Index share = std::llround(static_cast<double>(exchanged_values_) * static_cast<double>(ranks) /
                                     static_cast<double>(ranks_));
    const Index sent_bytes = (exchanged_values_ + (others - 1) * share) * double_bytes;
    add("allreduce",
        {others * share, (4 * exchanged_values_ + 3 * others * share) * double_bytes,
         2 * others * setup_.refinement_cells, sent_bytes},
        ranks,
        {{Traffic::all_to_all, 2, real(sent_bytes) / real(2 * ranks),
          groups_of(others + 1, ranks_ / (others + 1), ranks_)}});
  }

  const CombinationSetup& setup_;
  Fields exchanged_;
  Index exchanged_values_;
  Index leaders_;
  Index ranks_ = 0;
  Index reductions_ = 0;
  Index most_of_a_leader_ = 0;
  Index working_set_ = 0;
  std::map<std::string, RegionModel> by_name_;
};

/// The paper's m, n and N, the last in bytes.
std::array<Index, 3> largest_team(const CombinationSetup& setup) {
  Index ranks = 1;
  for (const CombinationGroup& group : setup.groups) ranks = std::max(ranks, ranks_of(group.axes));
  return {ranks, ranks_of(setup.common),
          double_bytes * points_of(setup.common, &SplitAxis::owned,
                                   {std::span(setup.summed).first(setup.exchanged), false})};
}

}  // namespace

std::vector<RegionModel> CombinationSetup::regions() const { return StepModel(*this).regions(); }

Index CombinationSetup::array_bytes(Index copies) const {
  const Index leaders = ranks_of(common);
  const Index of_leader = largest_team(*this)[2] / double_bytes / leaders;
  Index most = 0;
  for (const CombinationGroup& group : groups) {
    const Index ranks = ranks_of(group.axes);
    const Index team = ranks / leaders;
    const Index grids = points_of(group.axes, &SplitAxis::held, {group.grids, true}) / ranks;
    const Index sparse = copies * points_of(group.axes, &SplitAxis::held, {summed, false}) / ranks;
    const Index messages =
        2 * ghost_work(group.axes, {group.grids, true}).message_bytes / double_bytes / ranks;
    // The ghosts pass through the sparse grid's memory if they fit.
    Index values = grids + sparse + (messages > sparse / copies ? messages : 0);
    if (variant == 3) values += 2 * of_leader / team;
    if (variant != 3 && ranks > 1) values += team > 1 ? 2 * of_leader : of_leader;
    if (variant == 1 && team > 1) values += (2 * team - 1) * grids + (team - 1) * sparse;
    // The lists of points along the axes.
    for (const SplitAxis& axis : group.axes)
      values += 12 * along(axis, &SplitAxis::held, to_int(axis.held.size()) - 1, true, 0, 1);
    most = std::max(most, values);
  }
  return most * double_bytes;
}

Work CombinationSetup::gather_by_geometry() const {
  const auto [ranks, leaders, bytes] = largest_team(*this);
  return {.messages = ranks / leaders - 1, .message_bytes = (ranks / leaders - 1) * (bytes / ranks)};
}

Work CombinationSetup::gather_by_subspace() const {
  const auto [ranks, leaders, bytes] = largest_team(*this);
  return {.messages = ranks - 1, .message_bytes = (ranks - 1) * (bytes / ranks / leaders)};
}

}  // namespace roofbeam::models
