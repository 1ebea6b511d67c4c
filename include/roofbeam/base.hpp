#pragma once

// The few types that every part of roofbeam shares.

#include <cstdint>
#include <stdexcept>

#define ROOFBEAM_PUBLIC __attribute__((visibility("default")))

namespace roofbeam {

/// The type of every size, count and offset.
using Index = std::int64_t;

/// The numbers from `begin` up to, but not including, `end`.
struct Range {
  Index begin = 0;
  Index end = 0;

  constexpr Index size() const { return end - begin; }
  constexpr bool empty() const { return end == begin; }
  constexpr bool contains(Index value) const { return begin <= value && value < end; }
  friend constexpr bool operator==(const Range&, const Range&) = default;
};

// Both errors are thrown on all ranks alike, so every rank can handle them and none is left waiting.

/// An option, an argument or a file is at fault.
struct ROOFBEAM_PUBLIC InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A solve failed, did not converge or missed its tolerance.
struct ROOFBEAM_PUBLIC RunError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace roofbeam
