#include "miniapps/ci/model/set_up.hpp"

#include "common/base/repeated_work.hpp"
#include "miniapps/ci/plan/operator.hpp"
#include "miniapps/ci/plan/side_by_side.hpp"
#include "miniapps/ci/problem/observables.hpp"

namespace roofbeam::ci {
namespace {

/// One thread takes the `lone` steps, and then the threads share the others in so many equal tasks.
models::RegionModel in_two_phases(const Plan& plan, Index lone, Index shared, Index tasks) {
  ThreadPhases phases(plan.target.threads);
  phases.add_serial(real(lone));
  if (shared > 0) phases.add_equal(real(shared), tasks);
  return {
      .steps = lone + shared, .thread_use = phases.thread_use(), .meetings = plan.target.threads > 1 ? 1 : 0};
}

Index values_of_an_operator(const Plan& plan) { return OperatorTables::bytes(plan.structure) / double_bytes; }

}  // namespace

models::RegionModel model_tasks(const Plan& plan) {
  constexpr Index steps_for_a_link = 16;
  const Structure& structure = plan.structure;
  Index links = 0;
  for (const int which : {rows, columns})
    links += std::ssize(structure.like[which].links) + std::ssize(structure.mixed[which].links);
  // Threads share the lists, but one plans the tasks and makes the columns' tables.
  const Index lone_links = structure.mixed[rows].size() + std::ssize(structure.mixed[columns].links);
  return in_two_phases(plan, steps_for_a_link * lone_links, steps_for_a_link * links,
                       threads_for_tables(links, links, plan.target.threads));
}

models::RegionModel model_hamiltonian(const Plan& plan) {
  constexpr Index steps_for_a_jump = 8;
  // One thread couples the pairs, and all add up the elements.
  constexpr Index lone_steps_for_a_value = 4;
  constexpr Index shared_steps_for_a_value = 4;
  const Index jumps = plan.choices.algorithm == Algorithm::blocked
                          ? 0
                          : bytes_of_jumps(plan.structure, plan.teams) / jump_bytes;
  const Index values = values_of_an_operator(plan);
  int highest_twice_m = 0;  // Each M of a pair is a task.
  for (const Orbit& orbit : plan.problem.space.orbits)
    highest_twice_m = std::max(highest_twice_m, orbit.twice_j);
  return in_two_phases(plan, lone_steps_for_a_value * values + steps_for_a_jump * jumps,
                       shared_steps_for_a_value * values, highest_twice_m);
}

models::RegionModel model_observables(const Plan& plan) {
  constexpr Index steps_for_a_value = 3;  // Most are zero.
  const Index operators = symmetries_of(plan.problem.space);
  models::RegionModel model =
      in_two_phases(plan, steps_for_a_value * operators * values_of_an_operator(plan), 0, 1);
  model.calls = operators;
  return model;
}

models::RegionModel model_check(const Plan& plan) {
  constexpr Index steps_for_an_element = 400;  // Each is uncoupled afresh.
  const Index ranks = plan.teams.ranks();
  const Index checked = checked_rows(ceil_div(plan.dimension(), ranks), ranks);
  return in_two_phases(
      plan, 0,
      models::repeated(steps_for_an_element * checked, plan.teams.operations() / real(plan.dimension())),
      checked);
}

}  // namespace roofbeam::ci
