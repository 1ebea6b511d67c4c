#include "miniapps/fft/plan/gpu_tiles.hpp"

#include <numeric>

namespace roofbeam::fft {
namespace {

/// A larger one would take twice the registers, whatever the length.
constexpr int largest_gpu_radix = 8;

/// The fewest, and among those the least in their sum. None is above `largest`, and the largest come first.
std::optional<std::vector<int>> fewest_stages(Index cells, int largest) {
  if (cells == 1) return std::vector<int>();
  const auto cost = [](const std::vector<int>& radices) {
    return std::pair(radices.size(), std::reduce(radices.begin(), radices.end()));
  };
  std::optional<std::vector<int>> best;
  for (int radix = largest; radix > 1; --radix) {
    auto radices = cells % radix == 0 ? fewest_stages(cells / radix, radix) : std::nullopt;
    if (!radices) continue;
    radices->insert(radices->begin(), radix);
    if (!best || cost(*radices) < cost(*best)) best = radices;
  }
  return best;
}

}  // namespace

std::optional<std::vector<int>> gpu_radices(Index cells, int axis, const GpuTraits& gpu) {
  if (cells == 1) return std::vector{1};
  if (cells == 384 && axis > 0) return std::vector{6, 8, 8};  // Its first stage then keeps all threads busy.
  if (2 * double_bytes * complex_lines_of_a_tile * cells > gpu.shared_bytes_of_a_block) return std::nullopt;
  auto radices = fewest_stages(cells, largest_gpu_radix);
  const bool fits = radices && radices->size() <= most_gpu_stages &&
                    tile_shared_bytes(to_int(cells), radices->front()) <= gpu.shared_bytes_of_a_block;
  return fits ? radices : std::nullopt;
}

}  // namespace roofbeam::fft
