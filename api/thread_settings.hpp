#pragma once

#include <cfenv>
#include <optional>
#include <vector>

#include "common/system/placement.hpp"

namespace roofbeam {

/// What a solver needs of the calling thread and its team, for as long as a call lasts: its number of
/// threads, even inside a parallel section, and no floating-point traps, since the kernels' unused lanes may
/// divide by zero. The caller then has its own settings and flags back.
class ThreadSettings {
 public:
  explicit ThreadSettings(int threads);
  ThreadSettings(const ThreadSettings&) = delete;
  ThreadSettings& operator=(const ThreadSettings&) = delete;
  ~ThreadSettings();

 private:
  ThreadCount team_;
  std::optional<int> levels_before_;
  std::fenv_t callers_{};
  std::vector<std::fenv_t> of_team_;  ///< Only if the caller has traps.
};

}  // namespace roofbeam
