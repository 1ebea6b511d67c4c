#include "common/measure/clock.hpp"

#include <mpi.h>
#include <omp.h>

#include <algorithm>
#include <limits>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "common/system/simulation.hpp"

namespace roofbeam {
namespace {

constexpr double nanosecond = 1e-9;

bool has_invariant_counter() {
#ifdef __x86_64__
  constexpr unsigned power_management_leaf = 0x80000007;
  constexpr unsigned invariant_bit = 1U << 8;
  unsigned unused = 0;
  unsigned features = 0;
  return __get_cpuid(power_management_leaf, &unused, &unused, &unused, &features) != 0 &&
         (features & invariant_bit) != 0;
#else
  return false;
#endif
}

}  // namespace

double wall_seconds() { return is_simulated() ? MPI_Wtime() : omp_get_wtime(); }

Clock::Clock()
    : uses_counter_(has_invariant_counter() && !is_simulated()),
      origin_(wall_seconds()),
      start_(read_both()) {}

Index Clock::nanoseconds() const { return static_cast<Index>((wall_seconds() - origin_) / nanosecond); }

/// The tightest of a few tries, in case the thread is interrupted between the two.
Clock::Reading Clock::read_both() const {
  Reading best{};
  Index tightest = std::numeric_limits<Index>::max();
  for (int attempt = 0; attempt < 4; ++attempt) {
    const Index before = ticks();
    const Index time = nanoseconds();
    const Index gap = ticks() - before;
    if (gap < tightest) best = {before + gap / 2, time};
    tightest = std::min(tightest, gap);
  }
  return best;
}

double Clock::seconds_per_tick() const {
  if (!uses_counter_) return nanosecond;
  const Reading now = read_both();
  return nanosecond * static_cast<double>(now.nanoseconds - start_.nanoseconds) /
         static_cast<double>(now.ticks - start_.ticks);
}

}  // namespace roofbeam
