#pragma once

// The kernel counts a shared page as resident in every process that has touched it. Here it counts only for
// the rank whose part of a window it is, so that the ranks' peaks add up to the node's.

#include "common/base/index.hpp"

namespace roofbeam {

/// The kernel's figures of a process at one moment, in bytes.
struct ResidentBytes {
  Index peak = 0;
  Index now = 0;
  Index shared = 0;  ///< Of `now`.
};

/// Follows the peak of a process without its peers' pages.
class OwnPeak {
 public:
  void enter_window(Index own_bytes, Index peers_bytes) {
    own_ += own_bytes;
    ever_shared_ += own_bytes + peers_bytes;
  }
  void leave_window(Index own_bytes) { own_ -= own_bytes; }
  /// Returns the peak so far. It must see the process before each change of its windows.
  Index observe(const ResidentBytes& resident);

 private:
  Index own_ = 0;
  Index ever_shared_ = 0;  ///< A window's pages stay until its last rank has left it.
  Index most_of_peers_ = 0;
  Index peak_ = 0;
};

/// These keep one for this process. A window is known by its address.
void count_window(const void* window, Index own_bytes, Index peers_bytes);
void count_window_left(const void* window);

}  // namespace roofbeam
