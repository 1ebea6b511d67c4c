#pragma once

// The solver's design for one problem: its order, its arithmetic and the sizes of its parts.

#include <optional>

#include "common/system/target.hpp"
#include "miniapps/fmm/plan/method.hpp"
#include "miniapps/fmm/problem/points.hpp"

namespace roofbeam::fmm {

enum class Precision : std::uint8_t { single_precision, double_precision };
inline constexpr std::array<std::string_view, 2> precision_names{"single", "double"};

inline constexpr double least_tolerance = 1e-13;

/// What the user decides. What is unset follows from the tolerance and the kernels' costs.
struct Choices {
  double tolerance = 1e-6;
  std::optional<double> period;
  M2l m2l = M2l::compressed;
  std::optional<Index> order;
  std::optional<Index> leaf_size;
  std::optional<Precision> precision;
  bool checks_gradient = true;  ///< Else the tolerance is for the potential alone.
};

/// How pairs are summed.
enum class Arithmetic : std::uint8_t { single, short_double, full_double };

/// The most that it adds to the relative error of a sum that does not cancel.
constexpr double rounding_of(Arithmetic arithmetic) {
  return std::array{5e-7, 4e-10, 1e-15}.at(static_cast<std::size_t>(arithmetic));
}

/// M2L takes its target boxes in chunks of at most so many.
inline constexpr Index most_chunk_boxes = 192;
inline constexpr Index boxes_gathered_on_a_gpu = 8192;

class Plan {
 public:
  /// For about this many sources on all ranks. Throws InputError.
  Plan(const Choices& choices, Index points, bool is_mutual, const Target& computed_on = {});
  /// The same, but direct if it may be.
  static Plan for_points(const Choices& choices, Index sources, Index targets, bool is_mutual,
                         const Target& computed_on);

  Choices asked;
  Target target;
  double aim;  ///< What the order and the arithmetic are for: the tolerance, or less once they are raised.
  std::optional<double> period;
  ExpansionMethod method;
  Arithmetic arithmetic;
  bool mutual;  ///< The sources are the targets.
  Index leaf_size = 1;
  Index direct_limit = 0;  ///< A box with no more points is summed directly, and not through M2P and P2L.
  /// All pairs go through P2P, so that there are no expansions and no operators. The root is split at most
  /// once, which leaves all boxes neighbours.
  bool is_direct = false;
  /// In a stage of partitioning, a team of ranks splits into at most two to the power of this.
  int halvings_in_a_stage = 4;

  /// Whether a direct sum over this many sources or targets is as quick, and the choices allow it.
  bool may_be_direct(Index points) const;
  /// Whether the choices leave a more accurate plan than this one.
  bool can_be_raised() const;
  /// A plan that should lower the error by this factor, as far as there is one.
  Plan raised(double gain) const;
  /// The same, where the cause is known: with the order for this gain, and perhaps the next arithmetic.
  Plan improved(double gain, bool rounds_too_much) const;
  /// This plan, with the accuracy that another has been raised to.
  Plan as_accurate_as(const Plan& other) const;
  /// Whether this plan can stay for this many sources.
  bool suits(Index points, bool is_mutual) const;
  bool shares_operators_with(const Plan& other) const;

  bool is_single() const { return arithmetic == Arithmetic::single; }
  bool has_single_m2l() const { return is_single() && method.m2l == M2l::compressed && !target.is_gpu(); }
  /// So many levels below the root take M2L in double precision, while the others take it in single.
  int top_levels_in_double() const;

  // What a thread takes at once, so that it stays in the target's caches.
  Index points_in_a_piece() const;
  Index boxes_in_a_chunk() const;
  Index sources_in_a_direct_block() const;

 private:
  Plan with(double new_aim, const ExpansionMethod& new_method, Arithmetic new_arithmetic) const;
  void size_leaves();
};

using Settings = Plan;

}  // namespace roofbeam::fmm
