#pragma once

// Where an evaluation's errors are likely to be, up to a common factor: at targets that strong multipoles act
// on, above all near the faces and corners of the boxes that receive them, and where P2P rounds large parts.
// A few such targets often carry most of the error. These guesses only steer the check, and decide no error.
// Both functions are collective, and take what `Operations::translated_strengths` gave.

#include "miniapps/fmm/accuracy/norms.hpp"
#include "miniapps/fmm/exchange/halo.hpp"

namespace roofbeam::fmm {

/// Over all targets, from M2L alone and wherever they lie in their boxes, which makes it quick.
Norms translated_norms(const Communicator& world, const Tree& tree, std::span<const double> translated);

/// Writes each target's into its sums, which must be zero.
void guess_likely_errors(const Communicator& world, Operations& operations, const Tree& tree,
                         const Halo& halo, std::vector<double> translated, const Region& region);

}  // namespace roofbeam::fmm
