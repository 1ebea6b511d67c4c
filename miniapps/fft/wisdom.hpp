#pragma once

#include <functional>
#include <string>

#include "common/parallel/communicator.hpp"

namespace roofbeam::fft {

struct WisdomFile {
  std::string path;  ///< Empty for none.
  /// In place of a path: a file in the user's cache folder, trouble with which only costs planning time.
  bool is_cache = false;
};

/// The root takes this step first, with the help of the file, and adds what FFTW learns to it. The other
/// ranks then take it with the root's wisdom, so they plan at once and alike. Throws InputError. Collective.
void with_shared_wisdom(const Communicator& world, WisdomFile file, const std::function<void()>& planning);

}  // namespace roofbeam::fft
