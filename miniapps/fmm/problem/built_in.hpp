#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "common/base/random.hpp"
#include "common/parallel/box.hpp"

namespace roofbeam::fmm {

/// In a cube with a corner at the origin, on a sphere's surface, or in Plummer's cluster cut at 100 radii.
enum class Distribution : std::uint8_t { cube, sphere, plummer };
inline constexpr std::array<std::string_view, 3> distribution_names{"cube", "sphere", "plummer"};

/// Rows of x, y, z and q for the particles with these numbers. `size` is the side or the radius.
std::vector<double> built_in_particles(Distribution distribution, double size, Range numbers);
/// The same into given room.
void place_built_in_particles(Distribution distribution, double size, Range numbers, std::span<double> rows);

}  // namespace roofbeam::fmm
