// The communicator's use of ULFM, which only Open MPI 5 has in working order.

#include <algorithm>
#include <memory>

#include "common/parallel/exchange.hpp"

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

namespace roofbeam {

bool Communicator::carries_on_through(const std::function<void()>& phase) const {
  *failures_ = {.are_tolerated = !is_alone() && survives_lost_ranks()};
  const std::unique_ptr<Failures, void (*)(Failures*)> ends(
      failures_.get(), [](Failures* failures) { failures->are_tolerated = false; });
  phase();
  return failures_->messages == 0;
}

/// Up and down a binomial tree. MPI's own reduction would revoke its messages when it met a lost rank.
void Communicator::sum_by_messages(std::span<double> values) const {
  Exchange exchange(*this);
  const auto run = [&] {
    exchange.run();
    exchange.clear();
  };
  std::vector<double> part;
  int step = 1;
  for (; step < size_ && (rank_ & step) == 0; step *= 2) {
    if (rank_ + step >= size_) continue;
    part.resize(values.size());
    exchange.receive(std::span(part), rank_ + step);
    run();
    std::ranges::transform(values, part, values.begin(), std::plus());
  }
  if (!is_root()) {
    exchange.send(values, rank_ - step);
    run();
    exchange.receive(values, rank_ - step);
    run();
  }
  for (step /= 2; step > 0; step /= 2) {
    if (rank_ + step < size_) exchange.send(values, rank_ + step);
  }
  run();
}

#ifdef OMPI_HAVE_MPI_EXT_FTMPI

bool Communicator::survives_lost_ranks() {
  if (!mpi_is_running()) return false;
  int* value = nullptr;
  int is_set = 0;
  check_mpi(MPI_Comm_get_attr(MPI_COMM_WORLD, MPIX_FT, static_cast<void*>(&value), &is_set),
            "MPI_Comm_get_attr");
  return is_set != 0 && *value != 0;
}

void Communicator::revoke() const {
  if (!is_alone()) check_mpi(MPIX_Comm_revoke(handle_), "MPIX_Comm_revoke");
}

bool Communicator::all_are_well(bool is_well) const {
  int flag = is_well ? 1 : 0;
  return (is_alone() || !survives_lost_ranks() || MPIX_Comm_agree(handle_, &flag) == MPI_SUCCESS) &&
         flag != 0;
}

void Communicator::drop_lost_ranks() {
  if (is_alone() || !survives_lost_ranks()) return;
  MPI_Comm left = MPI_COMM_NULL;
  check_mpi(MPIX_Comm_shrink(handle_, &left), "MPIX_Comm_shrink");
  Communicator smaller(left, this);
  std::swap(handle_, smaller.handle_);
  rank_ = smaller.rank_;
  size_ = smaller.size_;
}

#else

// NOLINTBEGIN(readability-convert-member-functions-to-static)
bool Communicator::survives_lost_ranks() { return false; }
void Communicator::revoke() const {}
bool Communicator::all_are_well(bool is_well) const { return is_well; }
void Communicator::drop_lost_ranks() {}
// NOLINTEND(readability-convert-member-functions-to-static)

#endif

}  // namespace roofbeam
