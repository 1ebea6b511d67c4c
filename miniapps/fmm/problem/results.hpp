#pragma once

#include <array>
#include <span>
#include <string_view>

#include "common/base/index.hpp"

namespace roofbeam::fmm {

/// Results are of two kinds: the potential, and then its gradient.
inline constexpr std::array<std::string_view, 2> kind_names{"potential", "gradient"};
using Wanted = std::array<bool, 2>;
/// 2-norms or their squares, for each kind. The squares of a result can overflow a double.
using Norms = std::array<long double, 2>;

constexpr long double squared(long double value) { return value * value; }

/// Where the results at a rank's targets lie: in rows of four, or in an array for each kind.
template <class Value>
struct ResultArrays {
  Value* potential = nullptr;
  Value* gradient = nullptr;  ///< Its three components follow each other.
  Index count = 0;
  std::array<Index, 2> strides{1, 3};
  Wanted wanted{true, true};  ///< The same on all ranks. The array of another kind is never touched.

  static ResultArrays in_rows(std::span<Value> rows, Wanted kinds = {true, true}) {
    return {rows.data(), rows.empty() ? nullptr : rows.data() + 1, std::ssize(rows) / 4, {4, 4}, kinds};
  }
  ResultArrays<const double> read_only() const { return {potential, gradient, count, strides, wanted}; }

  constexpr Value* at(int kind, Index target) const {
    return (kind == 0 ? potential : gradient) + target * strides[kind];
  }
  long double square_at(int kind, Index target) const {
    if (!wanted[kind]) return 0;
    const Value* value = at(kind, target);
    return kind == 0 ? squared(*value) : squared(value[0]) + squared(value[1]) + squared(value[2]);
  }
  void prefetch(Index target) const {
    if (wanted[0]) __builtin_prefetch(at(0, target), 1);
    if (wanted[1]) __builtin_prefetch(at(1, target) + 2, 1);
  }
  constexpr void store(Index target, const std::array<double, 4>& row) const {
    if (wanted[0]) *at(0, target) = row[0];
    for (int axis = 0; wanted[1] && axis < 3; ++axis) at(1, target)[axis] = row[1 + axis];
  }
};

using Results = ResultArrays<double>;
using ConstResults = ResultArrays<const double>;

}  // namespace roofbeam::fmm
