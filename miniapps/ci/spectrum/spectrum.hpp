#pragma once

// The lowest states of a nucleus, and what they are.

#include "miniapps/ci/product.hpp"
#include "miniapps/ci/spectrum/course.hpp"
#include "roofbeam/shell_model.hpp"

namespace roofbeam::ci {

struct Spectrum {
  std::vector<NuclearLevel> levels;
  /// This rank's slice for each level, in the back end's memory. They are empty unless the plan keeps them.
  std::vector<Array> vectors;
  Index products = 0;
  Index resumed_after = 0;  ///< Products.
  Index rounds = 0;
  std::vector<SearchCourse> courses;  ///< By parity, in the order of their searches.

  /// Takes in the other parity's search. The levels then rise in energy.
  void merge(Spectrum other);
  void keep_first(Index count);
};

/// Of the product's plan, in its parity alone. With a Lawson term, states whose centre of mass moves are left
/// out, so there may be fewer levels than were asked for, or none. Collective. Throws InputError and
/// RunError.
Spectrum find_spectrum(Product& product);

}  // namespace roofbeam::ci
