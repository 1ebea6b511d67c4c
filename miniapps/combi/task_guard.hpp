#pragma once

#include <exception>

#include "common/parallel/communicator.hpp"

namespace roofbeam::combi {

/// If any rank has an error, each that has throws its own, and the others a RunError with the first one's
/// message and `number`, by which the user knows that rank. Collective.
void throw_together(const Communicator& ranks, const std::exception_ptr& error, Index number);

/// Keeps a task that throws on some ranks from leaving the others waiting. The ranks of a group meet before
/// each exchange and after each grid. A rank that has thrown says so at the next meeting, and the whole group
/// then leaves the task alone for the rest of the run.
class TaskGuard {
 public:
  /// One that is not on just calls what it is given.
  explicit TaskGuard(bool is_on) : is_on_(is_on) {}

  bool is_on() const { return is_on_; }
  void begin_run() { is_stopped_ = false; }
  /// The task's work on one grid. An error is kept for `take_error`.
  void work(const Communicator& group, const std::function<void()>& on_grid);
  /// Within `work`. Throws if the group has stopped.
  void exchange(const Communicator& group, int axis, const std::function<void()>& move);
  /// An error that was found outside the task's work.
  void keep_error(std::exception_ptr error) { error_ = std::move(error); }
  /// After a run or a combination: whether any of these ranks has an error.
  bool any_has_failed(const Communicator& ranks) const;
  std::exception_ptr take_error() { return std::exchange(error_, nullptr); }

 private:
  void meet(const Communicator& group, int purpose);

  bool is_on_;
  bool is_stopped_ = false;
  std::exception_ptr error_;
  std::exception_ptr mpi_error_;  ///< Of an exchange. The task may have turned it into something else.
};

}  // namespace roofbeam::combi
