#include "roofbeam/shell_model.hpp"

#include <limits>

#include "bindings/c/calls.hpp"

using namespace roofbeam;

struct roofbeam_ci : c::Handle<ShellModel> {
  std::vector<roofbeam_level> levels;
  mutable std::vector<const char*> orbits;
};

namespace {

roofbeam_level level_in_c(const NuclearLevel& level) {
  constexpr double none = std::numeric_limits<double>::quiet_NaN();
  return {.energy = level.energy,
          .j = level.j,
          .t = level.t.value_or(none),
          .residual = level.residual,
          .centre_of_mass_quanta = level.centre_of_mass_quanta.value_or(none),
          .lawson_energy = level.lawson_energy,
          .occupations = level.occupations.data(),
          .orbits = std::ssize(level.occupations),
          .parity = level.parity};
}

}  // namespace

ROOFBEAM_SHARED_CALLS(ci)

int roofbeam_ci_create(roofbeam_ci** solver, MPI_Comm comm, const char* options) {
  return c::create(solver, {}, [&] { return ShellModel(comm, options); });
}

int roofbeam_ci_create_f(roofbeam_ci** solver, const MPI_Fint* comm, const char* options) {
  return c::create(solver, {}, [&] { return ShellModel(c::communicator_of(comm), options); });
}

int roofbeam_ci_solve(roofbeam_ci* solver, const roofbeam_level** levels, int64_t* count) {
  return c::collective(solver, {{"levels", levels}, {"count", count}}, [&](ShellModel& model) {
    solver->levels.clear();
    for (const NuclearLevel& level : model.solve()) solver->levels.push_back(level_in_c(level));
    *levels = solver->levels.data();
    *count = std::ssize(solver->levels);
  });
}

int roofbeam_ci_vector(const roofbeam_ci* solver, int64_t level, const double** vector, int64_t* length) {
  return c::local(solver, {{"vector", vector}, {"length", length}}, [&](const ShellModel& model) {
    const std::span<const double> values = model.vector(level);
    *vector = values.data();
    *length = std::ssize(values);
  });
}

int roofbeam_ci_apply(roofbeam_ci* solver, const double* x, int64_t x_length, double* y, int64_t y_length,
                      int parity) {
  return c::collective(solver, {{"x", x, x_length}, {"y", y, y_length}}, [&](ShellModel& model) {
    model.apply(std::span(x, x_length), std::span(y, y_length), parity);
  });
}

int roofbeam_ci_dimension(const roofbeam_ci* solver, int parity, int64_t* dimension) {
  return c::answer(solver, dimension, [&](const ShellModel& model) { return model.dimension(parity); });
}

int roofbeam_ci_own_states(const roofbeam_ci* solver, int parity, roofbeam_range* states) {
  return c::answer(solver, states, [&](const ShellModel& model) {
    const Range own = model.own_states(parity);
    return roofbeam_range{own.begin, own.end};
  });
}

int roofbeam_ci_orbits(const roofbeam_ci* solver, const char* const** names, int64_t* count) {
  return c::local(solver, {{"names", names}, {"count", count}}, [&](const ShellModel& model) {
    if (solver->orbits.empty()) {
      for (const std::string& name : model.orbits()) solver->orbits.push_back(name.c_str());
    }
    *names = solver->orbits.data();
    *count = std::ssize(solver->orbits);
  });
}

int roofbeam_ci_occupied(const roofbeam_ci* solver, int64_t state, int parity,
                         const roofbeam_nucleon** nucleons, int64_t* count) {
  return c::local(solver, {{"nucleons", nucleons}, {"count", count}}, [&](const ShellModel& model) {
    thread_local std::vector<roofbeam_nucleon> latest;
    latest.clear();
    for (const auto [orbit, twice_m] : model.occupied(state, parity)) latest.push_back({orbit, twice_m});
    *nucleons = latest.data();
    *count = std::ssize(latest);
  });
}
