#include "common/parallel/node_window.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <mutex>

#include "common/parallel/communicator.hpp"
#include "common/system/shared_pages.hpp"

namespace roofbeam {
namespace {

/// At the start of a window.
struct WindowLabel {
  std::atomic<int> users;
  Index serial;  ///< Among the windows that its first rank has made.
};

/// The windows that this process has left. MPI frees a window only when all its ranks ask together.
class LeftWindows {
 public:
  static LeftWindows& of_this_process() {
    // Never destroyed, since a caller's static solver may outlive it.
    static auto* const only = new LeftWindows;
    return *only;
  }

  Index next_serial() { return ++serial_; }

  void add(MPI_Win window, const WindowLabel* label) {
    const std::scoped_lock lock(mutex_);
    windows_.push_back({window, label});
  }

  /// Frees those of just these ranks that all of them have left. Collective.
  void free_unused(MPI_Comm node, bool is_first) {
    while (true) {
      Left left = is_first ? take(node, [](const WindowLabel& label) { return label.users == 0; }) : Left();
      Index serial = left.label != nullptr ? left.label->serial : 0;
      check_mpi(MPI_Bcast(&serial, 1, MPI_INT64_T, 0, node), "MPI_Bcast");
      if (serial == 0) return;
      if (!is_first) left = take(node, [&](const WindowLabel& label) { return label.serial == serial; });
      check_mpi(MPI_Win_free(&left.window), "MPI_Win_free");
    }
  }

 private:
  struct Left {
    MPI_Win window = MPI_WIN_NULL;
    const WindowLabel* label = nullptr;
  };

  static bool belongs_to(MPI_Win window, MPI_Comm node) {
    MPI_Group of_window = MPI_GROUP_NULL;
    MPI_Group of_node = MPI_GROUP_NULL;
    int likeness = MPI_UNEQUAL;
    MPI_Win_get_group(window, &of_window);
    MPI_Comm_group(node, &of_node);
    MPI_Group_compare(of_window, of_node, &likeness);
    MPI_Group_free(&of_window);
    MPI_Group_free(&of_node);
    return likeness == MPI_IDENT;
  }

  template <class Wanted>
  Left take(MPI_Comm node, Wanted is_wanted) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(
        windows_, [&](const Left& left) { return is_wanted(*left.label) && belongs_to(left.window, node); });
    if (found == windows_.end()) return {};
    const Left left = *found;
    windows_.erase(found);
    return left;
  }

  std::mutex mutex_;
  std::vector<Left> windows_;
  std::atomic<Index> serial_ = 0;
};

/// MPI's windows are files there. A container's may be small, and a write beyond its size kills the process.
bool has_room_for(Index bytes) {
  std::error_code failure;
  const auto room = std::filesystem::space("/dev/shm", failure).available;
  return !failure && 1.25 * real(bytes) <= static_cast<double>(room);
}

}  // namespace

std::unique_ptr<NodeWindow> NodeWindow::allocate(MPI_Comm node, Index bytes) {
  int rank = 0;
  int size = 0;
  check_mpi(MPI_Comm_rank(node, &rank), "MPI_Comm_rank");
  check_mpi(MPI_Comm_size(node, &size), "MPI_Comm_size");
  LeftWindows& left = LeftWindows::of_this_process();
  left.free_unused(node, rank == 0);

  const Index page = sysconf(_SC_PAGESIZE);
  const Index mine = round_up(bytes, page);
  std::vector<Index> sizes(size);
  // NOLINTNEXTLINE(mpi-type-mismatch): Index is int64_t
  check_mpi(MPI_Allgather(&mine, 1, MPI_INT64_T, sizes.data(), 1, MPI_INT64_T, node), "MPI_Allgather");
  Index total = page;
  for (const Index part : sizes) total += part;
  int fits = rank == 0 && has_room_for(total) ? 1 : 0;
  check_mpi(MPI_Bcast(&fits, 1, MPI_INT, 0, node), "MPI_Bcast");
  if (fits == 0) return nullptr;

  // One block, whose pages land near the rank that first touches them.
  MPI_Win window = MPI_WIN_NULL;
  void* start = nullptr;
  check_mpi(MPI_Win_allocate_shared(rank == 0 ? total + page : 0, 1, MPI_INFO_NULL, node,
                                    static_cast<void*>(&start), &window),
            "MPI_Win_allocate_shared");
  MPI_Aint given = 0;
  int unit = 0;
  // Open MPI's monitoring wraps the window in one that refuses this, on all ranks alike.
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  if (MPI_Win_shared_query(window, 0, &given, &unit, static_cast<void*>(&start)) != MPI_SUCCESS) {
    check_mpi(MPI_Win_free(&window), "MPI_Win_free");
    return nullptr;
  }
  auto space = static_cast<std::size_t>(given);
  auto* first = static_cast<std::byte*>(std::align(page, total, start, space));
  if (rank == 0) new (first) WindowLabel{size, left.next_serial()};
  check_mpi(MPI_Barrier(node), "MPI_Barrier");

  std::unique_ptr<NodeWindow> made(new NodeWindow);
  made->window_ = window;
  made->first_ = first;
  made->bytes_ = total;
  std::byte* next = first + page;
  for (const Index part : sizes) made->parts_.push_back(std::exchange(next, next + part));
  count_window(made.get(), mine, total - mine);
  return made;
}

NodeWindow::~NodeWindow() {
  count_window_left(this);
  if (!mpi_is_running()) return;
  auto* label = std::launder(reinterpret_cast<WindowLabel*>(first_));
  LeftWindows::of_this_process().add(window_, label);
  // MPI_Win_free waits for this rank, so the pages are still the window's.
  if (--label->users == 0) madvise(parts_.front(), first_ + bytes_ - parts_.front(), MADV_REMOVE);
}

}  // namespace roofbeam
