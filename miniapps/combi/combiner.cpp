#include "miniapps/combi/combiner.hpp"

namespace roofbeam::combi {

Combiner::Combiner(Plan plan, const Communicator& ranks, Workbench& bench, GridValues& values)
    : plan_(std::move(plan)),
      bench_(bench),
      membership_(plan_, ranks),
      gathers_grids_(plan_.variant() == Variant::gather_grids && membership_.team.size() > 1),
      all_members_(plan_.scheme().levels().size(), true),
      sum_(membership_, plan_.target(), *bench.operations, bench.profiler),
      own_(plan_, plan_.groups()[membership_.group_number], membership_.group, bench, values,
           gathers_grids_ ? Allocator() : sparse_grid_allocator()),
      team_channel_(membership_.team, bench.profiler, *bench.operations) {
  if (gathers_grids_) {
    const Group as_leaders{plan_.common(), plan_.groups()[membership_.group_number].grids};
    GridValues none;
    if (membership_.leads())
      of_team_ = std::make_unique<GridSet>(plan_, as_leaders, membership_.group_leaders, bench, none,
                                           sparse_grid_allocator());
    grid_gather_ = plan_gather(plan_, membership_, own_.fields(),
                               of_team_ ? of_team_->fields() : std::span<const FieldPart>());
  }
  if (plan_.exchanged() == 0 || (gathers_grids_ && !membership_.leads())) return;
  const std::span exchanged = (of_team_ ? *of_team_ : own_).subspaces().first(plan_.exchanged());
  reducer_ = plan_.variant() == Variant::joint
                 ? make_joint_reducer(plan_, membership_, exchanged, *bench.operations, bench.profiler)
                 : make_team_reducer(plan_, membership_, exchanged, gathers_grids_, sum_, *bench.operations,
                                     bench.profiler);
}

Allocator Combiner::sparse_grid_allocator() {
  return [this](Index size) {
    if (plan_.exchanged() > 0 && plan_.variant() != Variant::joint &&
        sums_in_sparse_grid(plan_, membership_, gathers_grids_))
      return sum_.allocate(size);
    private_sparse_grid_ = Array(size, bench_.operations->memory());
    return private_sparse_grid_.span();
  };
}

void Combiner::reduce(GridSet& set) {
  if (!reducer_) return;
  reducer_->reduce();
  set.refresh_sparse_ghosts();
}

std::optional<int> Combiner::combine(const std::vector<int>& coefficients) {
  std::optional<int> spoilt;
  if (gathers_grids_) {
    const Region region(bench_.profiler, "gather");
    grid_gather_.run(team_channel_);
  }
  if (GridSet* set = gathers_grids_ ? of_team_.get() : &own_; set != nullptr) {
    set->refresh_grid_ghosts();
    spoilt = set->hierarchize(coefficients);
    reduce(*set);
    set->dehierarchize(all_members_);
  }
  if (gathers_grids_) {
    const Region region(bench_.profiler, "scatter");
    grid_gather_.run_back(team_channel_);
  }
  return spoilt;
}

void Combiner::restore(std::span<const double> solution, const std::vector<bool>& wanted) {
  const MemorySpace& memory = bench_.operations->memory();
  memory.fill_with_zeros(own_.sparse_grid());
  memory.copy(solution.data(), own_.sparse_grid().data(), std::ssize(solution) * double_bytes);
  reduce(own_);
  own_.dehierarchize(wanted);
}

}  // namespace roofbeam::combi
