#pragma once

// The options of roofbeam-ci, and the problem that they ask for.

#include "common/base/option.hpp"
#include "miniapps/ci/input/files.hpp"
#include "miniapps/ci/physics/forces.hpp"
#include "miniapps/ci/spectrum/spectrum.hpp"

namespace roofbeam::ci {

struct Request {
  Problem problem;
  std::string form;
  std::string scaling;
  std::optional<std::string> nuclide;  ///< Where the core is known.
  bool searches_other_parity = false;
  SpectrumChoices spectrum;
  Algorithm algorithm = Algorithm::blocked;
  std::optional<Index> fragments;
  std::optional<double> memory_gigabytes;
  std::string interaction_file;
  std::string orbits_file;
};

class RequestOptions {
 public:
  std::vector<Option> options();
  /// Reads the files. Throws InputError.
  Request resolve() const;
  /// Every option's effective value, but for those that the plan settles.
  Json parameters(const Request& request) const;

 private:
  std::vector<Option> problem_options();
  bool is_built_in() const { return given_.interaction_file.empty(); }
  bool reads_int() const;
  void require_options_fit() const;
  Hamiltonian read_hamiltonian(const std::array<int, 2>& valence) const;
  void set_weights(Space& space) const;
  int choose_parity(const Space& space, const Interaction& interaction, Nucleus nucleus) const;
  bool leaves_parity_open() const { return !parity_ && !max_excitation_; }
  double choose_lawson(const Space& space) const;
  ForceChoice force() const;

  Request given_;
  std::optional<std::string> space_;
  std::optional<Force> force_;
  std::optional<double> strength_;
  std::optional<Index> seed_;
  IntChoices int_choices_;
  std::array<std::optional<int>, 2> valence_;
  std::optional<int> twice_m_;
  std::optional<int> parity_;
  std::optional<int> max_excitation_;
  std::vector<int> weights_;
  std::optional<double> lawson_;
};

}  // namespace roofbeam::ci
