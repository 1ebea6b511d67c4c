#include "models/projection/methods.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/base/index.hpp"

namespace roofbeam::models {
namespace {

constexpr double real_bytes = 8;
constexpr double complex_bytes = 16;
constexpr double boxes_around = 26;
constexpr double well_separated = 189;
constexpr double m2l_operators = 316;
constexpr double flops_of_a_pair = 11;

/// By multiplying, since a logarithm may fall just short of a whole number.
int whole_powers_of_eight(double value) {
  int powers = 0;
  while (std::exp2(3 * (powers + 1)) <= value) ++powers;
  return powers;
}

double squared(double value) { return value * value; }
double cartesian_growth(double order) { return std::pow(order, 6); }
double kifmm_growth(double order) { return cubed(order) * std::log2(order); }

struct BoxCounts {
  double flops;
  double values;
  double operator_values;
  double values_sent;
};

BoxCounts box_counts(PaperExpansion expansion, double k, Reading reading) {
  const bool is_kifmm = expansion == PaperExpansion::kifmm;
  if (reading == Reading::printed) {
    const double growth = is_kifmm ? kifmm_growth(k) : cartesian_growth(k);
    return {is_kifmm ? growth + well_separated * cubed(k) : well_separated * growth, growth, growth, growth};
  }
  const double padded = cubed(2 * k);
  const double spectrum = 4 * k * k * (k + 1);
  if (is_kifmm)
    return {well_separated * 8 * spectrum + 5 * padded * std::log2(padded), 2 * spectrum, 2 * spectrum,
            6 * squared(k - 1) + 2};
  const double terms = k * (k + 1) * (k + 2) / 6;
  return {well_separated * 2 * terms * terms, terms, terms * terms, terms};
}

}  // namespace

const std::array<ExpansionGrowth, 5> expansion_growths{{
    {"Cartesian Taylor or Chebyshev", cartesian_growth},
    {"spherical harmonics; equivalent charges", [](double k) { return std::pow(k, 4); }},
    {"spherical harmonics with rotation; plane waves", [](double k) { return cubed(k); }},
    {"spherical harmonics with FFT", [](double k) { return squared(k * std::log2(k)); }},
    {"equivalent charges with FFT", kifmm_growth},
}};

double halo_boxes(double side, double depth) { return cubed(side + 2 * depth) - cubed(side); }

double cycles_to(double tolerance, double rate) {
  return std::ceil(std::log(tolerance) / std::log(rate) - 1e-9);
}

double bound_on_rate(double side, double sweeps) {
  const double inverse_condition = squared(std::tan(std::numbers::pi / (2 * (side + 1))));
  return std::pow(1 - inverse_condition, sweeps);
}

PaperMethods::PaperMethods(const System& system, const PaperProblem& problem, Reading reading)
    : problem_(problem),
      reading_(reading),
      nodes_(system.nodes),
      points_(problem.points / system.nodes),
      leaves_(points_ / problem.leaf_size),
      side_(std::cbrt(problem.points)),
      cache_(system.cache_bytes / real_bytes),
      line_(system.line_bytes / real_bytes) {}

std::vector<Messages> PaperMethods::transposes(int count, double values, double congestion) const {
  const double group = std::sqrt(nodes_);
  const double bytes = congestion * values * complex_bytes;
  return std::vector(count,
                     is_printed() ? Messages{group, bytes} : Messages{group - 1, (1 - 1 / group) * bytes});
}

KernelDemand PaperMethods::fft(bool on_torus) const {
  const double passes = std::log(side_) / std::log(cache_ / 2);
  return {.flops = 15 * points_ * std::log2(side_),
          .memory_bytes = (is_printed() ? 3 * passes : 6 * std::max(1.0, passes)) * points_ * complex_bytes,
          .data_bytes = points_ * complex_bytes,
          .device_bytes = 2 * points_ * (is_printed() ? real_bytes : complex_bytes),
          .exchanges = transposes(2, points_, on_torus ? std::cbrt(nodes_) : 1)};
}

KernelDemand PaperMethods::poisson_by_fft() const {
  const double half = (std::floor(side_ / 2 + 1e-9) + 1) / side_;
  const double passes = std::max(1.0, std::log(side_) / std::log(cache_ / 2));
  return {.flops = (15 * std::log2(side_) + 3 * half) * points_,
          .memory_bytes = half * (12 * passes + 2) * points_ * complex_bytes,
          .data_bytes = half * points_ * complex_bytes,
          .device_bytes = 2 * points_ * real_bytes,
          .exchanges = transposes(4, half * points_, 1)};
}

KernelDemand PaperMethods::p2p() const {
  const double q = problem_.leaf_size;
  const double misses =
      (8 * points_ + boxes_around * leaves_) / line_ + leaves_ / std::cbrt(cache_ / (4 * q));
  const double values = is_printed() ? points_ * (1 + line_ / std::cbrt(cache_ * q * q)) : line_ * misses;
  const double halo = halo_boxes(std::cbrt(is_printed() ? points_ : leaves_), 1);
  return {.flops = (is_printed() ? 1 : flops_of_a_pair) * 27 * q * points_,
          .memory_bytes = values * real_bytes,
          .data_bytes = 4 * points_ * real_bytes,
          .device_bytes = (is_printed() ? 2 : 4 + 1) * points_ * real_bytes,
          .exchanges = std::vector(sends() ? 1 : 0, Messages{boxes_around, 4 * q * halo * real_bytes}),
          .misses = misses};
}

std::vector<Messages> PaperMethods::multipole_halos(double values_in_a_box) const {
  if (!sends()) return {};
  const int whole = whole_powers_of_eight(nodes_);
  const int global_levels = std::exp2(3 * whole) < nodes_ ? whole + 1 : whole;
  std::vector<Messages> halos(global_levels,
                              {boxes_around, boxes_of_a_global_level * values_in_a_box * real_bytes});
  const double boxes = is_printed() ? points_ : leaves_;
  for (int level = 0; level < whole_powers_of_eight(boxes); ++level)
    halos.push_back(
        {boxes_around, halo_boxes(std::ldexp(std::cbrt(boxes), -level), 2) * values_in_a_box * real_bytes});
  return halos;
}

double PaperMethods::free_cache(double operator_size) const {
  const double left = cache_ - m2l_operators * operator_size;
  return is_printed() ? left : std::max(left, cache_ / 2);
}

KernelDemand PaperMethods::m2l(PaperExpansion expansion) const {
  const BoxCounts box = box_counts(expansion, problem_.order, reading_);
  const double boxes = is_printed() ? leaves_ : 8 * leaves_ / 7;
  KernelDemand demand{.flops = boxes * box.flops,
                      .data_bytes = 2 * boxes * box.values * real_bytes,
                      .exchanges = multipole_halos(box.values_sent)};
  const double room = free_cache(box.operator_values);
  if (room <= 0) return demand;
  const double again = line_ * std::cbrt(box.values / room);
  demand.misses = boxes * (2 * box.values + well_separated + again) / line_;
  const double operators =
      std::max(0.0, m2l_operators * box.operator_values - cache_ / 2) * 4 * box.values / cache_;
  demand.memory_bytes =
      boxes * real_bytes *
      (is_printed() ? box.values + again : 2 * box.values + well_separated + again + operators);
  return demand;
}

KernelDemand PaperMethods::v_cycle() const {
  const double sweeps = problem_.sweeps;
  KernelDemand demand{.device_bytes = 2 * points_ * real_bytes};
  double on_all_levels = 0;
  for (int level = 0; level <= whole_powers_of_eight(problem_.points); ++level) {
    const double points = std::ldexp(points_, -3 * level);
    on_all_levels += std::max(points, 1.0);
    const double face = squared(std::cbrt(is_printed() ? points : std::max(points, 1.0)));
    if (sends())
      demand.exchanges.insert(demand.exchanges.end(), static_cast<int>(is_printed() ? 3 : sweeps + 3),
                              {6, 6 * face * real_bytes});
  }
  // The working terms are the smoothing, the residual, the restriction and the interpolation.
  demand.flops = (is_printed() ? 7 * sweeps : 10 * sweeps + 9 + 1 + 6.25) * on_all_levels;
  demand.memory_bytes =
      (is_printed() ? 7 * sweeps * line_ / std::cbrt(cache_) : 3 * sweeps + 3 + 1.125 + 2.125) *
      on_all_levels * real_bytes;
  demand.data_bytes = 3 * on_all_levels * real_bytes;
  return demand;
}

double PaperMethods::sparse_product_misses(double entries) const {
  return points_ * (entries / line_ + 1 / std::cbrt(cache_));
}

}  // namespace roofbeam::models
