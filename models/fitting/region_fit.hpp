#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "models/pricing.hpp"

namespace roofbeam::models {

/// One region in one run.
struct Observation {
  Demands demands{};
  double seconds = 0;
};

enum class Evidence : std::uint8_t {
  unused,        ///< The region makes no such demand.
  undetermined,  ///< The runs do not show it. The factor stays ideal.
  confounded,    ///< It was fitted, but other terms explain the runs about as well.
  determined,
};

struct RegionFit {
  Factors factors = ideal_factors;
  std::array<Evidence, term_count> evidence{};
  /// The standard error of each fitted factor, as a fraction of it.
  std::array<std::optional<double>, term_count> uncertainty{};
};

/// Finds the fewest positive factors that explain the observations, by least squares of the relative error.
RegionFit fit_region(std::span<const Observation> observations);

}  // namespace roofbeam::models
