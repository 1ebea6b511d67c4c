#include "miniapps/ci/model/set_up.hpp"

#include "common/base/repeated_work.hpp"
#include "miniapps/ci/plan/operator.hpp"
#include "miniapps/ci/problem/observables.hpp"

namespace roofbeam::ci {
namespace {

/// Steps are priced as if the threads shared them.
models::RegionModel on_one_thread(const Plan& plan, Index steps) {
  return {.steps = steps * plan.target.threads};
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
  return {.steps = steps_for_a_link *
                   (links + plan.target.threads *
                                (structure.mixed[rows].size() + std::ssize(structure.mixed[columns].links)))};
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
  models::RegionModel model = on_one_thread(plan, lone_steps_for_a_value * values + steps_for_a_jump * jumps);
  model.steps += shared_steps_for_a_value * values;
  return model;
}

models::RegionModel model_observables(const Plan& plan) {
  constexpr Index steps_for_a_value = 3;  // Most are zero.
  const Index operators = symmetries_of(plan.problem.space);
  models::RegionModel model =
      on_one_thread(plan, steps_for_a_value * operators * values_of_an_operator(plan));
  model.calls = operators;
  return model;
}

models::RegionModel model_check(const Plan& plan) {
  constexpr Index steps_for_an_element = 400;  // Each is uncoupled afresh.
  const Index ranks = plan.teams.ranks();
  const Index checked = checked_rows(ceil_div(plan.dimension(), ranks), ranks);
  return {.steps = models::repeated(steps_for_an_element * round_up(checked, plan.target.threads),
                                    plan.teams.operations() / real(plan.dimension()))};
}

}  // namespace roofbeam::ci
