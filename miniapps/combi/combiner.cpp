#include "miniapps/combi/combiner.hpp"

namespace roofbeam::combi {
namespace {

std::vector<Field> fields_of(GridSet* set) {
  std::vector<Field> fields;
  for (std::size_t i = 0; set != nullptr && i < set->grids().size(); ++i)
    fields.push_back(set->grids()[i].field());
  return fields;
}

}  // namespace

Combiner::Combiner(Plan plan, const Communicator& ranks, Profiler& profiler, const Kernels& kernels,
                   TaskGuard& guard, GridValues& values)
    : plan_(std::move(plan)),
      profiler_(profiler),
      membership_(plan_, ranks),
      gathers_grids_(plan_.variant() == Variant::gather_grids && membership_.team.size() > 1),
      own_(plan_, plan_.groups()[membership_.group_number], membership_.group, profiler, kernels, guard,
           values, !gathers_grids_),
      team_channel_{membership_.team, profiler} {
  if (gathers_grids_) {
    const Group as_leaders{plan_.common(), plan_.groups()[membership_.group_number].grids};
    GridValues none;
    if (membership_.leads())
      of_team_ = std::make_unique<GridSet>(plan_, as_leaders, membership_.group_leaders, profiler, kernels,
                                           guard, none, true);
    grid_gather_ = plan_gather(plan_, membership_, fields_of(&own_), fields_of(of_team_.get()));
  }
  if (plan_.exchanged() == 0 || (gathers_grids_ && !membership_.leads())) return;
  reducer_ =
      plan_.variant() == Variant::joint
          ? make_joint_reducer(plan_, membership_, own_, profiler)
          : make_team_reducer(plan_, membership_, of_team_ ? *of_team_ : own_, gathers_grids_, profiler);
}

void Combiner::reduce(GridSet& set) {
  if (!reducer_) return;
  reducer_->reduce();
  set.refresh_sparse_ghosts();
}

void Combiner::combine(const std::vector<int>& coefficients) {
  if (gathers_grids_) {
    const Region region(profiler_, "gather");
    grid_gather_.run(team_channel_);
  }
  if (GridSet* set = gathers_grids_ ? of_team_.get() : &own_; set != nullptr) {
    set->refresh_grid_ghosts();
    set->hierarchize(coefficients);
    reduce(*set);
    set->dehierarchize([](int) { return true; });
  }
  if (gathers_grids_) {
    const Region region(profiler_, "scatter");
    grid_gather_.run_back(team_channel_);
  }
}

void Combiner::restore(std::span<const double> solution, const std::function<bool(int)>& wanted) {
  std::ranges::fill(own_.sparse_grid(), 0);
  std::ranges::copy(solution, own_.sparse_grid().begin());
  reduce(own_);
  own_.dehierarchize(wanted);
}

}  // namespace roofbeam::combi
