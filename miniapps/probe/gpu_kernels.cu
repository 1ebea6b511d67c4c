#include "miniapps/probe/gpu_kernels.hpp"

#include "common/gpu/kernel.hpp"

namespace roofbeam::probe {
namespace {

constexpr int threads = 256;
constexpr int chains = 8;

ROOFBEAM_KERNEL(threads, 1) multiply_and_add(int steps, double factor, double* result) {
  std::array<double, chains> values{};
  ROOFBEAM_UNROLL
  for (int i = 0; i < chains; ++i) values[i] = gpu::thread_index() + i;
  for (int step = 0; step < steps; ++step) {
    ROOFBEAM_UNROLL
    for (double& value : values) value = value * factor + 1;
  }
  double sum = 0;
  ROOFBEAM_UNROLL
  for (const double value : values) sum += value;
  if (sum < 0) *result = sum;
}

ROOFBEAM_KERNEL(threads, 1)
copy(const gpu::Two<double>* from, gpu::Two<double>* to, Index pairs, int passes) {
  for (int pass = 0; pass < passes; ++pass) {
    // Past the multiprocessor's own cache, which no pass over a field is served by.
    for (Index i = gpu::global_index(); i < pairs; i += gpu::global_threads())
      gpu::store(to + i, gpu::load<gpu::Stay::shared>(from + i));
  }
}

}  // namespace

Index queue_arithmetic(Index blocks, int steps, double* result) {
  gpu::launch(multiply_and_add, {blocks, threads}, steps, 0.5, result);
  return 2 * blocks * threads * chains * steps;
}

void queue_copy(Index blocks, const gpu::Two<double>* from, gpu::Two<double>* to, Index pairs, int passes) {
  gpu::launch(copy, {blocks, threads}, from, to, pairs, passes);
}

}  // namespace roofbeam::probe
