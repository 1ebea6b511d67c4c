#pragma once

#include <stdexcept>

namespace roofbeam {

// Both errors must be thrown on all ranks alike, so that one rank can report them and all can end cleanly.
// Communicator::agree turns one rank's finding into everyone's. Any other exception aborts the job.

/// The user's options or files are at fault. Exit status 2.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The run failed, did not converge or did not verify. Exit status 1.
struct RunError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr int exit_failed = 1;
inline constexpr int exit_bad_input = 2;

}  // namespace roofbeam
