#pragma once

// Teams of any size. OpenMP alone offers one thread or all: it ends those that a smaller team leaves out, and
// their counters with them.

#include "common/base/callable_ref.hpp"
#include "common/parallel/box.hpp"

namespace roofbeam {

/// One thread of a team. OpenMP's own `for`, `single` and `barrier` serve only a team of one thread or of
/// all, while these serve any.
class TeamMember {
 public:
  struct Common;

  TeamMember(Common& common, int index, int size) : common_(&common), index_(index), size_(size) {}

  int index() const { return index_; }
  int team_size() const { return size_; }
  /// This thread's part of a loop, cut at multiples of `grain`.
  Range share(Range whole, Index grain = 1) const { return share_in_grains(whole, grain, size_, index_); }
  void barrier();

 private:
  Common* common_;
  int index_;
  int size_;
  Index barriers_ = 0;
};

/// Runs `body` on the first `threads` of a rank's `all`, or on fewer if OpenMP gives fewer, and returns on
/// how many. `body` must not throw.
int run_team(int threads, int all, CallableRef<TeamMember&> body);

/// While `work` runs on this thread, the others stand by, and `run_team` wakes only those that it needs.
/// Without this it wakes all, and the surplus leave at once. Inside, `omp parallel` gets a single thread.
void with_standing_team(int all, CallableRef<> work);

}  // namespace roofbeam
