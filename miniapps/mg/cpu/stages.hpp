#pragma once

#include "miniapps/mg/cpu/level_tables.hpp"
#include "miniapps/mg/cpu/wavefront.hpp"

namespace roofbeam::mg::cpu {

/// Gives each step its kernel, the rows that it covers, and the work that it counts. The stages refer to the
/// other arguments.
void make_stages(const LevelTables& level, const KernelSets& kernels, std::span<const Step> steps,
                 std::vector<RowStage>& stages);

}  // namespace roofbeam::mg::cpu
