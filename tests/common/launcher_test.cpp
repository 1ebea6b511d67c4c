#include "common/app/launcher.hpp"

#include <gtest/gtest.h>

namespace roofbeam {
namespace {

using Variables = std::vector<std::string_view>;

TEST(Launcher, IsSuspectedOnAnySignOfOne) {
  for (const std::string_view sign :
       {"OMPI_COMM_WORLD_RANK=0", "PMIX_RANK=0", "PMI_RANK=0", "PMI_FD=6", "PMI_PORT=n1:4000", "PMI_ID=0",
        "MV2_COMM_WORLD_RANK=0", "MPIRUN_RANK=0", "MPI_LOCALRANKID=0", "PALS_RANKID=0", "ALPS_APP_PE=0",
        "JSM_NAMESPACE_RANK=0", "FLUX_TASK_RANK=0", "MP_CHILD=0", "SLURM_STEP_ID=0", "SLURM_STEPID=17",
        "SLURM_PROCID=3", "ROOFBEAM_MPI=1"})
    EXPECT_TRUE(may_have_launcher(Variables{"HOME=/home/a", sign, "TERM=xterm"})) << sign;
}

TEST(Launcher, IsNotSuspectedInAShellOfABatchSystem) {
  EXPECT_FALSE(may_have_launcher({}));
  EXPECT_FALSE(may_have_launcher(Variables{"NOTE=PMI_RANK", "OMPI_MCA_pml=ucx", "I_MPI_ROOT=/opt/intel",
                                           "PMIX_MCA_gds=hash", "PBS_JOBID=7", "LSB_JOBID=7"}));
  Variables of_sbatch{"SLURM_JOB_ID=7", "SLURM_NTASKS=128", "SLURM_PROCID=0", "SLURM_LOCALID=0"};
  EXPECT_FALSE(may_have_launcher(of_sbatch));
  of_sbatch.emplace_back("SLURM_STEP_ID=4294967290");  // As salloc's shell has.
  EXPECT_FALSE(may_have_launcher(of_sbatch));
}

TEST(Launcher, AShellThatSrunStartedNeedsNoMpiForADryRun) {
  EXPECT_FALSE(is_known_rank(Variables{"SLURM_STEP_ID=0", "PMI_FD=6"}));
  EXPECT_TRUE(is_known_rank(Variables{"SLURM_STEP_ID=0", "PMI_RANK=0"}));
}

}  // namespace
}  // namespace roofbeam
