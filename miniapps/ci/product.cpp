#include "miniapps/ci/product.hpp"

#include "common/base/errors.hpp"
#include "common/base/text.hpp"
#include "common/system/gpu_placement.hpp"
#include "miniapps/ci/node_tables.hpp"

namespace roofbeam::ci {

Product::Product(const Plan& plan, const Communicator& world, Profiler& profiler, const Backend& backend)
    : plan_(plan), world_(world), profiler_(profiler) {
  {
    const Region region(profiler, "tasks", Activity::compute);
    world.agree([&] {
      if (plan.ranks.all != world.size()) throw InputError("the plan was made for another number of ranks");
      operations_ = backend(plan, world.rank(), profiler.threads());
    });
    crew_ = std::make_unique<NodeCrew>(plan, *operations_, world);
    if (world.size() > 1) exchange_.emplace(plan, *operations_, *crew_, world, profiler);
  }
  hamiltonian_ = load(plan.problem.interaction, plan.choices.algorithm);
}

std::unique_ptr<LoadedOperator> Product::load(const Interaction& interaction, Algorithm algorithm) {
  const Region region(profiler_, "operators", Activity::compute);
  std::unique_ptr<LoadedOperator> op;
  with_node_tables(world_, plan_.ranks, [&](const TableMaker& make_table) {
    op = operations_->load(
        {plan_.structure, plan_.problem.space, interaction, make_table ? make_table : private_table},
        algorithm);
  });
  return op;
}

Apply Product::product_with(const Interaction& interaction) {
  return [this, op = std::shared_ptr(load(interaction, Algorithm::blocked))](const double* x, double* y) {
    apply(*op, Algorithm::blocked, x, y);
  };
}

void Product::apply(LoadedOperator& op, Algorithm algorithm, const double* x, double* y) {
  if (!exchange_) {
    multiply_block(op, algorithm, {apart_from(y, x), y, crew_->arrays().room});
    return;
  }
  exchange_->gather(x);
  multiply_block(op, algorithm, crew_->arrays());
  exchange_->reduce(y);
}

void Product::multiply_block(LoadedOperator& op, Algorithm algorithm, const BlockArrays& arrays) {
  if (algorithm != Algorithm::blocked) {
    const Region region(profiler_, name_of(algorithm, algorithm_names), Activity::compute);
    operations_->multiply_bundles(region, op, arrays);
    return;
  }
  for (int term = 0; term < terms; ++term) {
    const Region region(profiler_, plan_.structure.name(term), Activity::compute);
    operations_->multiply_term(region, op, term, arrays);
  }
}

const double* Product::apart_from(const double* y, const double* x) {
  const Index size = plan_.dimension();
  if (!overlap(std::span(x, size), std::span(y, size))) return x;
  if (input_copy_.size() == 0) {
    require_memory(world_, size * double_bytes, plan_.target.device);
    world_.agree([&] { input_copy_ = Array(size, operations_->memory()); });
  }
  operations_->copy(Region(profiler_, "copy", Activity::pack), x, input_copy_.data(), size);
  return input_copy_.data();
}

}  // namespace roofbeam::ci
