#pragma once

// The work of one product of a shell-model Hamiltonian, from the operations in each block of its matrix.

#include <array>
#include <vector>

#include "common/base/region_model.hpp"
#include "common/parallel/box.hpp"

namespace roofbeam::models {

/// What takes one fragment of the input to one of the output. Arrays are by kind of bundle: single-particle
/// energies, the two forces within a species, and the force between them.
struct MatrixBlock {
  Index output = 0;
  Index input = 0;
  Range team;
  std::array<Index, 4> operations{};
  /// The last kind with the terms that Pauli forbids, which the blocked kernel does as zeros.
  Index dense_operations = 0;
  /// Those with the idle lanes of their vectors, and the lanes that it gathers and scatters.
  Index issued_operations = 0;
  Index moved_lanes = 0;
  /// The entries of the two vectors that the blocked kernel reads, and that it updates.
  std::array<Index, 4> reads{};
  std::array<Index, 4> updates{};
  Index row_jumps = 0;
};

struct ShellModelSetup {
  static constexpr Index jump_bytes = 16;

  std::string algorithm;
  std::array<std::string, 4> bundle_names;
  Index ranks = 1;
  std::vector<Range> fragments;
  std::vector<MatrixBlock> blocks;

  std::vector<RegionModel> regions() const;
  /// The largest rank's copies of fragments, and what it receives.
  Index exchange_bytes() const;
};

}  // namespace roofbeam::models
