#include "miniapps/fft/cpu/fftw_lines.hpp"

#include <fftw3.h>

#include <stdexcept>

#include "common/system/array.hpp"
#include "common/system/fftw_lock.hpp"
#include "miniapps/fft/plan/tiles.hpp"

namespace roofbeam::fft::cpu {
namespace {

fftw_complex* as_complex(double* values) { return reinterpret_cast<fftw_complex*>(values); }

void destroy_plan(fftw_plan plan) {
  const auto lock = fftw_planner_lock();
  fftw_destroy_plan(plan);
}

}  // namespace

FftwLines::FftwLines(const poisson::Axis& axis)
    : cells_(axis.cells),
      periodic_(axis.boundary == poisson::Boundary::periodic),
      forward_(nullptr, destroy_plan),
      backward_(nullptr, destroy_plan) {
  constexpr double planning_seconds = 2;
  constexpr unsigned flags = FFTW_MEASURE | FFTW_DESTROY_INPUT;
  const Array cells(fftw_line_pitch(cells_));
  const Array modes(fftw_line_pitch(cells_));
  const int n = to_int(cells_);
  const auto lock = fftw_planner_lock();
  fftw_set_timelimit(planning_seconds);
  if (periodic_) {
    forward_.reset(fftw_plan_dft_r2c_1d(n, cells.data(), as_complex(modes.data()), flags));
    backward_.reset(fftw_plan_dft_c2r_1d(n, as_complex(modes.data()), cells.data(), flags));
  } else {
    const bool sine = axis.boundary == poisson::Boundary::dirichlet;
    forward_.reset(
        fftw_plan_r2r_1d(n, cells.data(), modes.data(), sine ? FFTW_RODFT10 : FFTW_REDFT10, flags));
    backward_.reset(
        fftw_plan_r2r_1d(n, modes.data(), cells.data(), sine ? FFTW_RODFT01 : FFTW_REDFT01, flags));
  }
  fftw_set_timelimit(FFTW_NO_TIMELIMIT);  // The limit holds for the caller's own plans too.
  if (!forward_ || !backward_) throw std::runtime_error("FFTW made no plan for length " + std::to_string(n));
}

// The mean's imaginary part is zero, and so is the last one of an even length. Moving the mean into the
// first of these gaps leaves n reals in a row.

void FftwLines::forward(double* cells, double* modes) const {
  if (periodic_) {
    fftw_execute_dft_r2c(forward_.get(), cells, as_complex(modes));
    modes[1] = modes[0];
  } else {
    fftw_execute_r2r(forward_.get(), cells, modes);
  }
}

void FftwLines::backward(double* modes, double* cells) const {
  if (periodic_) {
    modes[0] = modes[1];
    modes[1] = modes[cells_ + 1] = 0;
    fftw_execute_dft_c2r(backward_.get(), as_complex(modes), cells);
  } else {
    fftw_execute_r2r(backward_.get(), modes, cells);
  }
}

void transform_once(std::vector<std::complex<double>>& values) {
  auto* const data = reinterpret_cast<fftw_complex*>(values.data());
  const auto lock = fftw_planner_lock();
  fftw_plan plan = fftw_plan_dft_1d(to_int(values.size()), data, data, FFTW_FORWARD, FFTW_ESTIMATE);
  fftw_execute(plan);
  fftw_destroy_plan(plan);
}

}  // namespace roofbeam::fft::cpu
