#pragma once

namespace roofbeam {

/// If it starts MPI, it also ends it when the program exits. Throws InputError if MPI has ended.
void start_mpi_unless_started();

}  // namespace roofbeam
