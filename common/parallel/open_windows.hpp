#pragma once

#include <mpi.h>

#include <atomic>
#include <map>
#include <mutex>

#include "common/base/index.hpp"

namespace roofbeam {

/// At the start of a shared window.
struct WindowLabel {
  explicit WindowLabel(int ranks);

  std::atomic<int> users;
  Index name;  ///< Positive, and drawn at random, so that no other window of the node has it.
};

/// The shared windows of this process. MPI frees one only when all its ranks ask together, which no
/// destructor may wait for. Those that remain are freed at the start of MPI_Finalize.
class OpenWindows {
 public:
  static OpenWindows& of_this_process();

  /// Returns its name.
  Index add(MPI_Win window, WindowLabel& label);
  /// Says that this rank needs it no longer. False if MPI has ended.
  bool is_last_to_leave(Index name);
  /// Frees those of just these ranks that all of them have left. Collective.
  void free_unused(MPI_Comm node, bool is_first);

 private:
  struct Entry {
    MPI_Win window;
    WindowLabel* label;
  };

  OpenWindows();
  Index first_unused(MPI_Comm node);
  MPI_Win take(Index name);
  int free_all();

  std::mutex mutex_;
  std::map<Index, Entry> by_name_;
};

}  // namespace roofbeam
