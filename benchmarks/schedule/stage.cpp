#include "benchmarks/schedule/stage.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <utility>

namespace roofbeam::schedule {
namespace {

constexpr std::size_t stack_bytes = std::size_t{8} << 20;
/// Reading the CPU's time is a system call, so only longer stretches are checked for the loss of the core.
constexpr double checked_seconds = 20e-6;

double seconds_by(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

double now() { return seconds_by(CLOCK_MONOTONIC_RAW); }

}  // namespace

Stage& Stage::only() {
  static auto* const stage = new Stage;
  return *stage;
}

Stage::Stage() : reading_seconds_(1) {
  players_.push_back(std::make_unique<Player>());
  for (int trial = 0; trial < 100; ++trial) {
    const double before = now();
    reading_seconds_ = std::min(reading_seconds_, now() - before);
  }
  started_ = now();
  seconds_off_core(started_);
}

/// Since the last call.
double Stage::seconds_off_core(double now) {
  const double total = now - seconds_by(CLOCK_THREAD_CPUTIME_ID);
  return std::max(0.0, total - std::exchange(off_core_, total));
}

void Stage::stop_clock() {
  const double end = now();
  double seconds = end - std::exchange(started_, end) - reading_seconds_;
  if (seconds > checked_seconds) seconds -= seconds_off_core(end);
  seconds = std::max(0.0, seconds);
  players_[playing_]->clock += seconds;
  unbooked_.work += seconds;
}

void Stage::start_clock() {
  if (const double time = now(); time - started_ > checked_seconds) seconds_off_core(time);
  started_ = now();
}

void Stage::pass_on() {
  if (ready_.empty()) {
    std::fputs("The rehearsal is stuck: every thread waits for another.\n", stderr);
    std::abort();
  }
  const int before = std::exchange(playing_, ready_.top().second);
  ready_.pop();
  if (before != playing_) swapcontext(&players_[before]->context, &players_[playing_]->context);
}

void Stage::take_turn() {
  if (ready_.empty()) return;
  stop_clock();
  ready_.emplace(players_[playing_]->clock, playing_);
  pass_on();
  start_clock();
}

void Stage::sleep_at(const void* place) {
  stop_clock();
  sleepers_[place].push_back(playing_);
  pass_on();
  start_clock();
}

void Stage::wake(const void* place) {
  stop_clock();
  if (const auto found = sleepers_.find(place); found != sleepers_.end()) {
    for (const int thread : found->second) {
      double& clock = players_[thread]->clock;
      clock = std::max(clock, players_[playing_]->clock);
      ready_.emplace(clock, thread);
      ++unbooked_.wakes;
    }
    found->second.clear();
  }
  start_clock();
}

void Stage::serve() {
  Stage& stage = only();
  while (true) {
    stage.start_clock();
    (*stage.body_)(stage.playing_);
    stage.take_turn();
    if (--stage.unfinished_ == 0) stage.wake(&stage.unfinished_);
    stage.stop_clock();
    stage.pass_on();
  }
}

void Stage::play_team(int threads, const std::function<void(int)>& body) {
  stop_clock();
  while (std::ssize(players_) < threads) {
    ucontext_t& context = players_.emplace_back(std::make_unique<Player>())->context;
    getcontext(&context);
    context.uc_stack = {.ss_sp = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0),
                        .ss_size = stack_bytes};
    makecontext(&context, serve, 0);
  }
  body_ = &body;
  unfinished_ = threads - 1;
  unbooked_.wakes += threads - 1;
  for (int thread = 1; thread < threads; ++thread)
    ready_.emplace(players_[thread]->clock = players_[0]->clock, thread);
  start_clock();
  body(0);
  take_turn();
  if (unfinished_ > 0) sleep_at(&unfinished_);
}

void Stage::book() {
  stop_clock();
  const double clock = players_[0]->clock;
  unbooked_.span = clock - std::exchange(booked_clock_, clock);
  ledger_.add(std::exchange(unbooked_, {}));
}

void Stage::enter_region(std::string_view name) {
  book();
  ledger_.enter(name);
  start_clock();
}

void Stage::leave_region() {
  book();
  ledger_.leave();
  start_clock();
}

const Ledger& Stage::close_ledger() {
  book();
  return ledger_;
}

}  // namespace roofbeam::schedule
