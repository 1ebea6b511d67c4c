#include "benchmarks/cufft_peer_division.hpp"

#include "common/gpu/kernel.hpp"

namespace roofbeam {
namespace {

constexpr int division_threads = 256;

ROOFBEAM_KERNEL(division_threads, 1)
divide(gpu::Two<double>* modes, const double* eigenvalues, unsigned side, unsigned count) {
  const auto mode = static_cast<unsigned>(gpu::global_index());
  if (mode >= count) return;
  const unsigned row = mode / (side / 2 + 1);
  const double sum = eigenvalues[row / side] + eigenvalues[row % side] + eigenvalues[mode % (side / 2 + 1)];
  const double factor = mode > 0 ? 1 / sum : 0;
  const gpu::Two<double> value = gpu::load(modes + mode);
  gpu::store(modes + mode, gpu::Two<double>{value.first * factor, value.second * factor});
}

}  // namespace

void divide_modes(gpu::Two<double>* modes, const double* eigenvalues, int side) {
  const int count = to_int(Index{side} * side * (side / 2 + 1));
  gpu::launch(divide, {ceil_div(count, division_threads), division_threads}, modes, eigenvalues, side, count);
}

}  // namespace roofbeam
