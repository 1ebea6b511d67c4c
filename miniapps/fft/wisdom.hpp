#pragma once

#include <string>

#include "common/parallel/communicator.hpp"
#include "miniapps/fft/plan.hpp"

namespace roofbeam::fft {

struct WisdomFile {
  std::string path;  ///< Empty for none.
  /// Otherwise it is in the user's cache folder, and trouble with it only costs planning time.
  bool named_by_user = false;
};

/// The root plans FFTW's part of this plan, with the help of the file, and adds what it learns to it. All
/// ranks then hold its wisdom, so they plan at once and alike. Throws InputError. Collective.
void share_wisdom(const Communicator& world, const Plan& plan, WisdomFile file);

}  // namespace roofbeam::fft
