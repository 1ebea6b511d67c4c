#include "miniapps/combi/task_guard.hpp"

#include <fmt/format.h>

#include "common/base/thrown.hpp"
#include "miniapps/combi/plan/scheme.hpp"

namespace roofbeam::combi {
namespace {

/// Why a rank comes to a meeting, if not for an exchange along an axis.
constexpr int has_finished = most_dimensions;
constexpr int has_thrown = most_dimensions + 1;

/// Its message names the rank that has failed.
struct FailedElsewhere : RunError {
  using RunError::RunError;
};

std::string report_of(const std::exception_ptr& error, Index number) try {
  std::rethrow_exception(error);
} catch (const FailedElsewhere& heard) {
  return heard.what();
} catch (const std::exception& known) {
  return fmt::format("rank {} failed: {}", number, known.what());
} catch (...) {
  return fmt::format("rank {} failed: it threw something that is no std::exception", number);
}

}  // namespace

void throw_together(const Communicator& ranks, const std::exception_ptr& error, Index number) {
  const int first = ranks.first_rank_where(error != nullptr);
  if (first == ranks.size()) return;
  const std::string report = ranks.broadcast(error ? report_of(error, number) : "", first);
  if (error) std::rethrow_exception(error);
  throw FailedElsewhere(report);
}

void TaskGuard::meet(const Communicator& group, int purpose) {
  // A sum of doubles goes on past a lost rank, which then just casts no vote.
  std::array<double, has_thrown + 1> votes{};
  votes[purpose] = 1;
  group.all_reduce(votes, Reduction::sum);
  const bool differ = std::ranges::count_if(votes, [](double count) { return count > 0; }) > 1;
  is_stopped_ = differ || votes[has_thrown] > 0;
  if (differ && votes[has_thrown] == 0) {
    error_ = std::make_exception_ptr(InputError(
        "all ranks of a group must ask for a grid's neighbours along the same axes, in one order"));
  }
}

void TaskGuard::work(const Communicator& group, const std::function<void()>& on_grid) {
  if (!is_on_) {
    on_grid();
    return;
  }
  if (is_stopped_) return;
  const std::exception_ptr thrown = error_ ? error_ : thrown_by(on_grid);
  if (mpi_error_) std::rethrow_exception(std::exchange(mpi_error_, nullptr));
  // Whatever was thrown after the group had stopped only follows from that.
  if (is_stopped_) return;
  error_ = thrown;
  meet(group, error_ ? has_thrown : has_finished);
}

void TaskGuard::exchange(const Communicator& group, int axis, const std::function<void()>& move) try {
  if (is_on_ && !is_stopped_) meet(group, axis);
  if (is_stopped_) throw RunError("the task has failed on a rank of this group");
  move();
} catch (const MpiError&) {
  if (is_on_) mpi_error_ = std::current_exception();
  throw;
}

bool TaskGuard::any_has_failed(const Communicator& ranks) const {
  return is_on_ && ranks.reduced(error_ ? 1.0 : 0.0, Reduction::sum) > 0;
}

}  // namespace roofbeam::combi
