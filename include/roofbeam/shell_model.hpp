#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "roofbeam/solver.hpp"

namespace roofbeam {

struct NuclearLevel {
  double energy = 0;  ///< In MeV, without any Lawson term.
  double j = 0;
  int parity = 1;                   ///< +1 or -1.
  std::optional<double> t;          ///< The isospin, unless the nucleons are holes.
  double residual = 0;              ///< The norm of H v - (energy + lawson_energy) v, with the H of `apply`.
  std::vector<double> occupations;  ///< Of each orbit, the protons' first.
  /// The oscillator quanta in the motion of the centre of mass, where the space allows that motion.
  std::optional<double> centre_of_mass_quanta;
  double lawson_energy = 0;  ///< The expectation value of the Lawson term.
};

/// A single-particle state.
struct NucleonState {
  int orbit = 0;  ///< Its place in `ShellModel::orbits`, from 0.
  int twice_m = 0;
};

/// Finds the lowest levels of a nucleus in the M-scheme. It takes the options of roofbeam-ci, such as
/// "interaction=usdb.snt protons=4 neutrons=4 states=5".
///
/// Each parity has a basis of its own, and each rank holds one range of its states. Their order may change
/// with the options, the ranks and the threads, so `occupied` tells what each is. A `parity` is +1 or -1, or
/// 0 for the one that the options name or, failing that, that of the lowest configuration. With the option
/// `parity` or `max_excitation`, that is the only one.
class ROOFBEAM_PUBLIC ShellModel : public AnySolver {
 public:
  /// Reads the files and prepares the product, but does not search.
  ShellModel(MPI_Comm comm, const Options& options);

  /// The lowest levels, in order of energy; with a Lawson term and one parity, of `energy + lawson_energy`.
  /// They and their vectors last until the next solve. Throws RunError if one does not converge. The record
  /// lists the search under `set_up`, and takes one more product as the job.
  const std::vector<NuclearLevel>& solve();
  /// This rank's part of the unit vector of one of those levels, in the basis of its parity.
  std::span<const double> vector(Index level) const;

  /// Sets y = H x, for this rank's parts of both, which may overlap. H is the matrix that `solve`
  /// diagonalises, so a level's vector has the eigenvalue `energy + lawson_energy`. Only a space of several
  /// oscillator shells has a Lawson term, and "lawson=0" leaves it out.
  void apply(std::span<const double> x, std::span<double> y, int parity = 0);

  /// The number of states in the basis, which is 0 if none has that parity, and those that this rank holds.
  Index dimension(int parity = 0) const;
  Range own_states(int parity = 0) const;

  /// Names such as "proton 0d5/2", in the order of a level's `occupations`.
  const std::vector<std::string>& orbits() const;
  /// What an entry of a vector stands for: the determinant whose creation operators are these, from left to
  /// right, with the protons first. `state` counts from 0 in the whole basis, and may be any rank's.
  std::vector<NucleonState> occupied(Index state, int parity = 0) const;
};

}  // namespace roofbeam
