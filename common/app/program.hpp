#pragma once

#include <functional>
#include <span>

#include "common/app/command_line.hpp"
#include "common/parallel/communicator.hpp"

namespace roofbeam {

/// The frame of an MPI program: options, MPI's start and end, signals, one error message, and the exit
/// status.
struct Program {
  Usage usage;
  /// If set, called once the options are read, on one process and perhaps before MPI has started. It
  /// returns true if that was the whole task, as for a dry run.
  std::function<bool(const CommandLine&)> run_alone;
  /// Collective. Without a launcher, roofbeam's own programs run it on MPI_COMM_SELF, and start no MPI.
  std::function<void(const CommandLine&, Communicator& world)> run;
};

int run_program(const Program& program, int argc, char** argv);

}  // namespace roofbeam
