#pragma once

// The factorised M-scheme basis. One species' determinants are the rows of a vector and the other's its
// columns; the rows are the species that has more. Each side is sorted into families of equal M and
// parity, and those into sectors of equal weight. A row then holds the start of one family of columns, so the
// state (row, column) lies at `row_start[row] + column - first of its family`: the paper's `pstart + nstart`.

#include <cstdint>
#include <span>

#include "common/parallel/box.hpp"
#include "miniapps/ci/problem/truncation.hpp"

namespace roofbeam::ci {

inline constexpr int rows = 0;
inline constexpr int columns = 1;

/// The quantum numbers that add.
struct Numbers {
  int twice_m = 0;
  int parity = 0;
  int weight = 0;

  friend auto operator<=>(const Numbers&, const Numbers&) = default;
  friend Numbers operator+(const Numbers& a, const Numbers& b) {
    return {a.twice_m + b.twice_m, a.parity ^ b.parity, a.weight + b.weight};
  }
  friend Numbers operator-(const Numbers& a, const Numbers& b) {
    return {a.twice_m - b.twice_m, a.parity ^ b.parity, a.weight - b.weight};
  }
  std::pair<int, int> family() const { return {twice_m, parity}; }
};

/// A single-particle state.
struct State {
  int orbit = 0;
  Numbers numbers;
};

struct Sector {
  Numbers numbers;
  Range determinants;
  Range family;  ///< Sectors of this side.
  Range partner_sectors;
  Range partners;  ///< The other side's determinants that go with these.
};

using StateNumber = std::uint16_t;

/// The determinants of one species that have a partner. Those of a sector are in lexical order.
struct Side {
  int species = proton;
  int particles = 0;
  std::vector<State> states;  ///< By rising weight.
  Index made = 0;             ///< With those that have no partner.
  std::vector<Sector> sectors;
  std::vector<std::uint16_t> sector_of;
  std::vector<StateNumber> occupied_states;

  Index size() const { return std::ssize(sector_of); }
  const Sector& sector(Index determinant) const { return sectors[sector_of[determinant]]; }
  Index family_start(const Sector& sector) const { return sectors[sector.family.begin].determinants.begin; }
  /// In rising order, which is also the order of the creation operators.
  std::span<const StateNumber> occupied(Index determinant) const {
    return std::span(occupied_states).subspan(determinant * particles, particles);
  }
  /// Adds the weight to the orbit of each of its nucleons.
  void add_to_orbits(Index determinant, double weight, double* occupations) const {
    for (const StateNumber state : occupied(determinant)) occupations[states[state].orbit] += weight;
  }
  std::optional<Index> find(std::span<const StateNumber> occupied) const;
};

/// The limit on single-particle states, for a check before other work that grows with them. Throws
/// InputError.
void require_few_enough_states(const Space& space, const Nucleus& nucleus);

class Basis {
 public:
  /// Throws InputError if it is empty, or beyond the limits.
  Basis(const Space& space, const Nucleus& nucleus);

  const Side& side(int which) const { return sides_[which]; }
  int side_of(int species) const { return sides_[rows].species == species ? rows : columns; }
  int most_weight() const { return most_weight_; }
  Index dimension() const { return row_starts_.back(); }
  /// One for each row, and the dimension.
  const std::vector<Index>& row_starts() const { return row_starts_; }
  Range states_of(Range some_rows) const {
    return {row_starts_[some_rows.begin], row_starts_[some_rows.end]};
  }
  Index row_of(Index state) const;
  /// Its row and its column.
  std::array<Index, 2> determinants_of(Index state) const;
  /// Whether its determinants are made of this space's orbits.
  bool lies_in(const Space& space) const;

 private:
  std::array<Side, 2> sides_;
  int most_weight_ = 0;
  std::vector<Index> row_starts_;
};

}  // namespace roofbeam::ci
