#include "common/app/program.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "common/app/launcher.hpp"
#include "common/base/text.hpp"
#include "common/io/drafts.hpp"
#include "common/io/files.hpp"
#include "common/record/user_build.hpp"
#include "common/system/simulation.hpp"

namespace roofbeam {
namespace {

struct Outcome {
  int status = 0;
  std::string message;
  bool on_all_ranks = true;
};

Outcome attempt(const std::function<void()>& task) {
  try {
    task();
    return {};
  } catch (const InputError& error) {
    return {exit_bad_input, error.what()};
  } catch (const RunError& error) {
    return {exit_failed, error.what()};
  } catch (const std::exception& error) {
    return {exit_failed, error.what(), false};
  }
}

void report(const Program& program, const Outcome& outcome) {
  std::fflush(stdout);
  if (outcome.status != 0)
    std::fprintf(stderr, "%s: %s\n", program.usage.program.c_str(), printable(outcome.message).c_str());
}

/// If it were closed, a file would take its number, and get the reports of progress.
void keep_standard_error_open() {
  if (fcntl(STDERR_FILENO, F_GETFD) >= 0) return;
  const int nowhere = open("/dev/null", O_WRONLY);
  if (nowhere < 0 || nowhere == STDERR_FILENO) return;
  dup2(nowhere, STDERR_FILENO);
  close(nowhere);
}

void start_mpi(bool is_alone) {
  // Open MPI would spend a third of a second on a daemon and on the search for networks.
  constexpr std::array<std::pair<const char*, const char*>, 3> for_one_process{
      {{"OMPI_MCA_ess_singleton_isolated", "1"}, {"OMPI_MCA_pml", "ob1"}, {"OMPI_MCA_btl", "self"}}};
  std::vector<const char*> added;
  for (const auto& [name, value] : for_one_process) {
    if (is_alone && std::getenv(name) == nullptr && setenv(name, value, 0) == 0) added.push_back(name);
  }
  int thread_level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &thread_level);
  for (const char* name : added) unsetenv(name);
}

bool finish_alone(const Program& program, const CommandLine& line) {
  if (!line.answer) return program.run_alone && program.run_alone(line);
  write_standard_output(*line.answer);
  return true;
}

}  // namespace

int run_program(const Program& program, int argc, char** argv) {
  CommandLine line;
  bool finished = false;
  const auto read_options = [&] {
    line = parse_command_line(program.usage, {argv, static_cast<std::size_t>(argc)});
  };
  keep_standard_error_open();
  const std::vector<std::string_view> variables = environment_variables();
  const bool launched = is_simulated() || is_known_rank(variables);
  const bool is_alone = !launched && !may_have_launcher(variables);
  // What needs no MPI does without. That also matters on a login node, where MPI may refuse to start.
  if (!launched) {
    remove_drafts_on_signals();
    const Outcome outcome = attempt([&] {
      read_options();
      finished = finish_alone(program, line);
      // A user's own program may call MPI by itself.
      if (finished || !is_alone || !is_shipped()) return;
      Communicator self(MPI_COMM_SELF);
      program.run(line, self);
      finished = true;
    });
    report(program, outcome);
    if (finished || outcome.status != 0) return outcome.status;
  }

  start_mpi(is_alone);
  // After MPI has taken the signals that it needs. Simulated ranks share a process, which is SimGrid's.
  if (!is_simulated()) remove_drafts_on_signals();
  auto ranks = std::make_unique<Communicator>(MPI_COMM_WORLD);
  const Outcome outcome = attempt([&, &world = *ranks] {
    if (launched) {
      world.agree(read_options);
      world.on_root([&] { finished = finish_alone(program, line); });
    }
    if (world.first_rank_where(finished) == world.size()) program.run(line, world);
  });
  if (ranks->is_root() || !outcome.on_all_ranks) report(program, outcome);
  if (!outcome.on_all_ranks) MPI_Abort(MPI_COMM_WORLD, outcome.status);
  // A launcher ends the whole job when one rank fails, so none may leave before the message is out.
  MPI_Barrier(ranks->handle());
  ranks.reset();
  MPI_Finalize();
  return outcome.status;
}

}  // namespace roofbeam
