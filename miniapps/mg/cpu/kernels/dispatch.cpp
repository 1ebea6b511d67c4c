#include "miniapps/mg/cpu/kernels/kernels.hpp"

namespace roofbeam::mg::cpu {

ROOFBEAM_DISPATCH(KernelSets, kernels)

}  // namespace roofbeam::mg::cpu
