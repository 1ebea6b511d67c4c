#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "roofbeam/solver.hpp"

namespace roofbeam {

struct NuclearLevel {
  double energy = 0;  ///< In MeV.
  double j = 0;
  int parity = 1;           ///< +1 or -1.
  std::optional<double> t;  ///< The isospin, if protons and neutrons have the same orbits.
  double residual = 0;
  std::vector<double> occupations;  ///< Of each orbit, the protons' first.
  /// The oscillator quanta in the motion of the centre of mass, if there is a Lawson term.
  std::optional<double> centre_of_mass_quanta;
};

/// A single-particle state.
struct NucleonState {
  int orbit = 0;  ///< Its place in `ShellModel::orbits`, from 0.
  int twice_m = 0;
};

/// Finds the lowest levels of a nucleus in the M-scheme. It takes the options of roofbeam-ci, such as
/// "interaction=usdb.snt protons=4 neutrons=4 states=5".
///
/// Each parity has a basis of its own, and each rank holds one range of its states. A `parity` is +1 or -1,
/// or 0 for the one that the options name or, failing that, that of the lowest configuration.
class ROOFBEAM_PUBLIC ShellModel : public AnySolver {
 public:
  ShellModel(MPI_Comm comm, const Options& options);

  /// The lowest levels, in order of energy. They last until the next solve.
  const std::vector<NuclearLevel>& solve();
  /// This rank's part of the unit vector of one of those levels, in the basis of its parity.
  std::span<const double> vector(Index level) const;

  /// Sets y = H x, for this rank's parts of both.
  void apply(std::span<const double> x, std::span<double> y, int parity = 0);

  /// The number of states in the basis, and those that this rank holds.
  Index dimension(int parity = 0) const;
  Range own_states(int parity = 0) const;

  /// Names such as "proton 0d5/2", in the order of a level's `occupations`.
  const std::vector<std::string>& orbits() const;
  /// What an entry of a vector stands for: the determinant whose creation operators are these, from left to
  /// right, with the protons first. `state` counts from 0 in the whole basis, and may be any rank's.
  std::vector<NucleonState> occupied(Index state, int parity = 0) const;
};

}  // namespace roofbeam
