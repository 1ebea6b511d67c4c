#pragma once

// Where the M-scheme elements of a two-body operator lie. Pairs of states with equal M and parity make a
// dense, symmetric matrix, with the pairs by rising weight and only as far as the basis needs them.

#include "miniapps/ci/plan/intermediates.hpp"

namespace roofbeam::ci {

/// The element between two pairs of one matrix is at `first.row + second.column`.
struct Place {
  static constexpr std::uint32_t nowhere = UINT32_MAX;
  std::uint32_t row = nowhere;
  std::uint16_t column = 0;
  std::uint16_t stride = 0;  ///< From row to row, each of which starts a cache line.

  /// Where its matrix starts.
  std::uint32_t matrix() const { return row - std::uint32_t{column} * stride; }
  bool exists() const { return row != nowhere; }
};

struct PairPlaces {
  std::vector<Place> places;
  Index elements = 0;

  Index bytes() const { return std::ssize(places) * Index{sizeof(Place)}; }
};

/// By `Link::taken`. Throws InputError beyond the limit on elements.
PairPlaces like_places(const Side& side, const Intermediates& like);
/// By the rows' state times the columns' number of states, plus the columns' state.
PairPlaces mixed_places(const Basis& basis, const Numbers& whole,
                        const std::array<IntermediateSectors, 2>& sectors);

}  // namespace roofbeam::ci
