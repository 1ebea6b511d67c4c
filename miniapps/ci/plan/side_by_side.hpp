#pragma once

#include <exception>

#include "common/base/index.hpp"

namespace roofbeam::ci {

/// Makes `count` independent parts of some tables, on threads if they have enough `entries` in all. Throws
/// what `make(part)` throws, such as std::bad_alloc.
template <class Make>
void make_side_by_side(Index count, Index entries, const Make& make) {
  constexpr Index entries_worth_sharing = 20'000;
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) if (count > 1 && entries > entries_worth_sharing)
  for (Index part = 0; part < count; ++part) {
    try {
      make(part);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace roofbeam::ci
