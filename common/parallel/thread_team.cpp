#include "common/parallel/thread_team.hpp"

#include <omp.h>

#include <exception>
#include <vector>

#include "common/parallel/signal.hpp"
#include "common/system/simulation.hpp"

namespace roofbeam {

struct TeamMember::Common {
  Signal arrivals;
  Signal releases;
};

void TeamMember::barrier() {
  if (size_ == 1) return;
  ++barriers_;
  if (common_->arrivals.raise() == barriers_ * size_) {
    common_->releases.raise();
  } else {
    common_->releases.wait_for(barriers_);
  }
}

namespace {

/// Calls go down a tree of the threads and their ends come up it, so that no thread deals with all others.
class StandingTeam {
 public:
  explicit StandingTeam(int most) : seats_(most) {}

  bool is_free() const { return body_ == nullptr; }
  void open(int given) { given_ = given; }

  int run(int threads, const CallableRef<TeamMember&>& body) {
    TeamMember::Common common;
    common_ = &common;
    body_ = &body;
    size_ = std::min(threads, given_);
    play(0);
    body_ = nullptr;
    return size_;
  }

  void serve(int thread) {
    for (Index call = 1;; ++call) {
      seats_[thread].called.wait_for(call);
      if (body_ == nullptr) break;
      play(thread);
      seats_[(thread - 1) / branches].ended.raise();
    }
    call_branches(thread);
  }

  void dismiss() {
    size_ = given_;
    call_branches(0);
  }

 private:
  static constexpr int branches = 4;

  struct Seat {
    Signal called;
    Signal ended;  ///< By its branches.
    Index calls_made = 0;
  };

  Index call_branches(int thread) {
    const Range called = common_part(Range{branches * thread + 1, branches * (thread + 1) + 1}, {0, size_});
    for (Index branch = called.begin; branch < called.end; ++branch) seats_[branch].called.raise();
    return called.size();
  }

  void play(int thread) {
    Seat& seat = seats_[thread];
    seat.calls_made += call_branches(thread);
    TeamMember member(*common_, thread, size_);
    (*body_)(member);
    seat.ended.wait_for(seat.calls_made);
  }

  std::vector<Seat> seats_;
  int given_ = 1;
  int size_ = 1;
  TeamMember::Common* common_ = nullptr;
  const CallableRef<TeamMember&>* body_ = nullptr;
};

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): it lasts for one call
thread_local StandingTeam* standing_by = nullptr;

}  // namespace

int run_team(int threads, int all, CallableRef<TeamMember&> body) {
  if (threads > 1 && standing_by != nullptr && standing_by->is_free()) return standing_by->run(threads, body);
  TeamMember::Common common;
  int size = 1;
#pragma omp parallel num_threads(threads > 1 ? all : 1)
  {
    TeamMember member(common, omp_get_thread_num(), std::min(threads, omp_get_num_threads()));
    if (member.index() == 0) size = member.team_size();
    if (member.index() < member.team_size()) body(member);
  }
  return size;
}

void with_standing_team(int all, CallableRef<> work) {
  // Of two threads, a team has one or all. A simulation cannot switch ranks inside a team.
  if (all <= 2 || standing_by != nullptr || is_simulated()) {
    work();
    return;
  }
  StandingTeam team(all);
  std::exception_ptr failure;
#pragma omp parallel num_threads(all)
  if (omp_get_thread_num() > 0) {
    team.serve(omp_get_thread_num());
  } else {
    team.open(omp_get_num_threads());
    standing_by = &team;
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    standing_by = nullptr;
    team.dismiss();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace roofbeam
