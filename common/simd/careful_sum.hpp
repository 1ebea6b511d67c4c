#pragma once

#include "common/base/index.hpp"
#include "common/simd/target.hpp"

namespace roofbeam {

/// A sum that keeps what each addition rounds off.
class CarefulSum {
 public:
  static constexpr Index flops = 7;  ///< Of one addition.

  ROOFBEAM_INLINE void add(double value) {
    const volatile double rounded = value;  // Keeps a product from being fused into the addition.
    const double term = rounded;
    const double sum = sum_ + term;
    const double taken = sum - sum_;
    lost_ += (sum_ - (sum - taken)) + (term - taken);
    sum_ = sum;
  }
  ROOFBEAM_INLINE double value() const { return sum_ + lost_; }

 private:
  double sum_ = 0;
  double lost_ = 0;
};

}  // namespace roofbeam
