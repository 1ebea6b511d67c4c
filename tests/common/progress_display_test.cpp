#include "common/app/progress_display.hpp"

#include <gtest/gtest.h>

#include <chrono>

#include "common/measure/process_age.hpp"

namespace roofbeam {
namespace {

/// Keeps what a display writes.
class Screen {
 public:
  ProgressOutlet outlet(std::optional<Index> columns, double first_seconds = 0) {
    return {[this](std::string_view more) {
              const std::scoped_lock lock(mutex_);
              text_ += more;
              changed_.notify_all();
            },
            columns, first_seconds};
  }
  /// The time limit only keeps a failure from hanging.
  bool comes_to_show(std::string_view words) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, std::chrono::minutes(2),
                             [&] { return text_.find(words) != std::string::npos; });
  }
  /// Once the display has ended.
  const std::string& text() const { return text_; }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::string text_;
};

TEST(ProgressDisplay, IsSilentInARunThatEndsBeforeItsFirstReport) {
  Screen screen;
  ProgressDisplay(screen.outlet(80, process_age() + 1e4)).show("cycle 1");
  EXPECT_EQ(screen.text(), "");
  EXPECT_FALSE(ProgressDisplay(std::nullopt).is_due());
}

TEST(ProgressDisplay, WritesWholeLinesToALogThoughTheSolverSaysNothing) {
  Screen screen;
  {
    const ProgressDisplay display(screen.outlet(std::nullopt));
    EXPECT_TRUE(screen.comes_to_show("  setting up\n"));
  }
  EXPECT_TRUE(screen.text().starts_with("progress   0:"));
  EXPECT_EQ(screen.text().find_first_of("\r\x1b"), std::string::npos);
}

TEST(ProgressDisplay, KeepsToOneLineOfATerminalAndErasesIt) {
  Screen screen;
  ProgressDisplay display(screen.outlet(51));
  display.enter("repeat", 3, 9);
  EXPECT_TRUE(display.is_due());
  display.show("cycle 4\n" + std::string(100, 'x'));
  EXPECT_TRUE(screen.comes_to_show("  repeat 3 of 9: cycle 4"));
  display.enter("checking");
  EXPECT_TRUE(screen.comes_to_show("  checking"));
  display.end();
  EXPECT_EQ(screen.text().find('\n'), std::string::npos);
  EXPECT_EQ(screen.text().find(std::string(10, 'x')), std::string::npos);
  EXPECT_TRUE(screen.text().ends_with("checking\r\x1b[K"));
}

TEST(ProgressDisplay, ADaysRunLeavesAShortLog) {
  const ProgressOutlet log;
  int lines = 0;
  int in_first_minute = 0;
  for (double due = log.first_seconds; due < 86'400; ++lines) {
    in_first_minute += due < 60 ? 1 : 0;
    due = log.next_after(due);
  }
  EXPECT_GE(in_first_minute, 4);
  EXPECT_LT(lines, 200);
}

}  // namespace
}  // namespace roofbeam
