#include "miniapps/combi/model/stepping.hpp"

#include <functional>

#include "common/base/repeated_work.hpp"
#include "miniapps/combi/model/regions.hpp"
#include "miniapps/combi/model/split_axes.hpp"
#include "miniapps/combi/model/threads.hpp"
#include "miniapps/combi/plan/field_part.hpp"

namespace roofbeam::combi {
namespace {

using models::RegionModel;
using models::RunPart;

/// A sweep takes as long to set up as these loops to begin, and longer if it lists the copies of faces.
constexpr Index loops_for_a_sweep = 30;
constexpr Index loops_for_faces = 400;

/// The groups work side by side, and the ranks of one are taken to share its work evenly. `of_group` gives
/// the work and the steps of all its ranks together.
RegionModel over_groups(const Plan& plan, const std::string& path,
                        const std::function<RegionModel(const Group&, const Axes&)>& of_group) {
  RegionModel busiest;
  Work total;
  for (const Group& group : plan.groups()) {
    RegionModel its = of_group(group, split_axes(plan.scheme(), group.parts));
    total += its.total;
    its.busiest = divided(its.total, size_of(group.parts));
    its.steps /= size_of(group.parts);
    if (std::pair(its.busiest.bytes, its.steps) > std::pair(busiest.busiest.bytes, busiest.steps))
      busiest = std::move(its);
  }
  busiest.path = path;
  busiest.total = total;
  busiest.mark_as_exchanged();
  return busiest;
}

/// One pass over some points, with so many words of traffic and steps for each.
RegionModel pass_over(const Plan& plan, Index points, const Axes& axes, Index words, double steps) {
  RegionModel model{.total = {.bytes = words * points * double_bytes},
                    .working_set_bytes = points / ranks_of(axes) * double_bytes,
                    .steps = models::repeated(points, steps)};
  share_passes(model, 1, points / ranks_of(axes), plan.target().threads);
  return model;
}

/// The parts that own a point of a grid.
Index owners_along(const SplitAxis& axis, int level) {
  Index owners = 0;
  for (Index part = 0; part < axis.parts(); ++part)
    owners += along(axis, &SplitAxis::owned, level, true, part, part + 1) > 0 ? 1 : 0;
  return owners;
}

/// A sweep along a split axis first fetches the slice on either side of a rank's part of a periodic grid.
RegionModel time_step(const Plan& plan, const Group& group, const Axes& axes, const Stepping& stepping) {
  const Fields grids = grids_of(plan, group);
  const Index ranks = ranks_of(axes);
  const std::vector<int> order = memory_order(plan.scheme());
  RegionModel model;
  std::vector<Work> sent(axes.size());
  for (const int member : group.grids) {
    const Index points = points_of(axes, &SplitAxis::held, {plan.scheme(), std::span(&member, 1), true});
    // A grid is swept along all axes before the next one's turn.
    model.working_set_bytes = std::max(model.working_set_bytes, points / ranks * double_bytes);
    double side_by_side = 1;
    for (const int a : order) {
      const int level = grids.level(member, a);
      const Index parts = axes[a].parts();
      const Index length = along(axes[a], &SplitAxis::held, level, true, 0, parts);
      const Index updated = points / length * along(axes[a], &SplitAxis::owned, level, true, 0, parts);
      const Index owners = owners_along(axes[a], level);
      const Index faces = parts > 1 ? 2 * owners * (points / length) : 0;
      model.total +=
          updated * stepping.point_work + Work{.bytes = (owners > 1 ? 4 : 2) * faces * double_bytes};
      if (owners > 1)
        sent[a] += {0, 0, owners * std::min<Index>(2, owners - 1) * (ranks / parts), faces * double_bytes};
      const Range at_once = stepping.lines_at_once;
      model.steps += (loops_for_a_sweep + (parts > 1 ? loops_for_faces : 0)) * ranks +
                     (side_by_side < real(at_once.begin)
                          ? 2 * owners * (points / length)
                          : models::repeated(updated, 1 / std::min(side_by_side, real(at_once.end - 1))));
      side_by_side *= std::max(1.0, real(length) / real(parts));
    }
  }
  const double sweeps = real(std::ssize(group.grids));
  // Split grids are swept one by one, and others all at once.
  const Index turns = ranks > 1 ? std::max<Index>(1, std::ssize(group.grids)) : 1;
  share_passes(model, turns * std::ssize(axes), points_of(axes, &SplitAxis::held, grids) / ranks / turns,
               plan.target().threads);
  Index stride = 1;
  for (std::size_t a = 0; a < axes.size(); stride *= axes[a++].parts()) {
    model.total += sent[a];
    if (sent[a].messages == 0) continue;
    model.patterns.push_back(
        {models::Traffic::shift, sweeps, real(sent[a].message_bytes) / sweeps / real(ranks),
         models::groups_of(axes[a].parts(), stride, plan.first_rank(std::ssize(plan.groups())))});
  }
  return model;
}

double traffic_of(const Plan& plan) {
  double bytes = 0;
  for (const RegionModel& region : model_regions(plan))
    bytes += real(region.busiest.bytes + region.busiest.message_bytes + region.busiest.shared_bytes);
  return bytes;
}

RegionModel evaluation(const Plan& plan, Index points) {
  const Index dimensions = plan.scheme().dimensions();
  return over_groups(plan, "evaluate", [&](const Group& group, const Axes&) {
    // Every rank looks for every point, and its owner finds its cell on each grid and blends the corners.
    constexpr Index steps_for_a_search = 2;
    constexpr Index corners_in_a_step = 3;
    const Index on_a_grid = steps_for_a_search * dimensions + (Index{1} << dimensions) / corners_in_a_step;
    return RegionModel{.steps = points * (steps_for_a_search * dimensions * size_of(group.parts) +
                                          std::ssize(group.grids) * on_a_grid)};
  });
}

}  // namespace

std::vector<models::OutsideModel> model_stepping(const Plan& plan, Recovery recovery,
                                                 const Stepping& stepping) {
  const auto over_grids = [&](const std::string& path, Index words, double steps) {
    return over_groups(plan, path, [&](const Group& group, const Axes& axes) {
      return pass_over(plan, points_of(axes, &SplitAxis::held, grids_of(plan, group)), axes, words, steps);
    });
  };
  const Index combinations = stepping.combinations();
  // A grid is cleared first where it is started alone.
  const RegionModel first_run =
      over_grids("set_up/solve/first_run", recovery == Recovery::none ? 1 : 2, stepping.first_value_cost);
  RegionModel next_run = models::repeated(over_groups(plan, "set_up/solve/next_run",
                                                      [&](const Group& group, const Axes& axes) {
                                                        return stepping.point_work == Work{}
                                                                   ? RegionModel()
                                                                   : time_step(plan, group, axes, stepping);
                                                      }),
                                          real(stepping.steps));
  next_run.calls = combinations;

  std::vector<models::OutsideModel> outside;
  double jobs = real(combinations);
  if (recovery == Recovery::none) {
    outside.push_back({RunPart::solving, first_run});
  } else {
    // A grid is then started by the first steps that need it, and all groups sum and keep every subspace.
    models::append(next_run, first_run);
    const Plan keeping(plan.scheme(), plan.groups(), plan.variant(), true, plan.target());
    jobs *= traffic_of(keeping) / traffic_of(plan);
    const RegionModel copy = over_groups(plan, "set_up/solve/keep", [&](const Group&, const Axes& axes) {
      return pass_over(plan, points_of(axes, &SplitAxis::held, {plan.scheme(), keeping.summed(), false}),
                       axes, 2, 0);
    });
    outside.push_back({RunPart::solving, models::repeated(copy, real(combinations))});
    outside.back().region.calls = combinations;
  }
  if (next_run.total != Work{}) outside.push_back({RunPart::solving, next_run});
  outside.push_back({RunPart::solving, {.path = "set_up/solve/combine", .calls = combinations}, jobs});
  // The first finds nothing in the caches, and so says little of the later ones.
  if (combinations == 1) outside.back().region.fitted_as = "set_up/solve/first_combine";
  outside.push_back({RunPart::checking, over_grids("verify", 1, 0.125)});
  outside.push_back({RunPart::checking, evaluation(plan, stepping.evaluated_points)});
  return outside;
}

Index face_bytes(const Plan& plan, const Stepping& stepping) {
  if (stepping.point_work == Work{}) return 0;
  Index most = 0;
  for (const Group& group : plan.groups()) {
    const Axes axes = split_axes(plan.scheme(), group.parts);
    const Fields grids = grids_of(plan, group);
    Index values = 0;
    for (const int member : group.grids) {
      const Index points = points_of(axes, &SplitAxis::held, {plan.scheme(), std::span(&member, 1), true});
      for (int a = 0; a < std::ssize(axes); ++a) {
        const Index parts = axes[a].parts();
        if (parts == 1) continue;
        values +=
            2 * parts * (points / along(axes[a], &SplitAxis::held, grids.level(member, a), true, 0, parts));
      }
    }
    most = std::max(most, values / ranks_of(axes));
  }
  return most * double_bytes;
}

}  // namespace roofbeam::combi
