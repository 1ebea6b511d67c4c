#include "miniapps/fmm/accuracy/norms.hpp"

#include <cmath>

namespace roofbeam::fmm {

Norms roots_of_sums(const Communicator& world, const Norms& squares) {
  // MPI adds doubles, so the squares are brought near 1 first.
  constexpr Index beyond = 1'000'000;
  std::array<Index, 2> exponents{};
  for (int kind = 0; kind < 2; ++kind)
    exponents[kind] =
        std::isfinite(squares[kind]) ? std::max<Index>(-beyond, std::ilogb(squares[kind])) : beyond;
  world.all_reduce(exponents, Reduction::max);
  std::array<double, 2> sums{};
  for (int kind = 0; kind < 2; ++kind)
    sums[kind] = static_cast<double>(std::ldexp(squares[kind], -to_int(exponents[kind])));
  world.all_reduce(sums, Reduction::sum);
  Norms norms{HUGE_VALL, HUGE_VALL};
  for (int kind = 0; kind < 2; ++kind) {
    if (exponents[kind] < beyond)
      norms[kind] = std::sqrt(std::ldexp(static_cast<long double>(sums[kind]), to_int(exponents[kind])));
  }
  return norms;
}

}  // namespace roofbeam::fmm
