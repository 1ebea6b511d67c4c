#include "miniapps/fmm/kernels/kernels.hpp"

namespace roofbeam::fmm {

ROOFBEAM_DISPATCH(Kernels, kernels)

}  // namespace roofbeam::fmm
