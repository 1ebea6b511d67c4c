#pragma once

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

namespace roofbeam::mg::cpu {

/// While it lives, this thread takes subnormal numbers for zero. Where a field dies away, floats soon become
/// subnormal, and x86 then takes up to a hundred times as long for each operation.
class FlushedSubnormals {
 public:
  FlushedSubnormals(const FlushedSubnormals&) = delete;
  FlushedSubnormals& operator=(const FlushedSubnormals&) = delete;

#ifdef __x86_64__
  explicit FlushedSubnormals(bool is_wanted) : is_wanted_(is_wanted), before_(is_wanted ? _mm_getcsr() : 0) {
    if (is_wanted_) _mm_setcsr(before_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
  }
  ~FlushedSubnormals() {
    if (is_wanted_) _mm_setcsr(before_);
  }

 private:
  bool is_wanted_;
  unsigned before_;
#else
  explicit FlushedSubnormals(bool /*is_wanted*/) {}
#endif
};

}  // namespace roofbeam::mg::cpu
