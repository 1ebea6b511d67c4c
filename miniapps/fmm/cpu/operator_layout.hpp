#pragma once

#include <functional>
#include <span>
#include <vector>

#include "miniapps/fmm/plan/operators/matrix.hpp"

namespace roofbeam::fmm::cpu {

/// Gathers the operators' sizes before their table exists, and then tells each where it lies. They must not
/// move in between.
class OperatorLayout {
 public:
  template <class Real>
  void add(Packed<Real>& matrix, const ProductKernels<Real>& products, Index depth, Index width) {
    reserve<Real>(matrix.shape(products, depth, width), [&matrix](Real* first) { matrix.lie_at(first); });
  }
  void add(std::span<double>& values, Index count) {
    reserve<double>(count, [&values, count](double* first) { values = {first, first + count}; });
  }

  Index bytes() const { return bytes_; }
  void place_in(std::span<std::byte> table) const {
    for (const auto& place : placers_) place(table.data());
  }

 private:
  template <class Value, class Place>
  void reserve(Index count, Place place) {
    placers_.emplace_back(
        [place, at = bytes_](std::byte* table) { place(reinterpret_cast<Value*>(table + at)); });
    bytes_ += round_up(count * Index{sizeof(Value)}, cache_line_doubles * double_bytes);
  }

  Index bytes_ = 0;
  std::vector<std::function<void(std::byte*)>> placers_;
};

}  // namespace roofbeam::fmm::cpu
