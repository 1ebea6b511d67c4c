#include "miniapps/ci/kernels/kernels.hpp"

namespace roofbeam::ci {

ROOFBEAM_DISPATCH(Kernels, kernels)

}  // namespace roofbeam::ci
