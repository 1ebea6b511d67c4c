#include "miniapps/combi/model/regions.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "miniapps/combi/model/split_axes.hpp"
#include "miniapps/combi/model/threads.hpp"
#include "miniapps/combi/plan/field_part.hpp"
#include "miniapps/combi/plan/footprints.hpp"
#include "miniapps/combi/plan/row_axes.hpp"

namespace roofbeam::combi {
namespace {

using models::groups_of;
using models::Pattern;
using models::RegionModel;
using models::Traffic;

Fields exchanged_subspaces(const Plan& plan) {
  return {plan.scheme(), std::span(plan.summed()).first(plan.exchanged()), false};
}

/// A rank's own points. With `any`, it stops at the first field that has some.
Index points_at(const Axes& axes, const Fields& fields, Index rank, bool any) {
  Index total = 0;
  for (std::size_t i = 0; i < fields.members.size() && (!any || total == 0); ++i) {
    Index points = 1;
    Index rest = rank;
    for (std::size_t a = 0; a < axes.size(); rest /= axes[a++].parts())
      points *= along(axes[a], &SplitAxis::owned, fields.level(fields.members[i], a), fields.are_grids,
                      rest % axes[a].parts(), rest % axes[a].parts() + 1);
    total += points;
  }
  return total;
}

/// One rank of each kind that owns the same numbers of points, and how many there are of it.
std::vector<std::pair<Index, Index>> kinds_of_ranks(const Axes& axes) {
  std::vector<std::pair<Index, Index>> kinds{{0, 1}};
  Index stride = 1;
  for (const SplitAxis& axis : axes) {
    std::map<std::vector<Index>, std::pair<Index, Index>> kinds_of_parts;
    std::vector<Index> owned(axis.owned.size());
    for (Index part = 0; part < axis.parts(); ++part) {
      for (std::size_t level = 0; level < owned.size(); ++level)
        owned[level] = axis.owned[level].by_part[part];
      ++kinds_of_parts.try_emplace(owned, part, 0).first->second.second;
    }
    for (const auto& [rank, ranks] : std::exchange(kinds, {})) {
      for (const auto& [points, kind] : kinds_of_parts)
        kinds.emplace_back(rank + stride * kind.first, ranks * kind.second);
    }
    stride *= axis.parts();
  }
  return kinds;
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
  for (const int member : fields.members) {
    const auto all = [&](std::size_t b, Table table) {
      return along(axes[b], table, fields.level(member, b), fields.are_grids, 0, axes[b].parts());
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

std::vector<Work> ghost_work_by_axis(const Axes& axes, const Fields& fields) {
  std::vector<Work> by_axis(axes.size());
  for (std::size_t a = 0; a < axes.size(); ++a) {
    if (axes[a].parts() > 1) by_axis[a] = ghost_work(axes, fields, a);
  }
  return by_axis;
}

/// Three flops for each point and each axis along which it has parents.
Index transform_flops(const Axes& axes, const Fields& fields) {
  Index flops = 0;
  for (const int member : fields.members) {
    const Index points = points_of(axes, &SplitAxis::held, {fields.scheme, std::span(&member, 1), true});
    for (std::size_t a = 0; a < axes.size(); ++a) {
      const auto up_to = [&](int last) {
        return along(axes[a], &SplitAxis::held, last, true, 0, axes[a].parts());
      };
      flops += 3 * points / up_to(fields.level(member, a)) * (up_to(fields.level(member, a)) - up_to(0));
    }
  }
  return flops;
}

/// The loops that a transform begins, on a rank that holds the mean of each axis.
Index transform_steps(const Axes& axes, const Fields& grids) {
  constexpr Index steps_for_a_row = 16;  // It begins a loop for each axis, and for each of its levels.
  constexpr double steps_for_a_listed_run = 0.7;
  const std::vector<int> order = memory_order(grids.scheme);
  Index total = 0;
  for (const int member : grids.members) {
    std::vector<HeldAxis> held;
    for (const int a : order) {
      const Index parts = axes[a].parts();
      const int level = grids.level(member, a);
      held.push_back({ceil_div(along(axes[a], &SplitAxis::held, level, true, 0, parts), parts), level > 0});
    }
    const auto points_in = [&](Range some) {
      Index points = 1;
      for (const HeldAxis& axis : std::span(held).subspan(some.begin, some.size())) points *= axis.points;
      return points;
    };
    const Range row = row_axes(std::span(held).first(held.size() - (has_slices(grids.scheme) ? 1 : 0)));
    const bool is_listed = row.size() > 1 || points_in({0, row.begin}) > 1;
    total +=
        points_in({row.end, std::ssize(held)}) *
        (steps_for_a_row + (is_listed ? std::llround(steps_for_a_listed_run * real(points_in(row))) : 0));
  }
  return total;
}

class StepModel {
 public:
  explicit StepModel(const Plan& plan)
      : plan_(plan),
        common_(split_axes(plan.scheme(), plan.common())),
        exchanged_(exchanged_subspaces(plan)),
        exchanged_values_(points_of(common_, &SplitAxis::owned, exchanged_)),
        leaders_(size_of(plan.common())),
        ranks_(plan.first_rank(std::ssize(plan.groups()))) {
    for (int axis = 0; axis < plan.scheme().dimensions(); ++axis)
      refinement_cells_ *= std::ssize(common_refinement(plan, axis)) - 1;
  }

  std::vector<RegionModel> regions() {
    for (const Group& group : plan_.groups()) add_group(group);
    if (plan_.exchanged() > 0 && plan_.variant() != Variant::joint) add_sum_of_leaders();
    add_schedules(plan_, by_name_["hierarchize"], by_name_["dehierarchize"]);
    for (const char* name : {"gather", "ghosts", "copy", "scatter", "allreduce"}) {
      RegionModel& model = by_name_[name];
      if (std::string_view(name) == "allreduce" && plan_.variant() != Variant::joint) continue;
      model.mark_as_exchanged();
      // Each exchange packs and unpacks.
      const Index passes = 2 * std::max<Index>(1, std::ssize(model.patterns));
      share_passes(model, passes, model.busiest.bytes / passes / (2 * double_bytes), plan_.target().threads);
    }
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
  void add_ghosts(const Group& group, const Axes& axes, const Fields& grids) {
    Work all;
    std::vector<Pattern> patterns;
    std::vector<Work>& of_subspaces = sparse_ghosts_[group.parts];
    if (of_subspaces.empty()) of_subspaces = ghost_work_by_axis(axes, exchanged_);
    for (const std::vector<Work>& by_axis : {ghost_work_by_axis(axes, grids), of_subspaces}) {
      Index stride = 1;
      for (std::size_t a = 0; a < axes.size(); stride *= group.parts[a++]) {
        const Work& work = by_axis[a];
        all += work;
        if (work.messages == 0) continue;
        const Index parts = axes[a].parts();
        const Index senders =
            ranks_of(axes) / parts * std::min(parts, work.messages * parts / ranks_of(axes));
        patterns.push_back({Traffic::shift, 1, real(work.message_bytes) / real(std::max<Index>(1, senders)),
                            groups_of(parts, stride * group.parts[a] / parts, ranks_)});
      }
    }
    add("ghosts", all, ranks_of(axes), patterns);
  }

  /// The points of the summed subspaces, once for each of the group's grids that has them.
  Index summed_points(const Group& group, const Axes& axes) const {
    std::vector<Index> holders(plan_.scheme().levels().size());
    for (const int grid : group.grids) {
      for (const int subspace : plan_.scheme().below(grid)) ++holders[subspace];
    }
    Index points = 0;
    for (const int subspace : plan_.summed()) {
      if (holders[subspace] > 0)
        points += holders[subspace] *
                  points_of(axes, &SplitAxis::held, {plan_.scheme(), std::span(&subspace, 1), false});
    }
    return points;
  }

  void add_group(const Group& group) {
    const Axes of_group = split_axes(plan_.scheme(), group.parts);
    const Index team = size_of(group.parts) / leaders_;
    const bool gathers_grids = plan_.variant() == Variant::gather_grids && team > 1;
    const Axes& axes = gathers_grids ? common_ : of_group;
    const Index workers = ranks_of(axes);
    const Fields grids = grids_of(plan_, group);
    const Index points = points_of(axes, &SplitAxis::held, grids);
    const Index summed = summed_points(group, axes);
    working_set_ = points / workers * double_bytes;
    const Index flops = transform_flops(axes, grids);
    add("hierarchize", {flops + 2 * summed, 2 * (points + summed) * double_bytes}, workers);
    add("dehierarchize", {flops, (2 * points + summed) * double_bytes}, workers);
    const Index steps = transform_steps(axes, grids);
    for (const char* name : {"hierarchize", "dehierarchize"})
      by_name_[name].steps = std::max(by_name_[name].steps, steps);
    add_ghosts(group, axes, grids);

    if (gathers_grids) add_gather(of_group, grids, team);
    if (plan_.exchanged() == 0) return;
    if (plan_.variant() == Variant::joint) {
      add_joint_reduction(workers);
      return;
    }
    if (gathers_grids && leaders_ > 1) add("copy", {.bytes = 4 * exchanged_values_ * double_bytes}, leaders_);
    if (!gathers_grids && workers > 1) add_gather(of_group, exchanged_, team);
  }

  /// The leaders of one part that share a node each sum a share there, and then with the other nodes.
  void add_sum_of_leaders() {
    const Target& target = plan_.target();
    const Index groups = std::ssize(plan_.groups());
    const Index stride = ranks_ / groups;
    const Index sharers = ranks_ <= target.sharing_ranks()
                              ? groups
                              : std::clamp<Index>(target.sharing_ranks() / stride, 1, groups);
    const Index nodes = ceil_div(groups, sharers);
    Index reductions = 0;
    Index most_values = 0;
    for (const auto& [leader, alike] : kinds_of_ranks(common_)) {
      const Index values = points_at(common_, exchanged_, leader, false);
      reductions += alike * sharers * ceil_div(ceil_div(values, sharers), allreduce_values);
      most_values = std::max(most_values, values);
    }
    const Index of_share = ceil_div(most_values, sharers);
    const Index added = (groups - nodes) * exchanged_values_;
    Work work{.flops = added, .bytes = 5 * added * double_bytes, .shared_bytes = 2 * added * double_bytes};
    std::vector<Pattern> patterns;
    if (sharers > 1) {
      patterns.push_back({Traffic::all_to_all, 2, real((sharers - 1) * of_share * double_bytes),
                          groups_of(sharers, stride, ranks_)});
    }
    if (nodes > 1) {
      work += {.messages = nodes * reductions, .message_bytes = nodes * exchanged_values_ * double_bytes};
      const double pieces = real(std::max<Index>(1, ceil_div(of_share, allreduce_values)));
      patterns.push_back({Traffic::allreduce,
                          pieces,
                          real(of_share * double_bytes) / pieces,
                          {{leaders_ * sharers, std::max<Index>(1, stride / leaders_)},
                           {groups / sharers, stride * sharers, 1}}});
    }
    add("allreduce", work, groups * leaders_, patterns);
    if (sharers == 1) return;
    RegionModel& model = by_name_["allreduce"];
    model.passage = models::Passage::in_place;
    const Index at_once = std::max<Index>(
        1, nodes > 1 ? of_share : std::min(of_share, values_summed_in_place(target, sharers)));
    share_passes(model, 2 * ceil_div(of_share, at_once), (sharers - 1) * at_once, target.threads);
  }

  /// A leader copies its own part. The others' parts are packed, sent and unpacked.
  void add_gather(const Axes& axes, const Fields& fields, Index team) {
    const Index kept = points_of(axes, &SplitAxis::owned, fields, &common_);
    const Index sent = points_of(axes, &SplitAxis::owned, fields) - kept;
    Index messages = 0;
    for (Index rank = 0; team > 1 && rank < team * leaders_; ++rank)
      messages += !leads(axes, common_, rank) && points_at(axes, fields, rank, true) > 0 ? 1 : 0;
    Pattern teams{Traffic::scatter, 1, real(sent * double_bytes) / real(leaders_)};
    Index stride = 1;
    for (std::size_t a = 0; a < axes.size(); stride *= axes[a++].parts()) {
      const Index members = axes[a].parts() / common_[a].parts();
      teams.axes.insert(teams.axes.end(), {{members, stride, 1}, {common_[a].parts(), stride * members}});
    }
    std::erase_if(teams.axes, [](const models::RankAxis& axis) { return axis.members == 1; });
    for (const auto& [name, traffic] :
         {std::pair{"gather", Traffic::gather}, {"scatter", Traffic::scatter}}) {
      teams.traffic = traffic;
      add(name, {0, (2 * kept + 4 * sent) * double_bytes, messages, sent * double_bytes}, leaders_,
          std::vector(team > 1 ? 1 : 0, teams));
    }
  }

  /// A group sums its ranks' share of all values, and sends out the rest and then that share.
  void add_joint_reduction(Index ranks) {
    const Index others = std::ssize(plan_.groups()) - 1;
    const Index share = std::llround(static_cast<double>(exchanged_values_) * static_cast<double>(ranks) /
                                     static_cast<double>(ranks_));
    const Index sent_bytes = (exchanged_values_ + (others - 1) * share) * double_bytes;
    add("allreduce",
        {others * share, (4 * exchanged_values_ + 3 * others * share) * double_bytes,
         2 * others * refinement_cells_, sent_bytes},
        ranks,
        {{Traffic::all_to_all, 2, real(sent_bytes) / real(2 * ranks),
          groups_of(others + 1, ranks_ / (others + 1), ranks_)}});
  }

  const Plan& plan_;
  Axes common_;
  Fields exchanged_;
  Index exchanged_values_;
  Index leaders_;
  Index ranks_;
  Index refinement_cells_ = 1;
  Index working_set_ = 0;
  std::map<Decomposition, std::vector<Work>> sparse_ghosts_;
  std::map<std::string, RegionModel> by_name_;
};

/// The paper's m, n and N, the last in bytes.
std::array<Index, 3> largest_team(const Plan& plan) {
  Index ranks = 1;
  for (const Group& group : plan.groups()) ranks = std::max(ranks, size_of(group.parts));
  return {ranks, size_of(plan.common()),
          double_bytes * points_of(split_axes(plan.scheme(), plan.common()), &SplitAxis::owned,
                                   exchanged_subspaces(plan))};
}

}  // namespace

std::vector<RegionModel> model_regions(const Plan& plan) { return StepModel(plan).regions(); }

Index array_bytes(const Plan& plan) {
  const Index leaders = size_of(plan.common());
  const double of_leader = real(largest_team(plan)[2] / double_bytes / leaders);
  std::map<Decomposition, Index> sparse_points;
  double most = 0;
  for (const Group& group : plan.groups()) {
    const Axes axes = split_axes(plan.scheme(), group.parts);
    const Index ranks = ranks_of(axes);
    const Fields grids = grids_of(plan, group);
    const auto [sparse, is_new] = sparse_points.try_emplace(group.parts);
    if (is_new) sparse->second = points_of(axes, &SplitAxis::held, {plan.scheme(), plan.summed(), false});
    Index ghosts = 0;
    for (const Work& work : ghost_work_by_axis(axes, grids))
      ghosts = std::max(ghosts, work.message_bytes / double_bytes);
    double values = largest_rank_values({real(points_of(axes, &SplitAxis::held, grids) / ranks),
                                         real(sparse->second / ranks), real(ghosts / ranks), of_leader},
                                        ranks, ranks / leaders, plan.variant(), plan.keeps_solution());
    // The lists of points along the axes.
    for (const SplitAxis& axis : axes)
      values += 12 * real(along(axis, &SplitAxis::held, to_int(axis.held.size()) - 1, true, 0, 1));
    most = std::max(most, values);
  }
  return std::llround(most) * double_bytes + schedule_bytes(plan);
}

Work gather_by_geometry(const Plan& plan) {
  const auto [ranks, leaders, bytes] = largest_team(plan);
  return {.messages = ranks / leaders - 1, .message_bytes = (ranks / leaders - 1) * (bytes / ranks)};
}

Work gather_by_subspace(const Plan& plan) {
  const auto [ranks, leaders, bytes] = largest_team(plan);
  return {.messages = ranks - 1, .message_bytes = (ranks - 1) * (bytes / ranks / leaders)};
}

}  // namespace roofbeam::combi
