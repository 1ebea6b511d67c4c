// A periodic Poisson solve on a cube by cuFFT's real transforms, with f and u on the GPU. Takes the cube's
// side, and prints the median time in JSON.

#include <cufft.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numbers>

#include "benchmarks/cufft_peer_division.hpp"
#include "common/gpu/cuda_stream.hpp"
#include "common/gpu/table.hpp"

namespace roofbeam {
namespace {

void require_success(cufftResult code) {
  if (code != CUFFT_SUCCESS)
    throw std::runtime_error(fmt::format("cuFFT gave the code {}", static_cast<int>(code)));
}

cufftHandle plan_of(int side, cufftType type) {
  cufftHandle handle = 0;
  require_success(cufftPlan3d(&handle, side, side, side, type));
  require_success(cufftSetStream(handle, cudaStreamPerThread));
  return handle;
}

double median_seconds(int side) {
  gpu_runtime().count();
  const Index cells = Index{side} * side * side;
  const double step = 2 * std::numbers::pi / side;
  std::vector<double> values(side);
  for (int k = 0; k < side; ++k) values[k] = real(cells) * std::pow(std::min(k, side - k), 2);
  const gpu::Table<double> eigenvalues(values);
  // With an eigenvalue of 1, this f is its own solution.
  values.resize(cells);
  for (Index cell = 0; cell < cells; ++cell) values[cell] = std::cos(step * real(cell % side));
  const gpu::Table<double> f(values);
  const gpu::Room<double> u(cells);
  const gpu::Room<gpu::Two<double>> modes(Index{side} * side * (side / 2 + 1));
  auto* const complex_modes = reinterpret_cast<cufftDoubleComplex*>(modes.data());
  const cufftHandle forward = plan_of(side, CUFFT_D2Z);
  const cufftHandle backward = plan_of(side, CUFFT_Z2D);

  std::array<double, 21> seconds{};
  for (double& each : seconds) {
    const auto start = std::chrono::steady_clock::now();
    require_success(cufftExecD2Z(forward, const_cast<double*>(f.data()), complex_modes));
    divide_modes(modes.data(), eigenvalues.data(), side);
    require_success(cufftExecZ2D(backward, complex_modes, u.data()));
    u.space().finish_work();
    each = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  const auto is_near = [](double a, double b) { return std::abs(a - b) < 1e-10; };
  if (!std::ranges::equal(gpu::fetch(u.data(), cells), values, is_near))
    throw std::runtime_error("u is wrong");
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

}  // namespace
}  // namespace roofbeam

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: cufft-peer SIDE");
  fmt::print("{{\"seconds\": {}}}\n", roofbeam::median_seconds(std::stoi(argv[1])));
} catch (const std::exception& error) {
  std::fprintf(stderr, "cufft-peer: %s\n", error.what());
  return 1;
}
