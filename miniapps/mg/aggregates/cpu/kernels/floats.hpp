#pragma once

// What the loops over floats share.

#include <bit>
#include <cstring>

#include "common/simd/single_vector.hpp"
#include "miniapps/mg/aggregates/cpu/kernels/kernels.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::mg::aggregates::cpu::ROOFBEAM_TARGET {

using namespace simd::ROOFBEAM_TARGET;

inline constexpr Index float_lanes = lanes_for<float>;

using Indices [[gnu::vector_size(sizeof(Vector))]] = std::int32_t;

template <class Values, class Value>
ROOFBEAM_INLINE Values load_as(const Value* from) {
  Values values;
  std::memcpy(&values, from, sizeof values);
  return values;
}

/// As floats, so that the compiler knows that no pointer or index has changed.
ROOFBEAM_INLINE void store_floats(float* to, Singles values) {
  using Loose [[gnu::vector_size(sizeof(Vector)), gnu::aligned(sizeof(float))]] = float;
  *reinterpret_cast<Loose*>(to) = values;
}

template <class Values>
ROOFBEAM_INLINE Values larger(Values a, Values b) {
  return a > b ? a : b;
}

template <class Values>
ROOFBEAM_INLINE Values magnitude(Values values) {
  return larger(values, -values);
}

template <class Values>
ROOFBEAM_INLINE double most_of(Values values) {
  double most = values[0];
  for (std::size_t lane = 1; lane < sizeof values / sizeof values[0]; ++lane)
    most = values[lane] > most ? values[lane] : most;
  return most;
}

/// In double precision, since the terms of a region that floats on weak links nearly cancel. The count is a
/// multiple of a slice.
ROOFBEAM_INLINE double dot(const float* a, const float* b, Index count) {
  std::array<Vector, slice_nodes / lanes> sums{};
  for (Index i = 0; i < count; i += slice_nodes) {
    ROOFBEAM_UNROLL
    for (Index part = 0; part < slice_nodes / lanes; ++part)
      sums[part] += load_widened(a + i + part * lanes) * load_widened(b + i + part * lanes);
  }
  Vector sum{};
  for (const Vector& part : sums) sum += part;
  return sum_of_lanes(sum);
}

template <std::size_t... Lane>
ROOFBEAM_INLINE Singles gather(const float* values, const std::uint32_t* places, std::uint64_t mask,
                               std::index_sequence<Lane...> /*lanes*/) {
  const auto place = [=](std::size_t lane) {
    constexpr std::size_t first = std::endian::native == std::endian::little ? 0 : 1;
    const std::uint64_t pair = load_as<std::uint64_t>(places + lane / 2 * 2) & mask;
    return lane % 2 == first ? pair & UINT32_MAX : pair >> 32;
  };
  return Singles{values[place(Lane)]...};
}

/// By scalar loads, which beat the gather instructions. It reads the places in pairs, under a `mask`.
ROOFBEAM_INLINE Singles gather(const float* values, const std::uint32_t* places,
                               std::uint64_t mask = UINT64_MAX) {
  return gather(values, places, mask, std::make_index_sequence<float_lanes>{});
}

}  // namespace roofbeam::mg::aggregates::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
