#include "roofbeam/combination.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "api/engine.hpp"
#include "common/system/memory.hpp"
#include "miniapps/combi/model/forecast.hpp"
#include "miniapps/combi/options.hpp"
#include "miniapps/combi/outcome.hpp"

namespace roofbeam {
namespace {

/// For each axis, the slice before and the slice after.
using NeighbourRoom = std::array<std::array<std::vector<double>, 2>, combi::most_dimensions>;

class CallersGrid : public ComponentGrid {
 public:
  CallersGrid(combi::Grid& grid, MPI_Comm group, NeighbourRoom& room)
      : grid_(grid), group_(group), room_(room) {
    for (int axis = 0; axis < std::ssize(grid.level()); ++axis) own_points_[axis] = grid.own_points(axis);
  }

  std::span<const int> level() const override { return grid_.level(); }
  std::span<const Range> own_points() const override { return std::span(own_points_).first(level().size()); }
  std::span<const Index> strides() const override { return grid_.field().strides; }
  MPI_Comm group() const override { return group_; }

  double* values() const override { return grid_.own_values().first; }

  void fill(const std::function<double(std::span<const double>)>& value_at) override { grid_.fill(value_at); }

  Neighbours neighbours(int axis) override {
    const combi::Lines lines = grid_.lines(axis);
    copy_in_c_order(lines.before, axis, room_[axis][0]);
    copy_in_c_order(lines.after, axis, room_[axis][1]);
    return {room_[axis][0], room_[axis][1]};
  }

 private:
  /// The solver's slices have ghosts, and the axes in the order of the grid's memory.
  void copy_in_c_order(const double* slice, int across, std::vector<double>& to) const {
    to.clear();
    if (std::ranges::any_of(own_points(), &Range::empty)) return;
    const Index length = grid_.field().points[across]->size();
    const auto append = [&](const auto& itself, int axis, const double* from) -> void {
      if (axis == across) ++axis;
      if (axis == std::ssize(level())) {
        to.push_back(*from);
        return;
      }
      const Index stride = strides()[axis] / (grid_.field().is_outside(axis, across) ? length : 1);
      const Range own = grid_.own_positions(axis);
      for (Index i = own.begin; i < own.end; ++i) itself(itself, axis + 1, from + i * stride);
    };
    append(append, 0, slice);
  }

  combi::Grid& grid_;
  MPI_Comm group_;
  NeighbourRoom& room_;
  std::array<Range, combi::most_dimensions> own_points_{};
};

class CombinationEngine : public Engine, private combi::Task {
 public:
  CombinationEngine(MPI_Comm comm, const Options& given, CombinationTask task)
      : Engine("combi", comm), task_(std::move(task)) {
    bool periodic = false;
    const Option periodic_option{"periodic", "", "Whether the grids wrap around",
                                 [&](const std::string& /*text*/) { periodic = true; }};
    configure(given, joined({options_.options(), {periodic_option}}));
    call([&] {
      world().agree([&] {
        if (!task_.first_run) throw InputError("the task has no first_run");
        scheme_ = options_.scheme(periodic);
        choices_ = options_.resolve(world().size(), combi::most_steps, false);
      });
    });
    ask_for_costs();
    outside_job("set_up", [&] {
      first_groups_ = arrange_groups(*scheme_, *this, choices_, world().size());
      const combi::Plan plan(*scheme_, first_groups_, choices_.variant, recovers(), target());
      require_memory(world(), make_forecast(plan, choices_).array_bytes);
      solver_.emplace(*scheme_, static_cast<const Task&>(*this), choices_, world(), profiler(),
                      combi::backend_for(target()), target());
    });
  }

  void solve(Index steps) {
    require_outside_callback();
    std::array<Index, 3> most{steps, ~steps, steps > 0 && !task_.next_run ? 1 : 0};
    world().all_reduce(most, Reduction::max);
    if (most[0] != ~most[1]) throw InputError("all ranks must take the same number of steps");
    if (most[2] != 0) throw InputError("the task has no next_run, so it can take no steps");
    through_solver([&] {
      solver_->advance(steps, options_.steps_between_combinations(),
                       [this](const std::function<void()>& combination) { part_of_job(combination); });
    });
    job([] {});  // Once on every rank, also where a loss has repeated or skipped the combination.
  }

  void evaluate(std::span<const double> points, std::span<double> values) {
    require_outside_callback();
    world().agree([&] {
      if (std::ssize(points) != dimensions() * std::ssize(values)) {
        throw InputError(fmt::format("{} values need {} coordinates in {} dimensions, and there are {}",
                                     values.size(), values.size() * dimensions(), dimensions(),
                                     points.size()));
      }
    });
    std::vector<double> found;
    through_solver([&] { found = solver_->evaluate(points); });
    if (!choices_.failures.empty()) {
      // Ranks that were lost by request have none.
      const std::string bytes =
          world().broadcast({reinterpret_cast<const char*>(found.data()), found.size() * sizeof(double)},
                            world().first_rank_where(solver_->is_active()));
      found.resize(values.size());
      bytes.copy(reinterpret_cast<char*>(found.data()), values.size_bytes());
    }
    if (!std::ranges::all_of(found, [](double value) { return std::isfinite(value); }))
      throw RunError("the combined solution is not finite, since the grids' values are too large");
    std::ranges::copy(found, values.begin());
  }

  int dimensions() const { return scheme_->dimensions(); }
  Index steps() const { return solver_->steps_taken(); }

 private:
  bool recovers() const { return choices_.recovery != combi::Recovery::none; }

  /// Once, since all ranks must share out the grids by the same numbers.
  void ask_for_costs() {
    costs_.resize(scheme_->levels().size());
    const auto ask = [&] {
      for (const int member : chosen_grids(*scheme_, choices_.grids)) {
        const Index points = scheme_->grid_points(member);
        costs_[member] = task_.cost ? task_.cost(scheme_->levels()[member], points) : real(points);
      }
    };
    combi::throw_together(world(), combi::error_of(ask));
    world().agree([&] {
      const auto is_bad = [](double cost) { return !std::isfinite(cost) || cost < 0; };
      if (const auto bad = std::ranges::find_if(costs_, is_bad); bad != costs_.end()) {
        throw InputError(fmt::format("a cost must be finite and not negative, and that of the grid {} is {}",
                                     fmt::join(scheme_->levels()[bad - costs_.begin()], ","), *bad));
      }
    });
    world().all_reduce(costs_, Reduction::max);
  }

  /// A task's exception passes as it is. Ranks that were lost by request hear of it too.
  void through_solver(const std::function<void()>& step) {
    std::exception_ptr error;
    call([&] { error = combi::error_of(step); });
    if (error) drop_solve();
    if (recovers()) drop_lost_ranks();
    if (!choices_.failures.empty()) {
      if (world().first_rank_where(solver_->is_active() && !solver_->has_values()) < world().size())
        solver_->restart();
      combi::throw_together(world(), error);
    }
    if (error) std::rethrow_exception(error);
  }

  template <class Callback, class... More>
  void call_back(const Callback& callback, combi::Grid& grid, More... more) const {
    CallersGrid view(grid, solver_->combiner().membership().for_task.handle(), room_);
    const InCallback scope(*this);
    callback(view, more...);
  }

  void first_run(combi::Grid& grid) const override { call_back(task_.first_run, grid); }
  void next_run(combi::Grid& grid, Range steps) const override { call_back(task_.next_run, grid, steps); }

  double cost(const combi::Level& level, Index /*points*/) const override {
    return costs_[scheme_->find(level)];
  }

  bool needs_guard() const override { return true; }

  Forecast forecast() override {
    Forecast made = make_forecast(current_plan(*solver_, world()), choices_);
    made.assumptions.clear();  // The groups are the real ones.
    made.parameters = options_.parameters(*scheme_, choices_, first_groups_);
    made.parameters["periodic"] = scheme_->axes().front().periodic;
    return made;
  }

  Verification verification() override {
    if (solver_->has_values()) return {"the task's values are finite"};
    return {"the task's values are finite", 1, 0, "the task failed in the latest solve"};
  }

  Json result() override {
    Json outcome = describe_outcome(*solver_, world());
    outcome["steps"] = steps();
    return outcome;
  }

  CombinationTask task_;
  combi::SolverOptions options_;
  std::optional<combi::Scheme> scheme_;
  combi::Choices choices_;
  std::vector<double> costs_;  ///< By member.
  std::vector<combi::Group> first_groups_;
  std::optional<combi::Solver> solver_;
  mutable NeighbourRoom room_;
};

CombinationEngine& as_combination(Engine& engine) { return static_cast<CombinationEngine&>(engine); }

}  // namespace

Combination::Combination(MPI_Comm comm, const Options& options, CombinationTask task)
    : AnySolver(std::make_unique<CombinationEngine>(comm, options, std::move(task))) {}

void Combination::solve(Index steps) { as_combination(engine()).solve(steps); }

void Combination::evaluate(std::span<const double> points, std::span<double> values) {
  as_combination(engine()).evaluate(points, values);
}

int Combination::dimensions() const { return as_combination(engine()).dimensions(); }

Index Combination::steps() const { return as_combination(engine()).steps(); }

}  // namespace roofbeam
