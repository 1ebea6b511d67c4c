#include "roofbeam/fmm.hpp"

#include <fmt/format.h>

#include "api/engine.hpp"
#include "api/gpu_room.hpp"
#include "common/system/gpu_placement.hpp"
#include "miniapps/fmm/arguments.hpp"
#include "miniapps/fmm/model/forecast.hpp"
#include "miniapps/fmm/options.hpp"
#include "miniapps/fmm/outcome.hpp"

namespace roofbeam {
namespace {

fmm::Strided as_points(std::span<const double> values, std::string_view name) {
  if (values.size() % 3 != 0)
    throw InputError(fmt::format("the {} have {} values, and each needs three", name, values.size()));
  return {values.data(), std::ssize(values) / 3, 3};
}

class FmmEngine : public Engine {
 public:
  FmmEngine(MPI_Comm comm, const Options& given) : Engine("fmm", comm) {
    configure(given, joined({options_.options(), {choice_of_device()}}));
    // The operators wait for the points, whose number decides on them. Wrong options are refused now.
    call([&] { return plan_for({}); });
  }

  void set_points(std::span<const double> sources, std::optional<std::span<const double>> targets) {
    fmm::Strided own_sources;
    fmm::Strided own_targets;
    outside_job("set_up", [&] {
      world().agree([&] {
        own_sources = as_points(sources_on_gpu_.place(target(), sources), targets ? "sources" : "points");
        if (targets) own_targets = as_points(targets_on_gpu_.place(target(), *targets), "targets");
      });
      prepare_for(count_points(own_sources.count, own_targets.count, targets.has_value()));
    });
    part_of_job([&] {
      sources_on_gpu_.take(profiler());
      if (targets) targets_on_gpu_.take(profiler());
      if (all_.is_mutual) {
        solver_->build(own_sources);
      } else {
        solver_->build(own_sources, own_targets);
      }
    });
  }

  void solve(std::span<const double> charges, std::span<double> potential, std::span<double> gradient) {
    if (!solver_ || !solver_->has_tree()) throw InputError("there are no points: call set_points first");
    if (target().is_gpu()) {
      call([&] {
        world().agree([&] {
          fmm::require_results(potential, gradient, count(fmm::target_set));
          charges = charges_on_gpu_.place(target(), charges);
          potential = results_on_gpu_[0].place(target(), potential);
          gradient = results_on_gpu_[1].place(target(), gradient);
        });
      });
    }
    const fmm::Strided own_charges{charges.data(), std::ssize(charges)};
    if (solver_->checks() == 0) {
      outside_job("set_up", [&] {
        charges_on_gpu_.take(profiler());
        solver_->foresee(own_charges);
      });
    }
    job([&] {
      charges_on_gpu_.take(profiler());
      solver_->sum(own_charges, potential, gradient);
      give_results_back();
    });
    const double start = wall_seconds();
    outside_job("accuracy", [&] {
      const Index checks = solver_->checks();
      solver_->settle();
      if (solver_->checks() > checks) give_results_back();  // They may have been summed again.
      check_seconds_ = wall_seconds() - start;
      keep_outcome(solver_->checks() > checks);
      if (const std::string& failure = latest().verification.failure; !failure.empty())
        throw RunError(failure);
    });
  }

  Index count(fmm::Set set) const { return solver_ ? solver_->count(set) : 0; }
  double check_seconds() const { return check_seconds_; }

 private:
  /// On all ranks.
  struct PointCounts {
    Index sources = 0;
    Index targets = 0;
    bool is_mutual = true;
  };

  /// What the record needs of a solve, also after new points have replaced its tree.
  struct Outcome {
    fmm::Plan plan;
    PointCounts points;
    Verification verification;
    Json errors;
    bool has_built_tree;
  };

  void give_results_back() {
    for (const GpuRoom& room : results_on_gpu_) room.give_back(profiler());
  }

  fmm::Plan plan_for(const PointCounts& all) const {
    return fmm::Plan::for_points(options_.choices, all.sources, all.targets, all.is_mutual, target());
  }

  /// A rank with no points at all may use either form of `set_points`.
  PointCounts count_points(Index sources, Index targets, bool has_targets) const {
    std::array<Index, 4> all{sources, targets, has_targets ? 1 : 0, has_targets ? 0 : sources};
    world().all_reduce(all, Reduction::sum);
    const bool is_mutual = all[2] == 0;
    if (!is_mutual && all[3] > 0) throw InputError("some ranks gave separate targets, and others did not");
    return {all[0], is_mutual ? all[0] : all[1], is_mutual};
  }

  void prepare_for(const PointCounts& all) {
    require_memory_for(all);
    if (!solver_)
      solver_ = std::make_unique<fmm::Solver>(plan_for(all), world(), profiler(), fmm::backend_for(target()));
    solver_->expect(all.sources, all.targets, all.is_mutual);
    all_ = all;
    is_tree_new_ = true;
  }

  /// Only for clearly more points than before, since asking takes longer than a small solve.
  void require_memory_for(const PointCounts& all) {
    if (4 * (all.sources + all.targets) <= 5 * most_points_) return;
    const fmm::Plan plan = plan_for(all);
    const Forecast forecast =
        make_forecast(plan, even_census(plan, all.sources, all.targets, world().size()), resources());
    const Index bytes = target().is_gpu() ? forecast.gpu_bytes : forecast.array_bytes;
    require_memory(world(), std::max<Index>(0, bytes - most_bytes_), target().device);
    most_points_ = all.sources + all.targets;
    most_bytes_ = bytes;
  }

  void keep_outcome(bool was_checked) {
    const fmm::DirectCheck::Errors& errors = solver_->errors();
    Verification verdict = verification_of(*solver_, errors);
    if (!was_checked) verdict.method += ", for earlier charges like these";
    if (const std::string failure = solver_->failure(); !failure.empty())
      verdict.failure = fmt::format("{}. {}", failure, options_.remedy(errors));
    latest_ = {solver_->settings(), all_, verdict, describe_errors(*solver_, errors),
               std::exchange(is_tree_new_, false)};
  }

  const Outcome& latest() const {
    if (!latest_) throw InputError("no solve has come to its end");
    return *latest_;
  }

  bool has_solved_tree() const { return solver_->has_tree() && !is_tree_new_; }

  Forecast forecast() override {
    const Outcome& solved = latest();
    Forecast forecast = make_forecast(solved.plan,
                                      has_solved_tree() ? census_over_ranks(solver_->summation(), world())
                                                        : even_census(solved.plan, solved.points.sources,
                                                                      solved.points.targets, world().size()),
                                      resources());
    if (!has_solved_tree()) forecast.assumptions = {"The points are spread evenly through a cube."};
    if (!solved.has_built_tree)
      std::erase_if(forecast.regions,
                    [](const auto& region) { return region.path.starts_with("job/tree/"); });
    return forecast;
  }

  Verification verification() override { return latest().verification; }

  Json result() override {
    Json result = latest().errors;
    if (has_solved_tree()) result.update(describe_tree(solver_->summation(), world()));
    return result;
  }

  fmm::SolverOptions options_;
  std::unique_ptr<fmm::Solver> solver_;
  GpuRoom sources_on_gpu_;
  GpuRoom targets_on_gpu_;
  GpuRoom charges_on_gpu_;
  std::array<GpuRoom, 2> results_on_gpu_;
  PointCounts all_;
  bool is_tree_new_ = false;  ///< No solve has used it yet.
  Index most_points_ = 0;
  Index most_bytes_ = 0;
  std::optional<Outcome> latest_;
  double check_seconds_ = 0;
};

FmmEngine& as_fmm(Engine& engine) { return static_cast<FmmEngine&>(engine); }

}  // namespace

Fmm::Fmm(MPI_Comm comm, const Options& options) : AnySolver(std::make_unique<FmmEngine>(comm, options)) {}

void Fmm::set_points(std::span<const double> points) { as_fmm(engine()).set_points(points, std::nullopt); }

void Fmm::set_points(std::span<const double> sources, std::span<const double> targets) {
  as_fmm(engine()).set_points(sources, targets);
}

void Fmm::solve(std::span<const double> charges, std::span<double> potential, std::span<double> gradient) {
  as_fmm(engine()).solve(charges, potential, gradient);
}

Index Fmm::sources() const { return as_fmm(engine()).count(fmm::source_set); }
Index Fmm::targets() const { return as_fmm(engine()).count(fmm::target_set); }
double Fmm::check_seconds() const { return as_fmm(engine()).check_seconds(); }

}  // namespace roofbeam
