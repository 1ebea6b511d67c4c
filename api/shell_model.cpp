#include "roofbeam/shell_model.hpp"

#include <fmt/format.h>

#include <map>

#include "api/engine.hpp"
#include "api/gpu_room.hpp"
#include "common/io/files.hpp"
#include "common/measure/transfers.hpp"
#include "miniapps/ci/model/forecast.hpp"
#include "miniapps/ci/node_tables.hpp"
#include "miniapps/ci/outcome.hpp"
#include "miniapps/ci/spectrum/vectors.hpp"

namespace roofbeam {
namespace {

class ShellModelEngine : public Engine {
 public:
  ShellModelEngine(MPI_Comm comm, const Options& given) : Engine("ci", comm) {
    configure(given, joined({options_.options(), {choice_of_device()}}));
    outside_job("set_up", [&] {
      make_plan();
      if (!plan_->choices.checkpoint.empty()) world().on_root([&] { require_room_for_checkpoints(); });
      solver_ = std::make_unique<ci::Solver>(*plan_, world(), profiler(), ci::backend_for(target()));
    });
    for (const ci::Orbit& orbit : plan_->problem.space.orbits)
      orbits_.push_back(fmt::format("{} {}", ci::nucleon_names[orbit.species], orbit.name()));
  }

  const ci::Plan& plan() const { return *plan_; }
  const ci::Spectrum& spectrum() const { return solver_->spectrum(); }
  const std::vector<std::string>& orbits() const { return orbits_; }

  /// As in the program, the job is one more product after the search.
  void solve() {
    fetched_.clear();
    std::optional<ci::Vectors> vectors;
    outside_job("set_up", [&] {
      solver_->solve();
      vectors.emplace(2, solver_->product()).set_random(0, 0);
    });
    if (vectors)
      multiply(solver_->product(), [&] { solver_->product().apply((*vectors)[0], (*vectors)[1]); });
  }

  void apply(std::span<const double> x, std::span<double> y, int parity) {
    ci::Product* product = nullptr;
    outside_job("set_up", [&] {
      product = &solver_->product_for(x, y, parity);
      if (!target().is_gpu()) return;
      world().agree([&] {
        x = x_on_gpu_.place(target(), x);
        y = y_on_gpu_.place(target(), y);
      });
    });
    multiply(*product, [&] {
      x_on_gpu_.take(profiler());
      product->apply(x.data(), y.data());
      y_on_gpu_.give_back(profiler());
    });
  }

  /// On the host, where it lasts until the next solve.
  std::span<const double> vector(Index level) {
    const Array& found = spectrum().vectors[level];
    if (!target().is_gpu()) return found.span();
    const auto [entry, is_new] = fetched_.try_emplace(level, profiler(), found.space(), found.span());
    if (is_new) outside_job("vector", [&, &on_host = entry->second] { on_host.fetch(); });
    return entry->second.span();
  }

 private:
  void make_plan() {
    ci::Problem problem;
    ci::Choices choices;
    world().agree([&] {
      problem = options_.problem();
      choices = options_.choices(problem);
    });
    choices.keeps_vectors = true;
    plan_ = ci::plan_on(world(), std::move(problem), std::move(choices), target());
  }

  void require_room_for_checkpoints() {
    for (const FileUse& output : forecast().outputs) require_writable(output.path, output.bytes);
  }

  void multiply(const ci::Product& product, CallableRef<> step) {
    job(step);
    parity_of_job_ = product.plan().parity();
  }

  Forecast forecast() override {
    Forecast forecast = ci::make_forecast(*plan_->of_parity(parity_of_job_), options_);
    ci::state_memory(*plan_, forecast);
    return forecast;
  }

  Verification verification() override {
    if (spectrum().levels.empty()) return {"none for the product alone"};
    return {"the states' residuals", solver_->convergence().residual, plan_->choices.tolerance};
  }

  Json result() override { return ci::describe_result(*solver_, solver_->product(parity_of_job_)); }

  ci::SolverOptions options_;
  std::unique_ptr<const ci::Plan> plan_;
  std::unique_ptr<ci::Solver> solver_;
  std::vector<std::string> orbits_;
  int parity_of_job_ = 0;
  GpuRoom x_on_gpu_;
  GpuRoom y_on_gpu_;
  std::map<Index, HostValues> fetched_;
};

ShellModelEngine& as_shell_model(Engine& engine) { return static_cast<ShellModelEngine&>(engine); }

}  // namespace

ShellModel::ShellModel(MPI_Comm comm, const Options& options)
    : AnySolver(std::make_unique<ShellModelEngine>(comm, options)) {}

const std::vector<NuclearLevel>& ShellModel::solve() {
  ShellModelEngine& model = as_shell_model(engine());
  model.solve();
  return model.spectrum().levels;
}

std::span<const double> ShellModel::vector(Index level) const {
  const std::vector<Array>& vectors = as_shell_model(engine()).spectrum().vectors;
  if (vectors.empty()) throw InputError("there are no vectors until a solve has found levels");
  if (level < 0 || level >= std::ssize(vectors))
    throw InputError(fmt::format("there is no level {}: they count from 0 to {}", level, vectors.size() - 1));
  return as_shell_model(engine()).vector(level);
}

void ShellModel::apply(std::span<const double> x, std::span<double> y, int parity) {
  as_shell_model(engine()).apply(x, y, parity);
}

Index ShellModel::dimension(int parity) const {
  const ci::Plan* const plan = as_shell_model(engine()).plan().of_parity(parity);
  return plan == nullptr ? 0 : plan->dimension();
}

Range ShellModel::own_states(int parity) const {
  const ci::Plan* const plan = as_shell_model(engine()).plan().of_parity(parity);
  return plan == nullptr ? Range() : plan->teams.slice(engine().world().rank());
}

const std::vector<std::string>& ShellModel::orbits() const { return as_shell_model(engine()).orbits(); }

std::vector<NucleonState> ShellModel::occupied(Index state, int parity) const {
  if (state < 0 || state >= dimension(parity))
    throw InputError(
        fmt::format("there is no state {} in a basis of {}, which count from 0", state, dimension(parity)));
  const ci::Basis& basis = as_shell_model(engine()).plan().of_parity(parity)->structure.basis;
  const std::array<Index, 2> determinants = basis.determinants_of(state);
  std::vector<NucleonState> nucleons;
  // Which species stands first changes the sign of all states alike.
  for (const int which : {basis.side_of(ci::proton), basis.side_of(ci::neutron)}) {
    const ci::Side& side = basis.side(which);
    for (const ci::StateNumber each : side.occupied(determinants[which]))
      nucleons.push_back({side.states[each].orbit, side.states[each].numbers.twice_m});
  }
  return nucleons;
}

}  // namespace roofbeam
