#pragma once

// The orbits that valence nucleons may occupy, and the nucleus that is built in them.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/base/index.hpp"

namespace roofbeam::ci {

inline constexpr int proton = 0;
inline constexpr int neutron = 1;
inline constexpr std::array<const char*, 2> nucleon_names{"proton", "neutron"};
inline constexpr std::array<const char*, 2> parity_signs{"+", "-"};
/// Of +1 or -1.
constexpr const char* parity_sign(int parity) { return parity_signs[parity > 0 ? 0 : 1]; }

inline constexpr int most_orbits = 200;  ///< Of one species.
/// An orbit of this weight stays empty.
inline constexpr int excluded_weight = 99;

struct Orbit {
  int n = 0;  ///< From 0.
  int l = 0;
  int twice_j = 1;
  int species = proton;
  int weight = 0;

  int shell() const { return 2 * n + l; }
  int size() const { return twice_j + 1; }
  bool has_numbers_of(const Orbit& other) const {
    return n == other.n && l == other.l && twice_j == other.twice_j;
  }
  bool mixes_with(const Orbit& other) const {
    return l == other.l && twice_j == other.twice_j && species == other.species;
  }
  /// Such as "0d5/2".
  std::string name() const;
};

/// Whether an orbit file says that protons and neutrons have labels of their own.
enum class Listing : std::uint8_t { unstated, by_isospin, by_species };

struct Space {
  std::vector<Orbit> orbits;  ///< The protons' first.
  std::array<int, 2> core{};  ///< Negative where the valence particles are holes in it.
  bool knows_shells = true;
  Listing listing = Listing::unstated;

  int size() const { return to_int(orbits.size()); }
  int count(int species) const;
  int first(int species) const { return species == proton ? 0 : count(proton); }
  /// Whether both species have the same orbits, in the same order.
  bool is_symmetric() const;
  bool has_holes() const { return core[proton] < 0 || core[neutron] < 0; }
  int mass_number(const std::array<int, 2>& valence) const;
};

/// Throws InputError unless it has orbits, all of which can exist, with the protons' first.
void require_valid(const Space& space);

/// The nucleons of one species that fill the oscillator shells below this one.
constexpr int nucleons_below(int shell) { return shell * (shell + 1) * (shell + 2) / 3; }

/// The protons' orbits, and the same again for neutrons.
std::vector<Orbit> for_both_species(std::vector<Orbit> orbits);

/// Whole oscillator shells above a core of those below, by shell and then by rising j.
Space oscillator_shells(int lowest, int highest);

struct Nucleus {
  std::array<int, 2> valence{};
  int twice_m = 0;
  int parity = 0;  ///< 0 or 1, as l is.
  std::optional<int> max_excitation;

  Nucleus with_other_parity() const { return {valence, twice_m, 1 - parity, max_excitation}; }
};

}  // namespace roofbeam::ci
