#pragma once

// The lowest states of a nucleus, and what they are.

#include "miniapps/ci/problem.hpp"
#include "miniapps/ci/product/product.hpp"

namespace roofbeam::ci {

struct SpectrumChoices {
  Index states = 5;
  double tolerance = 1e-5;
  std::string checkpoint;
  double checkpoint_seconds = 300;
};

struct Level {
  double energy = 0;  ///< Without the Lawson term.
  double residual = 0;
  double j = 0;
  std::optional<double> t;
  std::optional<double> centre_of_mass_quanta;
  std::vector<double> occupations;  ///< Of each orbit.
};

struct Spectrum {
  std::vector<Level> levels;
  Index products = 0;
  Index resumed_after = 0;  ///< Products.
  Index rounds = 0;
};

/// Besides the Hamiltonian, at any one time.
inline constexpr Index observables_held = 2;

/// `product` is of the problem's Hamiltonian. It holds `vector_count` vectors. Collective.
Spectrum find_spectrum(const Problem& problem, const Structure& structure, const SpectrumChoices& choices,
                       Index vector_count, Product& product, const Communicator& world, Profiler& profiler);

}  // namespace roofbeam::ci
