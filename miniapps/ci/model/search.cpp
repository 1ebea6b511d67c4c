#include "miniapps/ci/model/search.hpp"

#include <map>

#include "common/base/repeated_work.hpp"
#include "miniapps/ci/model/regions.hpp"
#include "miniapps/ci/model/schedule.hpp"
#include "miniapps/ci/model/set_up.hpp"

namespace roofbeam::ci {
namespace {

using models::OutsideModel;
using models::RegionModel;
using models::RunPart;

/// So many calls, with this work in all for each entry of a vector.
struct Passes {
  Index calls = 0;
  Work work;

  void add(const Work& of_call) {
    ++calls;
    work += of_call;
  }
};

/// Goes through a course as the search does, and counts instead of computing.
class Rehearsal {
 public:
  Rehearsal(const Plan& plan, const SearchCourse& course) : dimension_(plan.dimension()) {
    for (const SearchCycle& cycle : course.cycles) go_through(cycle);
    for (const Index states : course.measured) {
      if (states > 1) add_up(states);
      dots(states);
      subtract(states);
    }
    for (Index i = 0; i < course.residuals; ++i) subtract(1);
    for (Index i = 0; i < course.levels; ++i) sum(plan.problem.space.size());
  }

  Passes vectors;
  Passes restarts;
  Passes sums;  ///< Over the ranks. Their work, as that of the next, is not for each entry.
  Passes solves;
  Index rotations = 0;  ///< In the solves.

 private:
  void sum(Index values) { sums.add({0, 0, 1, values * double_bytes}); }

  void dots(Index count, Index others = 1) {
    vectors.add({2 * count * others, (count + others) * double_bytes});
    sum(count * others);
  }

  void subtract(Index count, Index others = 1) {
    vectors.add({(2 * count + 2) * others, (count + 2 * others) * double_bytes});
    sum(others);
  }

  void add_up(Index count) { vectors.add({2 * count, (count + 1) * double_bytes}); }
  void scale() { vectors.add({1, 2 * double_bytes}); }

  void orthonormalise(Index against) {
    dots(against);
    subtract(against);
    scale();
  }

  void solve(Index size, Index components, Index divisor = 1) {
    solves.add({flops_of_solving(size, components) / divisor});
    rotations += rotations_of_solving(size) / divisor;
  }

  void start(const SearchCycle& cycle) {
    if (cycle.is_check && cycle.kept > 0) add_up(cycle.kept + 1);
    if (cycle.is_check || cycle.kept == 0) {
      vectors.add({0, double_bytes});
      orthonormalise(cycle.found + cycle.kept);
      return;
    }
    // Making the kept vectors' matrix tridiagonal is half a solve.
    solve(cycle.kept, cycle.kept, 2);
    subtract(cycle.kept);
  }

  void finish(const SearchCycle& cycle) {
    const Index size = cycle.kept + cycle.products;
    solve(size, size);
    restarts.add(
        {2 * size * cycle.leaves, (size + cycle.leaves) * double_bytes - cycle.rounded * single_bytes});
    if (cycle.care == Care::three_terms) scale();
    for (Index i = 0; i < cycle.new_states; ++i) orthonormalise(cycle.found + i);
  }

  void go_through(const SearchCycle& cycle) {
    start(cycle);
    for (Index step = 1; step <= cycle.products; ++step) {
      const Index size = cycle.kept + step;
      const Index terms_added = step == 1 ? 2 : 3;
      if (cycle.is_check && cycle.kept > 0) {
        dots(1);
        subtract(1);
      }
      dots(1);
      vectors.add({2 * terms_added + 1, (terms_added + 1) * double_bytes});
      sum(1);
      if (cycle.care == Care::full) orthonormalise(cycle.found + size);
      if (!cycle.is_check && (step == cycle.products || is_worth_solving(size, dimension_))) solve(size, 2);
    }
    vectors.work.bytes += cycle.rounded * single_bytes;
    for (Index purge = 0; purge < cycle.purges; ++purge) {
      dots(cycle.found + cycle.kept, 2);
      subtract(cycle.found + cycle.kept, 2);
    }
    if (cycle.leaves > 0) finish(cycle);
  }

  static constexpr Index single_bytes = sizeof(float);
  Index dimension_;
};

class SearchModel {
 public:
  explicit SearchModel(const Plan& first) : job_operations_(first.teams.operations()) {}

  void add_parity(const Plan& plan, const SearchCourse& course) {
    const Rehearsal rehearsal(plan, course);
    add_products(plan, course);
    add("vectors", over_entries(plan, rehearsal.vectors), true);
    add("restart", over_entries(plan, rehearsal.restarts), true);
    add("allreduce", sums_over_ranks(plan.ranks.all, rehearsal.sums), true);
    add("ritz", small_eigenproblems(plan, rehearsal), true);
    add("allocate", over_entries(plan, {1, {0, plan.vectors * double_bytes}}));
    add("operators", model_observables(plan));
    add("occupations", count_occupations(plan, course.levels));
    if (course.checkpoints == 0) return;
    // Each vector's norm is taken and saved with it.
    const Passes saves{course.checkpoints, course.saved_vectors * Work{2, 3 * double_bytes}};
    add("checkpoint", over_entries(plan, saves)).part = RunPart::writing;
  }

  std::vector<OutsideModel> models() const {
    std::vector<OutsideModel> all;
    all.reserve(by_name_.size());
    for (const auto& [name, model] : by_name_) all.push_back(model);
    return all;
  }

 private:
  OutsideModel& add(const std::string& name, const RegionModel& region, bool iterates = false) {
    const OutsideModel empty{RunPart::solving, {.path = "set_up/lanczos/" + name, .calls = 0}, 0, iterates};
    OutsideModel& model = by_name_.try_emplace(name, empty).first->second;
    model.region.calls += region.calls;
    models::append(model.region, region);
    return model;
  }

  /// The observables are always blocked, and the blocked product takes as long for any operator.
  void add_products(const Plan& plan, const SearchCourse& course) {
    const double jobs_in_a_product = plan.teams.operations() / job_operations_;
    add("product", {.calls = course.products}, true).jobs += real(course.products) * jobs_in_a_product;
    OutsideModel& observables = add("observables", {.calls = course.observables});
    if (plan.choices.algorithm == Algorithm::blocked) {
      observables.jobs += real(course.observables) * jobs_in_a_product;
      return;
    }
    for (const RegionModel& region : model_regions(plan, Algorithm::blocked))
      models::append(observables.region, models::repeated(region, real(course.observables)));
  }

  static RegionModel over_entries(const Plan& plan, const Passes& passes) {
    const Index slice = ceil_div(plan.dimension(), plan.teams.ranks());
    RegionModel model{.calls = passes.calls,
                      .total = models::repeated(passes.work, real(plan.dimension())),
                      .busiest = models::repeated(passes.work, real(slice)),
                      .working_set_bytes = plan.vectors * slice * double_bytes};
    share_passes(plan, passes.calls, model);
    return model;
  }

  /// Each nucleon of a row is a step. The columns' are few beside them.
  static RegionModel count_occupations(const Plan& plan, Index levels) {
    RegionModel model = over_entries(plan, {levels, {.bytes = levels * double_bytes}});
    const Side& side = plan.structure.basis.side(rows);
    model.steps = levels * side.particles * ceil_div(side.size(), plan.teams.ranks());
    return model;
  }

  static RegionModel sums_over_ranks(Index ranks, const Passes& sums) {
    if (ranks == 1 || sums.calls == 0) return {.calls = sums.calls};
    return {
        .calls = sums.calls,
        .total = ranks * sums.work,
        .busiest = sums.work,
        .patterns = {{models::Traffic::allreduce, real(sums.calls),
                      real(sums.work.message_bytes) / real(sums.calls), models::groups_of(ranks, 1, ranks)}}};
  }

  /// Every rank solves them all, on one thread and without the wide vectors.
  static RegionModel small_eigenproblems(const Plan& plan, const Rehearsal& rehearsal) {
    constexpr Index steps_for_a_rotation = 10;
    return {.calls = rehearsal.solves.calls,
            .total = models::repeated(rehearsal.solves.work, real(plan.ranks.all)),
            .busiest = rehearsal.solves.work,
            .lane_use = 2 / real(plan.target.lanes()),
            .steps = steps_for_a_rotation * rehearsal.rotations,
            .thread_use = 1.0 / plan.target.threads};
  }

  double job_operations_;
  std::map<std::string, OutsideModel> by_name_;
};

}  // namespace

std::vector<OutsideModel> model_search(const Plan& plan, std::span<const SearchCourse> courses) {
  SearchModel model(plan);
  for (std::size_t i = 0; i < courses.size(); ++i)
    model.add_parity(i == 0 ? plan : *plan.other_parity, courses[i]);
  return model.models();
}

}  // namespace roofbeam::ci
