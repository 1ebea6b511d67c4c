#include "common/parallel/window_pages.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <fstream>
#include <optional>
#include <sstream>

#include "common/parallel/loops.hpp"

namespace roofbeam {
namespace {

// Older headers lack these two.
constexpr int advice_to_populate = 23;  // MADV_POPULATE_WRITE, since Linux 5.14.
constexpr int advice_to_collapse = 25;  // MADV_COLLAPSE, since Linux 6.1.

Index address_of(const void* memory) { return static_cast<Index>(reinterpret_cast<std::uintptr_t>(memory)); }

std::optional<Index> offset_in_its_file(const std::byte* mapped) {
  std::ifstream lines("/proc/self/maps");
  for (std::string line; std::getline(lines, line);) {
    Range addresses;
    Index offset = 0;
    char dash = 0;
    std::string permissions;
    std::istringstream(line) >> std::hex >> addresses.begin >> dash >> addresses.end >> permissions >> offset;
    if (addresses.contains(address_of(mapped))) return offset + address_of(mapped) - addresses.begin;
  }
  return std::nullopt;
}

/// A kernel that does not know the advice gives the pages when they are touched.
bool populate(std::byte* start, Index bytes) {
  return madvise(start, bytes, advice_to_populate) == 0 || errno != EFAULT;
}

/// Linux seldom gives shared memory huge pages by itself, but does on this demand. A refusal costs only
/// speed.
void demand_huge_pages(std::byte* start, Index bytes) {
  const Index first = round_up(address_of(start), huge_page_bytes) - address_of(start);
  for (Index at = first; at + huge_page_bytes <= bytes; at += huge_page_bytes) {
    if (!populate(start + at, 1)) return;
    if (madvise(start + at, huge_page_bytes, advice_to_collapse) != 0 && errno != EAGAIN) return;
  }
}

}  // namespace

std::byte* map_for_huge_pages(std::byte* first, Index bytes) {
  const std::optional<Index> offset = offset_in_its_file(first);
  if (!offset) return first;
  void* const room = mmap(nullptr, bytes + huge_page_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) return first;
  const Index before = (*offset - address_of(room)) & (huge_page_bytes - 1);
  std::byte* const second = static_cast<std::byte*>(room) + before;
  // Not `mremap`, which some MPIs replace with one that drops the last argument.
  if (syscall(SYS_mremap, first, Index{0}, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, second) == -1) {
    munmap(room, bytes + huge_page_bytes);
    return first;
  }
  if (before > 0) munmap(room, before);
  munmap(second + bytes, huge_page_bytes - before);
  return second;
}

bool claim_pages(std::byte* part, Index bytes, bool wants_huge_pages) {
  const Index grain = wants_huge_pages ? huge_page_bytes : sysconf(_SC_PAGESIZE);
  const Index before = address_of(part) % grain;
  std::atomic<bool> has_all = true;
  share_among_threads(before + bytes, grain, [&](Range mine, int /*thread*/) {
    const Index begin = std::max<Index>(0, mine.begin - before);
    const Index size = mine.end - before - begin;
    if (wants_huge_pages) demand_huge_pages(part + begin, size);
    if (!populate(part + begin, size)) has_all = false;
  });
  return has_all;
}

}  // namespace roofbeam
