#pragma once

// The options of the program and the libraries, and the problem that they ask for.

#include "common/base/option.hpp"
#include "miniapps/ci/plan/plan.hpp"
#include "miniapps/ci/problem/forces.hpp"
#include "miniapps/ci/problem/input/files.hpp"

namespace roofbeam::ci {

class SolverOptions {
 public:
  std::vector<Option> options();
  /// Reads the files. That of a dry run serves only for a plan. Throws InputError.
  Problem problem(bool is_dry_run = false) const;
  Choices choices(const Problem& problem) const;
  /// Every option's effective value, but for those that the plan settles.
  Json parameters(const Problem& problem) const;

  const std::string& interaction_file() const { return interaction_file_; }
  const std::string& orbits_file() const { return orbits_file_; }

 private:
  std::vector<Option> problem_options();
  bool is_built_in() const { return interaction_file_.empty(); }
  bool reads_int() const;
  void require_options_fit() const;
  Hamiltonian read_hamiltonian(const std::array<int, 2>& valence) const;
  void set_weights(Space& space) const;
  int choose_parity(const Space& space, const Interaction& interaction, Nucleus nucleus) const;
  bool leaves_parity_open() const { return !parity_ && !max_excitation_; }
  double choose_lawson(const Space& space) const;
  ForceChoice force() const;

  Choices given_;
  std::string interaction_file_;
  std::string orbits_file_;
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
