#include "miniapps/fmm/model/thread_use.hpp"

#include <cmath>
#include <map>

namespace roofbeam::fmm {
namespace {

/// The tree's passes are weighed in a point's moves from one buffer to another.
class RankSchedule {
 public:
  RankSchedule(const Plan& plan, const Census& own, int threads)
      : plan_(plan),
        own_(own),
        threads_(threads),
        sources_(std::llround(own.sources)),
        targets_(std::llround(own.targets)),
        leaves_(std::llround(own.leaves)),
        boxes_(std::llround(own.boxes)),
        sets_(plan.mutual ? 1 : 2) {}

  std::map<std::string, TeamPasses> regions() const {
    // A leaf at a finer part of the tree has about so many boxes in its list.
    const Index adaptive_lists = std::llround(own_.adaptive_boxes / 20);
    const TeamPasses adaptive = in(adaptive_tasks(plan_.method, adaptive_lists, threads_));
    return {{"job/tree/root", over_points(sets_)},
            {"job/tree/reorder", over_points(2 * sets_)},
            {"job/tree/sort", sort()},
            {"job/tree/lists", lists()},
            {"job/evaluate/reorder", over_points(3)},
            {"job/evaluate/background", over_points(2)},
            {"job/evaluate/p2m", in(leaf_tasks(plan_.method, leaves_, sources_, threads_))},
            {"job/evaluate/m2m", shifts()},
            {"job/evaluate/p2p", in(PairTasks(plan_, leaves_, sources_, targets_, threads_).of_slices)},
            {"job/evaluate/m2p", adaptive},
            {"job/evaluate/m2l",
             in(m2l_tasks(plan_, boxes_, threads_)).add(0.005, conversion_tasks(plan_, boxes_, threads_))},
            {"job/evaluate/p2l", adaptive},
            {"job/evaluate/l2l", shifts()},
            {"job/evaluate/l2p", in(leaf_tasks(plan_.method, leaves_, targets_, threads_))}};
  }

 private:
  TeamPasses in(const Tasks& tasks) const { return TeamPasses(threads_).add(1, tasks); }
  int team_of_points() const { return team_for_points(std::max(sources_, targets_), threads_); }
  TeamPasses over_points(Index times) const { return TeamPasses(threads_).add(1, team_of_points(), times); }

  /// The boxes of each level below the root, as an even tree has them.
  template <class Visit>
  void for_each_level(const Visit& visit) const {
    for (Index boxes = leaves_; boxes > 1; boxes = ceil_div(boxes, Index{8})) visit(boxes);
  }

  /// One thread makes room for the nodes, and lists the pieces.
  TeamPasses sort() const {
    const double points = own_.sources + (plan_.mutual ? 0 : own_.targets);
    const Index passes = std::llround(own_.sorted_points / std::max(1.0, points));
    TeamPasses all(threads_);
    all.add(2 * own_.sorted_points + points, team_of_points(), sets_ * (passes + 3)).add(2 * own_.boxes, 1);
    for_each_level([&](Index boxes) { all.add(20 * real(boxes), team_for_boxes(boxes, threads_), 2); });
    return all;
  }

  /// One thread orders the boxes by level, and gives them their slots.
  TeamPasses lists() const {
    TeamPasses all(threads_);
    all.add(80 * own_.boxes, team_for_lists(boxes_, threads_), 2).add(5 * own_.boxes, 1);
    for_each_level([&](Index boxes) { all.add(15 * real(boxes), team_for_boxes(boxes, threads_)); });
    return all;
  }

  TeamPasses shifts() const {
    TeamPasses all(threads_);
    for_each_level([&](Index boxes) {
      all.add(real(boxes), shift_tasks(plan_.method, ceil_div(boxes, Index{8}), boxes, threads_));
    });
    return all;
  }

  const Plan& plan_;
  const Census& own_;
  int threads_;
  Index sources_;
  Index targets_;
  Index leaves_;
  Index boxes_;
  Index sets_;
};

}  // namespace

TeamPasses& TeamPasses::add(double cost, int team, Index times) {
  phases_.add(cost, cost / team);
  if (team > 1) meetings_ += times;
  return *this;
}

TeamPasses& TeamPasses::add(double cost, const Tasks& tasks) {
  phases_.add(cost, cost * tasks.largest_share());
  if (tasks.team() > 1) ++meetings_;
  return *this;
}

void TeamPasses::write_to(models::RegionModel& region) const {
  region.thread_use = phases_.thread_use();
  region.meetings = meetings_;
}

void model_thread_use(const Plan& plan, const Census& own, int threads,
                      std::span<models::RegionModel> regions) {
  const std::map<std::string, TeamPasses> passes = RankSchedule(plan, own, threads).regions();
  for (models::RegionModel& region : regions) {
    if (const auto found = passes.find(region.path); found != passes.end()) found->second.write_to(region);
  }
}

}  // namespace roofbeam::fmm
