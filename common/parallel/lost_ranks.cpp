// The communicator's use of ULFM, which only Open MPI 5 has in working order.

#include "common/parallel/communicator.hpp"

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

namespace roofbeam {

#ifdef OMPI_HAVE_MPI_EXT_FTMPI

bool Communicator::survives_lost_ranks() {
  static const bool is_on = [] {
    int* value = nullptr;
    int is_set = 0;
    check_mpi(MPI_Comm_get_attr(MPI_COMM_WORLD, MPIX_FT, static_cast<void*>(&value), &is_set),
              "MPI_Comm_get_attr");
    return is_set != 0 && *value != 0;
  }();
  return is_on;
}

void Communicator::revoke() const { check_mpi(MPIX_Comm_revoke(handle_), "MPIX_Comm_revoke"); }

bool Communicator::all_are_well(bool is_well) const {
  int flag = is_well ? 1 : 0;
  return (!survives_lost_ranks() || MPIX_Comm_agree(handle_, &flag) == MPI_SUCCESS) && flag != 0;
}

void Communicator::drop_lost_ranks() {
  if (!survives_lost_ranks()) return;
  MPI_Comm left = MPI_COMM_NULL;
  check_mpi(MPIX_Comm_shrink(handle_, &left), "MPIX_Comm_shrink");
  Communicator smaller(left, profiler_);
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
