#pragma once

#include <ucontext.h>

#include <functional>
#include <memory>
#include <queue>
#include <unordered_map>
#include <vector>

#include "benchmarks/schedule/ledger.hpp"
#include "common/system/rehearsal.hpp"

namespace roofbeam::schedule {

/// Plays threads one at a time on the calling one. Each has a clock, which runs while it does, and the one
/// whose clock is furthest behind goes next. So they take tasks and wait as they would with a core each.
class Stage final : public Rehearsal {
 public:
  static Stage& only();

  /// The thread that is being played.
  int playing() const { return playing_; }
  /// Plays `body(thread)` on so many threads, of which the caller is the first.
  void play_team(int threads, const std::function<void(int)>& body);
  /// Books what has been played so far.
  const Ledger& close_ledger();

  void enter_region(std::string_view name) override;
  void leave_region() override;
  void take_turn() override;
  void sleep_at(const void* place) override;
  void wake(const void* place) override;

 private:
  struct Player {
    ucontext_t context{};
    double clock = 0;
  };
  using Turn = std::pair<double, int>;

  Stage();
  static void serve();
  /// The clocks stand still from one of these to the other.
  void stop_clock();
  void start_clock();
  double seconds_off_core(double now);
  void book();
  void pass_on();

  std::vector<std::unique_ptr<Player>> players_;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> ready_;
  std::unordered_map<const void*, std::vector<int>> sleepers_;
  const std::function<void(int)>* body_ = nullptr;
  int playing_ = 0;
  int unfinished_ = 0;
  double started_ = 0;
  double reading_seconds_ = 0;
  double off_core_ = 0;
  double booked_clock_ = 0;
  Cost unbooked_;
  Ledger ledger_;
};

}  // namespace roofbeam::schedule
