// The entries of OpenMP's runtime that GCC's code calls, played on the stage. Preloaded into a program, this
// writes its ledger to $ROOFBEAM_LEDGER when the program ends.

#include <omp.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <set>

#include "benchmarks/schedule/stage.hpp"

namespace roofbeam::schedule {
namespace {

/// A loop, a `single` or `sections`, whose turns threads take.
struct SharedWork {
  long first = 0;
  long step = 1;
  long turns = 0;
  long chunk = 1;
  bool is_guided = false;
  bool is_ordered = false;
  long taken = 0;
  long done_in_order = 0;
};

struct PlayedTeam {
  int size = 1;
  int active_level = 0;
  int arrived = 0;
  std::deque<SharedWork> work;
};

/// A thread's place in its innermost team.
struct Role {
  PlayedTeam* team = nullptr;
  int number = 0;
  std::size_t work_begun = 0;
  long first_turn = 0;
  long end_turn = 0;
};

Stage& stage() { return Stage::only(); }

Role& role() {
  constexpr int most_threads = 4096;
  static auto* const roles = new std::vector<Role>(most_threads, {.team = new PlayedTeam});
  return (*roles)[stage().playing()];
}

SharedWork loop_of(long first, long end, long step, long chunk) {
  return {first, step, std::max(0L, (end - first + step - (step > 0 ? 1 : -1)) / step), chunk};
}

void start_team(void (*body)(void*), void* data, unsigned threads, const SharedWork* work = nullptr) {
  const Role outer = role();
  PlayedTeam team{.active_level = outer.team->active_level};
  if (team.active_level == 0) team.size = threads > 0 ? static_cast<int>(threads) : omp_get_max_threads();
  if (work != nullptr) team.work.push_back(*work);
  const auto play = [&](int number) {
    role() = {&team, number, work != nullptr ? 1U : 0U};
    body(data);
  };
  if (team.size > 1) {
    ++team.active_level;
    stage().play_team(team.size, play);
  } else {
    play(0);
  }
  role() = outer;
}

void meet() {
  PlayedTeam& team = *role().team;
  if (team.size == 1) return;
  stage().take_turn();
  if (++team.arrived < team.size) {
    stage().sleep_at(&team);
  } else {
    team.arrived = 0;
    stage().wake(&team);
  }
}

SharedWork& work_in_hand() { return role().team->work[role().work_begun - 1]; }

void wait_for_earlier_turns() {
  stage().take_turn();
  while (work_in_hand().done_in_order < role().first_turn) stage().sleep_at(&work_in_hand());
}

bool take_turns(long* first, long* end) {
  Role& mine = role();
  SharedWork& work = work_in_hand();
  if (mine.team->size > 1) stage().take_turn();
  if (work.is_ordered && mine.end_turn > mine.first_turn) {
    wait_for_earlier_turns();
    work.done_in_order = mine.end_turn;
    stage().wake(&work);
  }
  const long left = work.turns - work.taken;
  const long fair = work.is_guided ? (left + mine.team->size - 1) / mine.team->size : 0;
  mine.first_turn = work.taken;
  mine.end_turn = work.taken += std::min(left, std::max(work.chunk, fair));
  *first = work.first + mine.first_turn * work.step;
  *end = work.first + mine.end_turn * work.step;
  return left > 0;
}

bool begin_work(const SharedWork& work, long* first, long* end) {
  Role& mine = role();
  if (mine.work_begun++ == mine.team->work.size()) mine.team->work.push_back(work);
  mine.first_turn = mine.end_turn = 0;
  return take_turns(first, end);
}

std::set<const void*>& held_locks() {
  static auto* const held = new std::set<const void*>;
  return *held;
}

void acquire(const void* lock) {
  stage().take_turn();
  while (!held_locks().insert(lock).second) stage().sleep_at(lock);
}

void release(const void* lock) {
  stage().take_turn();
  held_locks().erase(lock);
  stage().wake(lock);
}

[[gnu::destructor]] void write_ledger() {
  if (const char* path = std::getenv("ROOFBEAM_LEDGER"))
    std::ofstream(path) << stage().close_ledger().as_json();
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage): the runtime's own names
extern "C" {

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): `rehearsal()` looks it up
Rehearsal* roofbeam_rehearsal = &stage();

// GCC's header promises that these throw nothing, and Clang's does not.
int omp_get_thread_num() noexcept(noexcept(omp_get_level())) { return role().number; }
int omp_get_num_threads() noexcept(noexcept(omp_get_level())) { return role().team->size; }
int omp_get_active_level() noexcept(noexcept(omp_get_level())) { return role().team->active_level; }

void GOMP_parallel(void (*body)(void*), void* data, unsigned threads, unsigned /*flags*/) {
  start_team(body, data, threads);
}
void GOMP_barrier() { meet(); }

void GOMP_parallel_loop_nonmonotonic_dynamic(void (*body)(void*), void* data, unsigned threads, long first,
                                             long end, long step, long chunk, unsigned /*flags*/) {
  const SharedWork loop = loop_of(first, end, step, chunk);
  start_team(body, data, threads, &loop);
}
bool GOMP_loop_nonmonotonic_dynamic_start(long first, long end, long step, long chunk, long* from, long* to) {
  return begin_work(loop_of(first, end, step, chunk), from, to);
}
bool GOMP_loop_nonmonotonic_guided_start(long first, long end, long step, long chunk, long* from, long* to) {
  SharedWork loop = loop_of(first, end, step, chunk);
  loop.is_guided = true;
  return begin_work(loop, from, to);
}
bool GOMP_loop_ordered_dynamic_start(long first, long end, long step, long chunk, long* from, long* to) {
  SharedWork loop = loop_of(first, end, step, chunk);
  loop.is_ordered = true;
  return begin_work(loop, from, to);
}
bool GOMP_loop_nonmonotonic_dynamic_next(long* from, long* to) { return take_turns(from, to); }
bool GOMP_loop_nonmonotonic_guided_next(long* from, long* to) { return take_turns(from, to); }
bool GOMP_loop_ordered_dynamic_next(long* from, long* to) { return take_turns(from, to); }
void GOMP_loop_end() { meet(); }
void GOMP_loop_end_nowait() {}
void GOMP_ordered_start() { wait_for_earlier_turns(); }
void GOMP_ordered_end() {}

// Loops over unsigned numbers count upwards here, and stay far below 2^63.
bool GOMP_loop_ull_nonmonotonic_dynamic_start(bool /*upwards*/, long first, long end, long step, long chunk,
                                              long* from, long* to) {
  return begin_work(loop_of(first, end, step, chunk), from, to);
}
bool GOMP_loop_ull_nonmonotonic_dynamic_next(long* from, long* to) { return take_turns(from, to); }

void GOMP_parallel_sections(void (*body)(void*), void* data, unsigned threads, unsigned count,
                            unsigned /*flags*/) {
  const SharedWork sections{.first = 1, .turns = count};
  start_team(body, data, threads, &sections);
}
unsigned GOMP_sections_next() {
  long section = 0;
  long end = 0;
  return take_turns(&section, &end) ? static_cast<unsigned>(section) : 0;
}
void GOMP_sections_end_nowait() {}
bool GOMP_single_start() {
  long turn = 0;
  return begin_work({.turns = 1}, &turn, &turn);
}

void GOMP_critical_start() { acquire(nullptr); }
void GOMP_critical_end() { release(nullptr); }
void GOMP_critical_name_start(void** name) { acquire(static_cast<void*>(name)); }
void GOMP_critical_name_end(void** name) { release(static_cast<void*>(name)); }
void GOMP_atomic_start() {}
void GOMP_atomic_end() {}
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

}  // namespace roofbeam::schedule
