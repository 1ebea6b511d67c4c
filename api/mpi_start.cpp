#include "api/mpi_start.hpp"

#include <cstdlib>
#include <mutex>

#include "common/base/errors.hpp"
#include "common/parallel/communicator.hpp"

namespace roofbeam {
namespace {

/// A rank that fails alone must not wait for the others: its launcher ends them once it has gone.
void end_mpi(int exit_status, void* /*unused*/) {
  if (exit_status == 0 && mpi_is_running()) MPI_Finalize();
}

}  // namespace

void start_mpi_unless_started() {
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  if (mpi_is_running()) return;
  int has_ended = 0;
  MPI_Finalized(&has_ended);
  if (has_ended != 0)
    throw InputError("MPI has been finalized, so only a solver on MPI_COMM_SELF can be made");
  int thread_level = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &thread_level), "MPI_Init_thread");
  on_exit(end_mpi, nullptr);
}

}  // namespace roofbeam
