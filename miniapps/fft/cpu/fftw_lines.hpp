#pragma once

#include <complex>
#include <memory>
#include <vector>

#include "common/poisson/problem.hpp"

struct fftw_plan_s;

namespace roofbeam::fft::cpu {

/// FFTW's transform of one contiguous line: real to complex if periodic, else a sine or cosine transform.
/// Mode m of the result is the axis's mode m. Any thread may run it, on lines that start a cache line.
class FftwLines {
 public:
  /// Plans, which takes up to a few seconds without wisdom.
  explicit FftwLines(const poisson::Axis& axis);

  /// Where the modes start in their line.
  Index first_mode() const { return periodic_ ? 1 : 0; }
  /// What a transform there and back multiplies by.
  double gain() const { return static_cast<double>(periodic_ ? cells_ : 2 * cells_); }
  /// The constant mode over the sum of the cells.
  double sum_gain() const { return periodic_ ? 1 : 2; }

  /// Both may overwrite their input.
  void forward(double* cells, double* modes) const;
  void backward(double* modes, double* cells) const;

 private:
  using FftwPlan = std::unique_ptr<fftw_plan_s, void (*)(fftw_plan_s*)>;
  Index cells_;
  bool periodic_;
  FftwPlan forward_;
  FftwPlan backward_;
};

/// One forward transform in place, for tables.
void transform_once(std::vector<std::complex<double>>& values);

}  // namespace roofbeam::fft::cpu
