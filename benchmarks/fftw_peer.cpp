// The Poisson solve as FFTW's manual would have it done: FFTW-MPI with the transposed layout on
// several ranks, or the threaded 3-D plan on one. Prints its median time as JSON.
//
// It has every advantage that the project's solver has: huge pages, first touch, and a vectorised,
// threaded division. It may also destroy f, which is restored outside the timing. On one rank it can pad its
// rows and planes, through the guru interface, which keeps them out of each other's cache sets.

#include <fftw3-mpi.h>
#include <fmt/format.h>
#include <omp.h>

#include <algorithm>

#include "common/app/program.hpp"
#include "common/base/text.hpp"
#include "common/measure/statistics.hpp"
#include "common/poisson/built_in.hpp"
#include "common/system/array.hpp"

namespace roofbeam {
namespace {

struct Settings {
  Index size = 256;
  Index repeat = 9;
  poisson::Boundary boundary = poisson::Boundary::periodic;
  bool in_place = false;
  bool padded = false;
  unsigned rigour = FFTW_MEASURE;
  std::string wisdom;
};

/// The distances between an array's rows and between its planes, in doubles.
struct Pitches {
  Index row;
  Index plane;

  Index line_start(Index line, Index rows) const { return line / rows * plane + line % rows * row; }
};

/// Padded, rows are rounded up to four complex values, and each plane has a spare row.
Pitches pitches_of_modes(const Settings& settings) {
  const Index n = settings.size;
  const Index complex_row = 2 * (n / 2 + 1);
  if (settings.padded) return {round_up(complex_row, 8), round_up(complex_row, 8) * (n + 1)};
  const Index row = settings.boundary == poisson::Boundary::periodic ? complex_row : n;
  return {row, row * n};
}

/// The layout of the modes is [y][x][z] under MPI and [x][y][z] otherwise, which in a cube is the same.
/// Periodic modes are complex.
template <bool Periodic>
void divide_by_eigenvalues(const poisson::Axis& axis, Range planes, Pitches pitches, double* modes) {
  constexpr Index parts = Periodic ? 2 : 1;
  const Index n = axis.cells;
  const Index in_line = Periodic ? n / 2 + 1 : n;
  const auto gain = static_cast<double>((Periodic ? 1 : 8) * n * n * n);
  std::vector<double> eigenvalues(n);
  for (Index k = 0; k < n; ++k)
    eigenvalues[k] =
        gain * axis.eigenvalue(poisson::Operator::spectral, Periodic ? 2 * std::min(k, n - k) : k);
#pragma omp parallel for
  for (Index line = 0; line < planes.size() * n; ++line) {
    const double across = eigenvalues[planes.begin + line / n] + eigenvalues[line % n];
    double* const values = modes + pitches.line_start(line, n);
    const Index first = across == 0 ? 1 : 0;
    std::fill_n(values, parts * first, 0);
#pragma omp simd
    for (Index k = first; k < in_line; ++k) {
      const double green = 1 / (across + eigenvalues[k]);
      values[parts * k] *= green;
      if constexpr (Periodic) values[parts * k + 1] *= green;
    }
  }
}

/// For cells and modes that both have these pitches. A value of the input has `from` doubles, and one of the
/// output `to`.
std::array<fftw_iodim64, 3> guru_axes(Index n, Pitches pitches, Index from, Index to) {
  return {
      {{n, pitches.plane / from, pitches.plane / to}, {n, pitches.row / from, pitches.row / to}, {n, 1, 1}}};
}

fftw_plan plan_transform(const Settings& settings, const Communicator& world, bool forward, double* cells,
                         double* modes) {
  const int n = to_int(settings.size);
  const bool distributed = world.size() > 1;
  const unsigned transposed = forward ? FFTW_MPI_TRANSPOSED_OUT : FFTW_MPI_TRANSPOSED_IN;
  const unsigned flags = settings.rigour | FFTW_DESTROY_INPUT | (distributed ? transposed : 0);
  const Pitches pitches = pitches_of_modes(settings);
  if (settings.boundary != poisson::Boundary::periodic) {
    const auto kinds = settings.boundary == poisson::Boundary::dirichlet
                           ? std::array{FFTW_RODFT10, FFTW_RODFT01}
                           : std::array{FFTW_REDFT10, FFTW_REDFT01};
    const fftw_r2r_kind kind = kinds[forward ? 0 : 1];
    double* const from = forward ? cells : modes;
    double* const to = forward ? modes : cells;
    if (settings.padded) {
      return fftw_plan_guru64_r2r(3, guru_axes(n, pitches, 1, 1).data(), 0, nullptr, from, to,
                                  std::array{kind, kind, kind}.data(), flags);
    }
    return distributed ? fftw_mpi_plan_r2r_3d(n, n, n, from, to, world.handle(), kind, kind, kind, flags)
                       : fftw_plan_r2r_3d(n, n, n, from, to, kind, kind, kind, flags);
  }
  auto* const spectrum = reinterpret_cast<fftw_complex*>(modes);
  if (settings.padded) {
    return forward ? fftw_plan_guru64_dft_r2c(3, guru_axes(n, pitches, 1, 2).data(), 0, nullptr, cells,
                                              spectrum, flags)
                   : fftw_plan_guru64_dft_c2r(3, guru_axes(n, pitches, 2, 1).data(), 0, nullptr, spectrum,
                                              cells, flags);
  }
  if (forward) {
    return distributed ? fftw_mpi_plan_dft_r2c_3d(n, n, n, cells, spectrum, world.handle(), flags)
                       : fftw_plan_dft_r2c_3d(n, n, n, cells, spectrum, flags);
  }
  return distributed ? fftw_mpi_plan_dft_c2r_3d(n, n, n, spectrum, cells, world.handle(), flags)
                     : fftw_plan_dft_c2r_3d(n, n, n, spectrum, cells, flags);
}

void copy_planes(const double* from, Pitches from_pitches, double* to, Pitches to_pitches, Index planes,
                 Index n) {
#pragma omp parallel for
  for (Index line = 0; line < planes * n; ++line)
    std::copy_n(from + from_pitches.line_start(line, n), n, to + to_pitches.line_start(line, n));
}

void run(const Settings& settings, const Communicator& world) {
  const Index n = settings.size;
  const bool periodic = settings.boundary == poisson::Boundary::periodic;
  // One rank makes no call of FFTW-MPI, so that another build of FFTW can be loaded without it.
  const bool distributed = world.size() > 1;
  if (distributed && settings.padded) throw InputError("FFTW-MPI cannot pad its arrays");
  fftw_init_threads();
  if (distributed) fftw_mpi_init();
  fftw_plan_with_nthreads(omp_get_max_threads());
  fftw_import_wisdom_from_filename(settings.wisdom.c_str());

  const Pitches of_modes = pitches_of_modes(settings);
  std::array<std::ptrdiff_t, 4> mine{n, 0, n, 0};  // Count and start of the planes of cells, then of modes.
  Index room = n * of_modes.plane;
  if (distributed) {
    const Index parts = periodic ? 2 : 1;
    room = parts * fftw_mpi_local_size_3d_transposed(n, n, of_modes.row / parts, world.handle(), mine.data(),
                                                     &mine[1], &mine[2], &mine[3]);
  }
  const Array cells(room);
  const Array other(settings.in_place ? 0 : room);
  double* const modes = settings.in_place ? cells.data() : other.data();
  fftw_plan forward = plan_transform(settings, world, true, cells.data(), modes);
  fftw_plan backward = plan_transform(settings, world, false, cells.data(), modes);
  if (distributed) fftw_mpi_gather_wisdom(world.handle());
  if (world.is_root() && !settings.wisdom.empty()) fftw_export_wisdom_to_filename(settings.wisdom.c_str());

  const poisson::Axis axis{n, 1, settings.boundary};
  const Box box{Range{mine[1], mine[1] + mine[0]}, Range{0, n}, Range{0, n}};
  const poisson::BuiltInProblem exact(poisson::Example::modes, {{axis, axis, axis}},
                                      poisson::Operator::spectral, box);
  const Array field(volume(box));
  exact.fill(field.span());
  const Pitches of_field{n, n * n};
  const Pitches of_cells = distributed || settings.in_place || settings.padded ? of_modes : of_field;
  const auto divide = periodic ? divide_by_eigenvalues<true> : divide_by_eigenvalues<false>;
  std::vector<double> samples;
  for (Index repeat = -1; repeat < settings.repeat; ++repeat) {
    copy_planes(field.data(), of_field, cells.data(), of_cells, mine[0], n);
    world.barrier();
    const double start = MPI_Wtime();
    fftw_execute(forward);
    divide(axis, {mine[3], mine[3] + mine[2]}, of_modes, modes);
    fftw_execute(backward);
    const double seconds = world.reduced(MPI_Wtime() - start, Reduction::max);
    if (repeat >= 0) samples.push_back(seconds);
  }
  copy_planes(cells.data(), of_cells, field.data(), of_field, mine[0], n);
  if (const double error = exact.error(world, field.span()); error > 1e-11)
    throw RunError(fmt::format("the error is {}", error));
  if (world.is_root()) fmt::print("{{\"seconds\": {}}}\n", median(samples));
  fftw_destroy_plan(forward);
  fftw_destroy_plan(backward);
}

}  // namespace
}  // namespace roofbeam

int main(int argc, char** argv) {
  using namespace roofbeam;
  Settings settings;
  const std::vector<Option> options{
      {"size", "N", "Cells along each axis", integer_into(settings.size, 2, 4096)},
      {"bc", "B", "periodic, dirichlet or neumann", choice_into(settings.boundary, poisson::boundary_names)},
      {"repeat", "N", "Timed solves", integer_into(settings.repeat, 1, 1000)},
      {"in-place", "", "Transform in place", [&](const std::string&) { settings.in_place = true; }},
      {"padded", "", "Pad rows and planes, on one rank", [&](const std::string&) { settings.padded = true; }},
      {"patient", "", "Plan with FFTW_PATIENT", [&](const std::string&) { settings.rigour = FFTW_PATIENT; }},
      file_option("wisdom", "Where plans are kept", settings.wisdom)};
  return run_program({.usage = {"fftw-peer", "Solves a Poisson problem with FFTW's 3-D plans.", options},
                      .run = [&](const CommandLine&, const Communicator& world) { run(settings, world); }},
                     argc, argv);
}
