#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "common/parallel/box.hpp"

namespace roofbeam::mg {

/// V-cycles; a full-multigrid pass and then V-cycles; or conjugate gradients with a V-cycle as
/// preconditioner.
enum class Method : std::uint8_t { v, fmg, cg };
inline constexpr std::array<std::string_view, 3> method_names{"v", "fmg", "cg"};

/// `sor` is over-relaxed red-black Gauss-Seidel.
enum class Smoother : std::uint8_t { sor, jacobi, chebyshev };
inline constexpr std::array<std::string_view, 3> smoother_names{"sor", "jacobi", "chebyshev"};

enum class Passes : std::uint8_t { fused, separate };
inline constexpr std::array<std::string_view, 2> passes_names{"fused", "separate"};

/// `naive` leaves every coarse cell with the rank of its fine cells, down to the direct solve.
enum class CoarseRanks : std::uint8_t { gather, naive };
inline constexpr std::array<std::string_view, 2> coarse_ranks_names{"gather", "naive"};

enum class Interpolation : std::uint8_t { linear, constant };
inline constexpr std::array<std::string_view, 2> interpolation_names{"linear", "constant"};

/// `mixed` lets the plan run its cycles in single precision, where that serves.
enum class CyclePrecision : std::uint8_t { mixed, all_double };
inline constexpr std::array<std::string_view, 2> precision_names{"mixed", "double"};

/// Aggregates follow the coefficient. Boxes are the textbook's coarser grids.
enum class Coarsening : std::uint8_t { aggregates, boxes };
inline constexpr std::array<std::string_view, 2> coarsening_names{"aggregates", "boxes"};

inline constexpr int most_sweeps = 8;

/// What the user may decide. What is unset, the plan chooses.
struct Choices {
  bool variable = false;  ///< There is a coefficient field.
  std::optional<Method> method;
  Smoother smoother = Smoother::sor;
  std::array<int, 2> sweeps{2, 2};  ///< Before and after the coarse correction.
  std::optional<double> omega;
  std::optional<Interpolation> interpolation;
  Passes passes = Passes::fused;
  CyclePrecision precision = CyclePrecision::mixed;
  CoarseRanks coarse_ranks = CoarseRanks::gather;
  std::optional<Shape> grid;
  std::optional<Coarsening> coarsening;  ///< Without a coefficient, it is always boxes.
  /// The user has given an option of the textbook cycle, if only at its default.
  bool names_cycle_option = false;
};

}  // namespace roofbeam::mg
