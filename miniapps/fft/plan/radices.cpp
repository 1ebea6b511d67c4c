#include "miniapps/fft/plan/radices.hpp"

#include <algorithm>

namespace roofbeam::fft {

std::vector<int> radices_of(Index cells) {
  int twos = 0;
  for (; cells % 2 == 0; cells /= 2) ++twos;
  std::vector<int> radices;
  for (int prime = 3; cells > 1; prime += 2) {
    if (Index{prime} * prime > cells) prime = to_int(cells);
    for (; cells % prime == 0; cells /= prime) radices.push_back(prime);
  }
  if (twos % 3 == 1 && !radices.empty() && radices.front() == 3) {
    radices.front() = 6;
    --twos;
  }
  if (twos == 1) {
    radices.push_back(2);
    twos = 0;
  }
  for (; twos % 3 != 0; twos -= 2) radices.push_back(4);
  radices.insert(radices.end(), twos / 3, 8);
  // The last pass needs no twiddle factors, which saves most at the largest radix.
  std::ranges::sort(radices);
  return radices;
}

std::vector<int> radices_with_even_first(Index cells) {
  std::vector<int> radices = radices_of(cells);
  const auto even = std::ranges::find_if(radices, [](int radix) { return radix % 2 == 0; });
  std::rotate(radices.begin(), even, even + 1);
  return radices;
}

Index convolution_length(Index prime) {
  if (radices_of(prime - 1).back() <= largest_butterfly) return prime - 1;
  Index padded = round_up(2 * prime - 3, 8);
  while (radices_of(padded).back() > 8) padded += 8;
  return padded;
}

Index mode_of_frequency(const poisson::Axis& axis, Index k) {
  if (axis.boundary == poisson::Boundary::periodic)
    return std::max<Index>(0, 2 * std::min(k, axis.cells - k) - 1);
  return axis.boundary == poisson::Boundary::neumann ? k : axis.cells - 1 - k;
}

}  // namespace roofbeam::fft
