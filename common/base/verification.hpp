#pragma once

#include <string>

namespace roofbeam {

/// How a result was checked, and what came of it.
struct Verification {
  std::string method;
  double error = 0;
  double tolerance = 0;
  std::string failure;  ///< Why it did not pass, where the job knows better than the figures say.

  bool passed() const { return error <= tolerance; }
};

}  // namespace roofbeam
