#include "miniapps/ci/cpu/kernels/kernels.hpp"

namespace roofbeam::ci::cpu {

ROOFBEAM_DISPATCH(Kernels, kernels)

}  // namespace roofbeam::ci::cpu
