#pragma once

#include <optional>

#include "miniapps/fmm/kernels/kernels.hpp"
#include "miniapps/fmm/model/regions.hpp"

namespace roofbeam::fmm {

enum class Precision : std::uint8_t { single_precision, double_precision };
inline constexpr std::array<std::string_view, 2> precision_names{"single", "double"};

inline constexpr double least_tolerance = 1e-13;
/// Of a coordinate, a charge and the period.
inline constexpr double largest_magnitude = 1e100;

/// What the user decides. What is unset follows from the tolerance and the cost model.
struct Choices {
  double tolerance = 1e-6;
  std::optional<double> period;
  models::M2l m2l = models::M2l::compressed;
  std::optional<Index> order;
  std::optional<Index> leaf_size;
  std::optional<Precision> precision;
  bool checks_gradient = true;  ///< Else the tolerance is for the potential alone.
};

struct Settings {
  /// For about this many sources on all ranks. Throws InputError.
  Settings(const Choices& choices, Index points, bool is_mutual);

  Choices asked;
  double aim;  ///< What the order and the arithmetic are for: the tolerance, or less once they are raised.
  std::optional<double> period;
  models::FmmMethod method;
  Arithmetic arithmetic = Arithmetic::full_double;
  bool mutual;  ///< The sources are the targets.
  Index leaf_size = 1;
  Index direct_limit = 0;  ///< A box with no more points is summed directly, and not through M2P and P2L.

  /// Whether the choices leave a more accurate setting than this one.
  bool can_be_raised() const;
  /// Settings that should lower the error by this factor, as far as there are any.
  Settings raised(double gain) const;
  /// These settings, with the accuracy that others have been raised to.
  Settings as_accurate_as(const Settings& other) const;
  /// Whether these points would get the same first settings.
  bool suits(Index points, bool is_mutual) const;
  bool shares_operators_with(const Settings& other) const;

  bool is_single() const { return arithmetic == Arithmetic::single; }
  models::FmmKernels modelled() const { return {method, is_single(), mutual}; }

 private:
  Settings with(double new_aim, const models::FmmMethod& new_method, Arithmetic new_arithmetic) const;
  void size_leaves();
};

}  // namespace roofbeam::fmm
