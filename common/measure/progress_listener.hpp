#pragma once

#include <string_view>

namespace roofbeam {

/// Hears how far a long solve has come.
class ProgressListener {
 public:
  virtual ~ProgressListener() = default;

  /// Asked at every step of a solve, so it is cheap.
  virtual bool is_due() = 0;
  virtual void show(std::string_view line) = 0;
};

}  // namespace roofbeam
