#include "common/system/array.hpp"

#include <malloc.h>
#include <mpi.h>
#include <omp.h>
#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "common/base/thread_bound.hpp"
#include "common/parallel/thread_team.hpp"
#include "common/system/simulation.hpp"

namespace roofbeam {

namespace {

constexpr Index huge_page = Index{2} << 20;

// MVAPICH would not notice, and go on sending from the old pages, which it keeps registered with the network.
#if defined(MVAPICH2_VERSION) || defined(MVAPICH_VERSION)
constexpr bool may_discard_pages = false;
#else
constexpr bool may_discard_pages = true;
#endif

class HostMemory : public MemorySpace {
 public:
  void* allocate(Index bytes) const override { return allocate_aligned(bytes); }
  void release(void* memory) const override { FreeMemory()(memory); }
  void fill_with_zeros(std::span<double> values) const override {
    constexpr Index page_doubles = 512;
    const Index size = std::ssize(values);
    const int all = omp_get_max_threads();
    run_team(threads_worth_waking(size, page_doubles, all), all, [&](const TeamMember& member) {
      const Range mine = member.share({0, size});
      std::fill(values.data() + mine.begin, values.data() + mine.end, 0.0);
    });
  }
  void copy(const void* from, void* to, Index bytes) const override {
    std::copy_n(static_cast<const std::byte*>(from), bytes, static_cast<std::byte*>(to));
  }
  bool is_open_to_mpi() const override { return true; }
};

}  // namespace

void* allocate_aligned(Index bytes) {
  const Index alignment = bytes >= huge_page ? huge_page : cache_line_doubles * double_bytes;
  // Not aligned_alloc: MVAPICH2 replaces `free` and this, but not that.
  void* memory = nullptr;
  if (bytes < 0 || posix_memalign(&memory, alignment, round_up(std::max<Index>(bytes, 1), alignment)) != 0)
    throw std::bad_alloc();
  // Only whole huge pages, so that no more becomes resident than was asked for. A refusal costs only speed.
  if (bytes >= huge_page) madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  count_allocation(memory, bytes);
  return memory;
}

void FreeMemory::operator()(void* memory) const {
  count_release(memory);
  // The heap would keep the pages, and can seldom use an aligned block again.
  const auto bytes = static_cast<Index>(malloc_usable_size(memory));
  if (may_discard_pages && bytes >= huge_page) madvise(memory, bytes / huge_page * huge_page, MADV_DONTNEED);
  std::free(memory);
}

void return_freed_memory() {
  if (!is_simulated()) malloc_trim(0);
}

const MemorySpace& host_memory() {
  // Never destroyed, since a caller's static solver may outlive it.
  static const auto* const only = new HostMemory;
  return *only;
}

const MemorySpace& MemorySpace::for_staging() const { return host_memory(); }

Array::Array(Index size, const MemorySpace& space)
    : data_(static_cast<double*>(space.allocate(size * double_bytes)), {&space}), size_(size) {
  space.fill_with_zeros(span());
}

}  // namespace roofbeam
