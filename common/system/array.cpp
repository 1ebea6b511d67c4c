#include "common/system/array.hpp"

#include <omp.h>
#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "common/parallel/box.hpp"

namespace roofbeam {

Array::Array(Index size) : size_(size) {
  constexpr Index huge_page = Index{2} << 20;
  const Index bytes = std::max<Index>(size, 1) * double_bytes;
  const Index alignment = bytes >= huge_page ? huge_page : cache_line_doubles * double_bytes;
  data_.reset(static_cast<double*>(std::aligned_alloc(alignment, round_up(bytes, alignment))));
  if (!data_) throw std::bad_alloc();
  // Only whole huge pages, so that no more becomes resident than was asked for. A refusal costs only speed.
  if (bytes >= huge_page) madvise(data(), bytes / huge_page * huge_page, MADV_HUGEPAGE);
#pragma omp parallel
  {
    const Range mine = share(size, omp_get_num_threads(), omp_get_thread_num());
    std::fill(data() + mine.begin, data() + mine.end, 0.0);
  }
}

}  // namespace roofbeam
