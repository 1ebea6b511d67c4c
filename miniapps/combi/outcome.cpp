#include "miniapps/combi/outcome.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "common/base/errors.hpp"

namespace roofbeam::combi {
namespace {

Json describe_loss(const Scheme& scheme, const Loss& loss) {
  Json described{{"step", loss.step},
                 {"ranks", loss.ranks},
                 {"groups", describe_groups(loss.groups)},
                 {"lost_grids", Json::array()}};
  for (const int grid : loss.grids) described["lost_grids"].push_back(scheme.levels()[grid]);
  if (!loss.coefficients) {
    described["redone_from"] = loss.redone_from;
    return described;
  }
  for (std::size_t grid = 0; grid < scheme.levels().size(); ++grid) {
    if (const int coefficient = loss.coefficients->coefficients[grid]; coefficient != 0)
      described["coefficients"].push_back({{"level", scheme.levels()[grid]}, {"coefficient", coefficient}});
  }
  described["coefficients_are_best"] = loss.coefficients->is_best;
  return described;
}

/// Idle ranks may outlive all the others.
int first_active_rank(const Solver& solver, const Communicator& world) {
  const int first = world.first_rank_where(solver.is_active());
  if (first == world.size()) throw RunError("all ranks that held grids were lost");
  return first;
}

}  // namespace

void share_error(Solver& solver, const Communicator& world, const std::exception_ptr& error) {
  first_active_rank(solver, world);  // Throws if there is none.
  if (world.first_rank_where(solver.is_active() && !solver.has_values()) < world.size()) solver.restart();
  throw_together(world, error, solver.first_number());
}

void share_values(const Communicator& world, std::size_t count, std::vector<double>& values) {
  values.resize(count, -HUGE_VAL);
  world.all_reduce(values, Reduction::max);
}

Json from_an_active_rank(const Solver& solver, const Communicator& world, const std::function<Json()>& find) {
  const std::string text = solver.is_active() ? find().dump() : "";
  return Json::parse(world.broadcast(text, first_active_rank(solver, world)));
}

Plan current_plan(const Solver& solver, const Communicator& world) {
  const Json told = from_an_active_rank(solver, world, [&] {
    const Plan& plan = solver.combiner().plan();
    Json groups = Json::array();
    for (const Group& group : plan.groups())
      groups.push_back(Json::array({group.parts, group.grids, group.idle_ranks}));
    return Json{{"groups", groups}, {"variant", plan.variant()}, {"keeps_solution", plan.keeps_solution()}};
  });
  std::vector<Group> groups;
  for (const Json& group : told["groups"]) groups.push_back({group[0], group[1], group[2]});
  return {solver.scheme(), groups, told["variant"], told["keeps_solution"], solver.target()};
}

Json describe_result(const Solver& solver, const Communicator& world) {
  return from_an_active_rank(solver, world, [&] {
    const std::vector<Group>& groups = solver.combiner().plan().groups();
    std::size_t grids = 0;
    for (const Group& group : groups) grids += group.grids.size();
    Json losses = Json::array();
    for (const Loss& loss : solver.losses()) losses.push_back(describe_loss(solver.scheme(), loss));
    return Json{{"grids", grids}, {"groups", describe_groups(groups)}, {"losses", losses}};
  });
}

}  // namespace roofbeam::combi
