#pragma once

// The run loop that all mini-apps share.

#include "common/app/command_line.hpp"
#include "common/app/mini_app.hpp"
#include "common/app/run_options.hpp"

namespace roofbeam {

/// The whole of a mini-app's `main`.
int run_mini_app(MiniApp& app, int argc, char** argv);

/// Checks, sets up, repeats and verifies the job, then writes its outputs and its record. Collective.
void solve_and_record(MiniApp& app, RunOptions options, const CommandLine& line, Communicator& world);

}  // namespace roofbeam
