#include "miniapps/ci/node_tables.hpp"

#include <exception>

#include "common/parallel/node_memory.hpp"

namespace roofbeam::ci {
namespace {

void with_tables_shared_by(const Communicator& world, const std::function<void(const TableMaker&)>& step) {
  bool all_fail_alike = false;
  const auto make_table = [&](Index bytes, const FillPart& fill) -> std::shared_ptr<const void> {
    if (bytes < least_shared_table_bytes || world.exchange() != ExchangeKind::shared)
      return private_table(bytes, fill);
    all_fail_alike = true;
    world.agree([] {});  // A rank that has thrown on its way here is in the agreement below.
    auto table = make_node_table(world, bytes, fill);
    all_fail_alike = false;
    return table;
  };
  std::exception_ptr failure;
  try {
    step(make_table);
  } catch (...) {
    if (all_fail_alike) throw;
    failure = std::current_exception();
  }
  world.agree([&] {
    if (failure) std::rethrow_exception(failure);
  });
}

}  // namespace

void with_node_tables(const Communicator& world, RankUse ranks,
                      const std::function<void(const TableMaker&)>& step) {
  if (ranks.idle == 0) {
    with_tables_shared_by(world, step);
    return;
  }
  const bool works = world.rank() < ranks.working();
  const Communicator alike = world.split(works ? 1 : 0);
  // The collective calls within are those of the working ranks, and have ended on all of them if one throws.
  world.agree([&] { works ? with_tables_shared_by(alike, step) : step({}); });
}

std::unique_ptr<Plan> plan_on(const Communicator& world, Problem problem, Choices choices,
                              const Target& target) {
  RankUse ranks = world.size();
  world.agree([&] { ranks = choose_rank_use(problem, choices, world.size(), target); });
  std::unique_ptr<Plan> plan;
  with_node_tables(world, ranks, [&](const TableMaker& make_table) {
    plan = std::make_unique<Plan>(std::move(problem), std::move(choices), ranks, target, make_table);
  });
  return plan;
}

}  // namespace roofbeam::ci
