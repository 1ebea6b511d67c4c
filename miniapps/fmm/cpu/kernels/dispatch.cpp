#include "miniapps/fmm/cpu/kernels/kernels.hpp"

namespace roofbeam::fmm::cpu {

ROOFBEAM_DISPATCH(Kernels, kernels)

}  // namespace roofbeam::fmm::cpu
