#include "common/parallel/open_windows.hpp"

#include <random>

#include "common/parallel/communicator.hpp"

namespace roofbeam {
namespace {

bool belongs_to(MPI_Win window, MPI_Comm node) {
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

Index random_window_name() {
  std::random_device device;
  return std::uniform_int_distribution<Index>(1)(device);
}

}  // namespace

WindowLabel::WindowLabel(int ranks) : users(ranks), name(random_window_name()) {}

OpenWindows& OpenWindows::of_this_process() {
  // Never destroyed, since a caller's static solver may outlive it.
  static auto* const only = new OpenWindows;
  return *only;
}

/// MPI_Finalize first deletes the attributes of MPI_COMM_SELF.
OpenWindows::OpenWindows() {
  const auto at_the_end = [](MPI_Comm /*self*/, int /*key*/, void* windows, void* /*extra*/) {
    return static_cast<OpenWindows*>(windows)->free_all();
  };
  int key = MPI_KEYVAL_INVALID;
  check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_the_end, &key, nullptr),
            "MPI_Comm_create_keyval");
  check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, key, this), "MPI_Comm_set_attr");
  check_mpi(MPI_Comm_free_keyval(&key), "MPI_Comm_free_keyval");
}

Index OpenWindows::add(MPI_Win window, WindowLabel& label) {
  const std::scoped_lock lock(mutex_);
  by_name_.insert({label.name, {window, &label}});
  return label.name;
}

bool OpenWindows::is_last_to_leave(Index name) {
  const std::scoped_lock lock(mutex_);
  const auto found = by_name_.find(name);
  return found != by_name_.end() && --found->second.label->users == 0;
}

void OpenWindows::free_unused(MPI_Comm node, bool is_first) {
  while (true) {
    Index name = is_first ? first_unused(node) : 0;
    // NOLINTNEXTLINE(mpi-type-mismatch): Index is int64_t
    check_mpi(MPI_Bcast(&name, 1, MPI_INT64_T, 0, node), "MPI_Bcast");
    if (name == 0) return;
    MPI_Win window = take(name);
    check_mpi(MPI_Win_free(&window), "MPI_Win_free");
  }
}

Index OpenWindows::first_unused(MPI_Comm node) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, entry] : by_name_) {
    if (entry.label->users == 0 && belongs_to(entry.window, node)) return name;
  }
  return 0;
}

MPI_Win OpenWindows::take(Index name) {
  const std::scoped_lock lock(mutex_);
  return by_name_.extract(name).mapped().window;
}

/// In the order of their names, which all ranks agree on. Open MPI would go by each rank's own handles, and
/// two ranks could then wait for each other in different windows.
int OpenWindows::free_all() {
  while (!by_name_.empty()) {
    MPI_Win window = take(by_name_.begin()->first);
    if (const int status = MPI_Win_free(&window); status != MPI_SUCCESS) return status;
  }
  return MPI_SUCCESS;
}

}  // namespace roofbeam
