#pragma once

// The work of the pencil FFT Poisson solver, region by region. docs/fft.md derives the formulas.

#include <array>
#include <map>
#include <vector>

#include "common/base/region_model.hpp"
#include "common/parallel/box.hpp"

namespace roofbeam::models {

struct FftAxis {
  Index cells = 1;
  bool periodic = true;
  bool by_fftw = false;
  std::vector<int> radices;                      ///< Of the project's own kernels.
  std::map<int, std::vector<int>> convolutions;  ///< Their radices, for each large prime that takes one.
};

/// The problem, and the choices that the plan made for it.
struct FftSetup {
  std::array<FftAxis, 3> axes;
  Index rows = 1;
  Index columns = 1;
  bool fused = false;  ///< The z and y passes are one.
  Index chunks = 1;    ///< Into which each block of a transpose is cut.
  bool all_to_all = false;
  Index array_bytes = 0;                         ///< On the largest rank.
  Index (*pitch)(Index plane_values) = nullptr;  ///< The length of a plane with its padding.
};

/// Of one real line, in one direction.
Index fft_line_flops(const FftAxis& axis);

std::vector<RegionModel> fft_regions(const FftSetup& setup);

}  // namespace roofbeam::models
