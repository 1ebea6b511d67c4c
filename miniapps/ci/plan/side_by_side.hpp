#pragma once

#include "common/parallel/loops.hpp"
#include "common/parallel/signal.hpp"

namespace roofbeam::ci {

/// Of `all`, for `count` parts of some tables with so many `entries` in all.
inline int threads_for_tables(Index count, Index entries, int all) {
  constexpr Index entries_worth_a_thread = 10'000;
  return threads_worth_waking(std::min(count, entries / entries_worth_a_thread), 1, all);
}

/// Makes `count` independent parts of some tables. Throws what `make(part)` throws, such as std::bad_alloc.
template <class Make>
void make_side_by_side(Index count, Index entries, const Make& make) {
  const int threads = threads_for_tables(count, entries, omp_get_max_threads());
  Tickets parts;
  share_among_threads(threads, 1, [&](Range, int) {
    for (Index part = parts.take(); part < count; part = parts.take()) make(part);
  });
}

}  // namespace roofbeam::ci
