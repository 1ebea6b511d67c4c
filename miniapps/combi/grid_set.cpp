#include "miniapps/combi/grid_set.hpp"

namespace roofbeam::combi {

GridSet::GridSet(const Plan& plan, const Group& group, const Communicator& ranks, Workbench& bench,
                 GridValues& values, const Allocator& for_sparse_grid)
    : bench_(bench),
      seat_{plan.scheme(), group.parts, coordinates_of(group.parts, ranks.rank())},
      channel_(ranks, bench.profiler, *bench.operations),
      sparse_channel_(ranks, bench.profiler, *bench.operations),
      task_channel_(ranks, bench.profiler, *bench.on_host),
      shapes_(plan.scheme(), seat_.portion(), true) {
  Index largest = 0;
  for (const int member : group.grids) {
    largest = std::max(largest, fields_.emplace_back(shapes_.grid(member)).size);
    values_.insert(values.extract(member));
  }
  allocate_missing();
  for (FieldPart& field : fields_) field.values = values_.at(field.member).get();
  if (!is_on_host()) shown_ = Array(largest);
  for (FieldPart field : fields_) {
    if (!is_on_host()) field.values = shown_.data();
    grids_.emplace_back(std::move(field), seat_, task_channel_, bench.guard);
  }
  grid_ghosts_ = {seat_, fields_};
  if (!for_sparse_grid) return;

  for (const int member : plan.summed()) subspaces_.push_back(shapes_.subspace(member));
  channel_.idle = for_sparse_grid(std::max(values_in(subspaces_), grid_ghosts_.room()));
  sparse_grid_ = channel_.idle.first(values_in(subspaces_));
  place_fields(subspaces_, sparse_grid_.data());
  if (is_on_host()) task_channel_.idle = channel_.idle;
  sparse_ghosts_ = {seat_, subspaces().first(plan.exchanged())};
  sweeps_ = bench.operations->plan_sweeps(plan, fields_, subspaces_);
}

/// Small grids share an array, since alone they would get few huge pages. A large one has its own, so that
/// each thread's part of it lies near that thread.
void GridSet::allocate_missing() {
  constexpr Index most_of_a_small_grid = Index{1} << 21;
  const auto allocate = [&](std::span<const FieldPart* const> fields) {
    Index size = 0;
    for (const FieldPart* field : fields) size += round_up(field->size, cache_line_doubles);
    const auto array = std::make_shared<Array>(size, bench_.operations->memory());
    double* next = array->data();
    for (const FieldPart* field : fields) {
      values_[field->member] = {array, next};
      next += round_up(field->size, cache_line_doubles);
    }
  };
  std::vector<const FieldPart*> small;
  for (const FieldPart& field : fields_) {
    if (values_.contains(field.member)) continue;
    field.size > most_of_a_small_grid ? allocate(std::array{&field}) : small.push_back(&field);
  }
  if (!small.empty()) allocate(small);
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
