#include "common/app/progress_display.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "common/base/text.hpp"
#include "common/measure/process_age.hpp"

namespace roofbeam {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

/// None unless it is a terminal that can erase a line, and this process is in its foreground.
std::optional<Index> columns_of_standard_error() {
  const char* kind = std::getenv("TERM");
  if (kind == nullptr || std::string_view(kind) == "dumb" || tcgetpgrp(STDERR_FILENO) != getpgrp())
    return std::nullopt;
  winsize size{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  return size.ws_col > 0 ? size.ws_col : 80;
}

/// A reader that has gone must not end the run.
void ignore_broken_pipes_on_this_thread() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace

ProgressOutlet ProgressOutlet::standard_error() {
  return {[](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); },
          columns_of_standard_error()};
}

double ProgressOutlet::next_after(double seconds) const {
  return seconds + (columns ? 0.5 : std::clamp(seconds / 2, 10.0, 600.0));
}

ProgressDisplay::ProgressDisplay(std::optional<ProgressOutlet> outlet) {
  if (!outlet) return;
  try {
    writer_ = std::thread([this, to = std::move(*outlet)] { keep_reporting(to); });
  } catch (const std::system_error&) {
    has_ended_ = true;  // Under a limit on threads, the run does without.
  }
}

void ProgressDisplay::enter(std::string_view name, Index number, Index count) {
  const std::scoped_lock lock(mutex_);
  stage_ = name;
  number_ = number;
  count_ = count;
  line_.clear();
}

void ProgressDisplay::end() {
  if (!writer_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
  }
  ending_.notify_one();
  writer_.join();
}

bool ProgressDisplay::is_due() { return writer_.joinable() && omp_get_wtime() >= next_line_at_; }

void ProgressDisplay::show(std::string_view line) {
  constexpr double seconds_between_lines = 0.1;
  next_line_at_ = omp_get_wtime() + seconds_between_lines;
  const std::scoped_lock lock(mutex_);
  line_ = line;
}

std::string ProgressDisplay::report(double seconds) const {
  std::string doing = printable(line_.empty() ? stage_ : line_);
  if (count_ > 1)
    doing = fmt::format("{} {} of {}{}", stage_, number_, count_, line_.empty() ? "" : ": " + doing);
  const Index whole = std::llround(seconds);
  // Only an error's line starts with the program's name.
  return fmt::format("progress   {}:{:02}:{:02}  {}", whole / 3600, whole / 60 % 60, whole % 60, doing);
}

void ProgressDisplay::keep_reporting(const ProgressOutlet& outlet) {
  ignore_broken_pipes_on_this_thread();
  bool has_written = false;
  for (double due = outlet.first_seconds;; due = outlet.next_after(process_age())) {
    std::unique_lock lock(mutex_);
    if (ending_.wait_for(lock, std::chrono::duration<double>(due - process_age()),
                         [&] { return has_ended_; }))
      break;
    const std::string text = report(process_age());
    lock.unlock();
    // A line that wraps could not be erased.
    outlet.write(outlet.columns ? fmt::format("{}{:.{}}", erase_line, text, *outlet.columns - 1)
                                : text + '\n');
    has_written = true;
  }
  if (has_written && outlet.columns) outlet.write(erase_line);
}

}  // namespace roofbeam
