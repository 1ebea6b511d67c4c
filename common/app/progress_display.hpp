#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "common/base/index.hpp"
#include "common/measure/progress_listener.hpp"

namespace roofbeam {

/// Where and when progress is shown. Times are the process's age.
struct ProgressOutlet {
  std::function<void(std::string_view)> write;
  /// Of a terminal, where each report takes the place of the last.
  std::optional<Index> columns;
  double first_seconds = 5;

  static ProgressOutlet standard_error();
  /// When the report after one at this time is due. Those in a log become rarer.
  double next_after(double seconds) const;
};

/// Says now and then what a long run is doing. A thread of its own writes, so a step that reports nothing
/// shows too, and the solve never waits for the stream.
class ProgressDisplay : public ProgressListener {
 public:
  /// Without an outlet it is silent.
  explicit ProgressDisplay(std::optional<ProgressOutlet> outlet);
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay() override { end(); }

  /// `name` is a literal. Of several alike, as with "repeat 3 of 9", the stage is shown with the solver's
  /// last line, and otherwise only until there is one.
  void enter(std::string_view name, Index number = 1, Index count = 1);
  /// Leaves a terminal's line empty.
  void end();

  bool is_due() override;
  void show(std::string_view line) override;

 private:
  std::string report(double seconds) const;
  void keep_reporting(const ProgressOutlet& outlet);

  std::mutex mutex_;
  std::condition_variable ending_;
  bool has_ended_ = false;
  std::string_view stage_ = "setting up";
  Index number_ = 1;
  Index count_ = 1;
  std::string line_;
  double next_line_at_ = 0;
  std::thread writer_;
};

}  // namespace roofbeam
