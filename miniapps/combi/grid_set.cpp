#include "miniapps/combi/grid_set.hpp"

namespace roofbeam::combi {

GridSet::GridSet(const Plan& plan, const Group& group, const Communicator& ranks, Workbench& bench,
                 GridValues& values, bool has_sparse_grid)
    : bench_(bench),
      seat_{plan.scheme(), group.parts, coordinates_of(group.parts, ranks.rank())},
      channel_(ranks, bench.profiler, *bench.operations),
      sparse_channel_(ranks, bench.profiler, *bench.operations),
      task_channel_(ranks, bench.profiler, *bench.on_host),
      shapes_(plan.scheme(), seat_.portion(), true) {
  const MemorySpace& memory = bench.operations->memory();
  Index largest = 0;
  for (const int member : group.grids) {
    FieldPart& field = fields_.emplace_back(shapes_.grid(member));
    values_.insert(values.extract(member));
    field.values = values_.try_emplace(member, field.size, memory).first->second.data();
    largest = std::max(largest, field.size);
  }
  if (!is_on_host()) shown_ = Array(largest);
  for (FieldPart field : fields_) {
    if (!is_on_host()) field.values = shown_.data();
    grids_.emplace_back(std::move(field), seat_, task_channel_, bench.guard);
  }
  grid_ghosts_ = {seat_, fields_};
  if (!has_sparse_grid) return;

  for (const int member : plan.summed()) subspaces_.push_back(shapes_.subspace(member));
  sparse_grid_ = place_fields(subspaces_, memory);
  channel_.idle = sparse_grid();
  if (is_on_host()) task_channel_.idle = sparse_grid();
  sparse_ghosts_ = {seat_, subspaces().first(plan.exchanged())};
  sweeps_ = bench.operations->plan_sweeps(plan, fields_, subspaces_);
}

void GridSet::for_each_grid(const std::function<void(Grid&)>& visit) {
  const MemorySpace& memory = bench_.operations->memory();
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    const FieldPart& field = fields_[i];
    if (!is_on_host()) memory.copy(field.values, shown_.data(), field.size * double_bytes);
    visit(grids_[i]);
    if (!is_on_host()) memory.copy(shown_.data(), field.values, field.size * double_bytes);
  }
}

std::optional<int> GridSet::hierarchize(std::span<const int> coefficients) {
  const Region region(bench_.profiler, "hierarchize", Activity::compute);
  return sweeps_->hierarchize(region, coefficients, bench_.guard.is_on());
}

void GridSet::dehierarchize(const std::vector<bool>& wanted) {
  const Region region(bench_.profiler, "dehierarchize", Activity::compute);
  sweeps_->dehierarchize(region, wanted);
}

}  // namespace roofbeam::combi
