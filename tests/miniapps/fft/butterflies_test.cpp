#include "miniapps/fft/arithmetic/butterflies.hpp"

#include <gtest/gtest.h>

#include <complex>

#include "miniapps/fft/arithmetic/flop_counts.hpp"

namespace roofbeam::fft::ROOFBEAM_TARGET {
namespace {

/// A number that counts the arithmetic done with it.
struct Counted {
  static inline Index operations = 0;
  double value = 0;

  static Counted counted(double result) {
    ++operations;
    return {result};
  }
  friend Counted operator+(Counted a, Counted b) { return counted(a.value + b.value); }
  friend Counted operator-(Counted a, Counted b) { return counted(a.value - b.value); }
  friend Counted operator*(Counted a, double b) { return counted(a.value * b); }
  friend Counted operator-(Counted a) { return {-a.value}; }
};

template <std::size_t Radix>
void check_butterfly() {
  SCOPED_TRACE(Radix);
  const auto input = [](double j) { return std::complex(1 / (j + 1), std::sin(j * j)); };
  std::array<Complex<Counted>, Radix> x{};
  for (int j = 0; j < int{Radix}; ++j) x[j] = {{input(j).real()}, {input(j).imag()}};
  Counted::operations = 0;
  butterfly_between<Radix>([&](std::size_t r) { return x[r]; },
                           [&](std::size_t k, const Complex<Counted>& value) { x[k] = value; });
  EXPECT_EQ(Counted::operations, flops::butterfly(Radix));
  for (int k = 0; k < int{Radix}; ++k) {
    std::complex<double> sum;
    for (int j = 0; j < int{Radix}; ++j)
      sum += input(j) * std::polar(1.0, -2 * std::numbers::pi * (j * k % int{Radix}) / Radix);
    EXPECT_LT(std::abs(sum - std::complex(x[k].re.value, x[k].im.value)), 1e-14);
  }
}

TEST(Butterflies, AreFourierTransformsOfTheStatedCost) {
  check_butterfly<2>();
  check_butterfly<3>();
  check_butterfly<4>();
  check_butterfly<5>();
  check_butterfly<6>();
  check_butterfly<7>();
  check_butterfly<8>();
  check_butterfly<11>();
  check_butterfly<13>();
}

}  // namespace
}  // namespace roofbeam::fft::ROOFBEAM_TARGET
