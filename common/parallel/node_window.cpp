#include "common/parallel/node_window.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>

#include "common/parallel/communicator.hpp"
#include "common/parallel/open_windows.hpp"
#include "common/parallel/window_pages.hpp"
#include "common/system/shared_pages.hpp"

namespace roofbeam {
namespace {

/// A part up to this size takes its pages when they are touched, as those of the pipes may never be.
constexpr Index largest_unclaimed_bytes = Index{4} << 20;

/// MPI's windows are files there. A container's may be small, and a write beyond its size kills the process.
/// The pipes and MPI's own buffers may still grow.
bool has_room_for(Index bytes, Index ranks) {
  std::error_code failure;
  const auto room = std::filesystem::space("/dev/shm", failure).available;
  return !failure && real(bytes + 2 * ranks * largest_unclaimed_bytes) <= static_cast<double>(room);
}

bool holds_on_all(MPI_Comm node, bool holds) {
  int all = holds ? 1 : 0;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND, node), "MPI_Allreduce");
  return all != 0;
}

/// Returns its start, or null on all ranks. Sites select components of MPI that make no shared windows, and
/// Open MPI's monitoring wraps them in a kind that will not tell where they lie.
void* open_window(MPI_Comm node, Index bytes, MPI_Win& window) {
  void* start = nullptr;
  const bool is_open =
      holds_on_all(node, MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, node, static_cast<void*>(&start),
                                                 &window) == MPI_SUCCESS);
  if (!is_open) return nullptr;
  MPI_Aint given = 0;
  int unit = 0;
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  if (holds_on_all(node,
                   MPI_Win_shared_query(window, 0, &given, &unit, static_cast<void*>(&start)) == MPI_SUCCESS))
    return start;
  check_mpi(MPI_Win_free(&window), "MPI_Win_free");
  return nullptr;
}

}  // namespace

std::unique_ptr<NodeWindow> NodeWindow::allocate(MPI_Comm node, Index bytes) {
  int rank = 0;
  int size = 0;
  check_mpi(MPI_Comm_rank(node, &rank), "MPI_Comm_rank");
  check_mpi(MPI_Comm_size(node, &size), "MPI_Comm_size");
  OpenWindows& open = OpenWindows::of_this_process();
  open.free_unused(node, rank == 0);

  const Index page = sysconf(_SC_PAGESIZE);
  const Index mine = round_up(bytes, page);
  std::vector<Index> sizes(size);
  // NOLINTNEXTLINE(mpi-type-mismatch): Index is int64_t
  check_mpi(MPI_Allgather(&mine, 1, MPI_INT64_T, sizes.data(), 1, MPI_INT64_T, node), "MPI_Allgather");
  Index total = page;
  for (const Index part : sizes) total += part;
  if (!holds_on_all(node, rank > 0 || has_room_for(total, size))) return nullptr;

  // One block, whose pages land near the rank that first touches them.
  MPI_Win window = MPI_WIN_NULL;
  void* start = open_window(node, rank == 0 ? total + page : 0, window);
  if (start == nullptr) return nullptr;
  auto space = static_cast<std::size_t>(total + page);
  auto* first = static_cast<std::byte*>(std::align(page, total, start, space));
  if (rank == 0) new (first) WindowLabel(size);
  check_mpi(MPI_Barrier(node), "MPI_Barrier");
  // A process's resident size has the whole of each page that it touches, so a peer's share must be several.
  const bool wants_huge_pages = mine >= 4 * huge_page_bytes * size;

  std::unique_ptr<NodeWindow> made(new NodeWindow);
  made->name_ = open.add(window, *std::launder(reinterpret_cast<WindowLabel*>(first)));
  made->first_ = first;
  made->bytes_ = total;
  std::byte* next = (wants_huge_pages ? map_for_huge_pages(first, total) : first) + page;
  for (const Index part : sizes) made->parts_.push_back(std::exchange(next, next + part));
  count_window(made.get(), mine, total - mine);
  // Other ranks of the node, or other programs, may have taken the room meanwhile.
  const bool has_pages =
      mine <= largest_unclaimed_bytes || claim_pages(made->parts_[rank], mine, wants_huge_pages);
  if (holds_on_all(node, has_pages)) return made;
  return nullptr;
}

NodeWindow::~NodeWindow() {
  count_window_left(this);
  // MPI_Win_free waits for this rank, so the pages are still the window's.
  const Index page = sysconf(_SC_PAGESIZE);
  if (OpenWindows::of_this_process().is_last_to_leave(name_))
    madvise(first_ + page, bytes_ - page, MADV_REMOVE);
  if (parts_.front() != first_ + page) munmap(parts_.front() - page, bytes_);
}

}  // namespace roofbeam
