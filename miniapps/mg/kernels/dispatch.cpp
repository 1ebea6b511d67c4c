#include "miniapps/mg/kernels/kernels.hpp"

namespace roofbeam::mg {

ROOFBEAM_DISPATCH(KernelSets, kernels)

}  // namespace roofbeam::mg
