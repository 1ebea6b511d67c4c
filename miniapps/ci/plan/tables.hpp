#pragma once

#include "common/system/array.hpp"
#include "common/system/table_maker.hpp"

namespace roofbeam::ci {

/// Sharing a smaller one would save little, and take longer than making it.
inline constexpr Index least_shared_table_bytes = Index{1} << 20;

/// A rank's part of a table, on a node with so many that share memory.
constexpr Index own_bytes_of_table(Index bytes, Index sharing) {
  return bytes < least_shared_table_bytes ? bytes : ceil_div(bytes, sharing);
}

/// For this rank alone.
inline std::shared_ptr<const void> private_table(Index bytes, const FillPart& fill) {
  const auto values = std::make_shared<Array>(ceil_div(bytes, double_bytes));
  fill(std::as_writable_bytes(values->span()), 0, 1);
  return {values, values->data()};
}

}  // namespace roofbeam::ci
