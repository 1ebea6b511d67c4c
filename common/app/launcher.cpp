#include "common/app/launcher.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <string>

namespace roofbeam {
namespace {

std::string_view name_of_variable(std::string_view variable) {
  return variable.substr(0, variable.find('='));
}

/// Slurm gives the highest numbers to the shells of sbatch and salloc, and all others to srun's steps.
bool is_step_of_srun(std::string_view variable) {
  if (!variable.starts_with("SLURM_STEP_ID=") && !variable.starts_with("SLURM_STEPID=")) return false;
  constexpr std::uint64_t first_special = 0xfffffff0;
  const std::string number(variable.substr(variable.find('=') + 1));
  return std::strtoull(number.c_str(), nullptr, 10) < first_special;
}

bool hints_at_launcher(std::string_view variable) {
  // Those that speak PMI or PMIx, Open MPI, MVAPICH, Hydra, Intel MPI, PALS, jsrun and Flux all set one such.
  constexpr std::array endings{"_RANK", "RANKID", "_LRANK"};
  // PMI by a port, Cray's aprun, IBM's POE, HPE's MPT, and the user's own word.
  constexpr std::array names{"PMI_ID",      "PMI_FD",   "PMI_PORT",        "PMI_SIZE",    "PMIX_NAMESPACE",
                             "ALPS_APP_PE", "MP_CHILD", "MPI_ENVIRONMENT", "ROOFBEAM_MPI"};
  const std::string_view name = name_of_variable(variable);
  return std::ranges::any_of(endings, [&](const char* ending) { return name.ends_with(ending); }) ||
         std::ranges::count(names, name) > 0 || is_step_of_srun(variable) ||
         (name == "SLURM_PROCID" && variable != "SLURM_PROCID=0");
}

}  // namespace

std::vector<std::string_view> environment_variables() {
  std::vector<std::string_view> variables;
  for (char** next = environ; next != nullptr && *next != nullptr; ++next) variables.emplace_back(*next);
  return variables;
}

bool is_known_rank(std::span<const std::string_view> variables) {
  constexpr std::array names{"PMIX_RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK"};
  return std::ranges::any_of(variables, [&](std::string_view variable) {
    return std::ranges::count(names, name_of_variable(variable)) > 0;
  });
}

bool may_have_launcher(std::span<const std::string_view> variables) {
  return std::ranges::any_of(variables, hints_at_launcher);
}

}  // namespace roofbeam
