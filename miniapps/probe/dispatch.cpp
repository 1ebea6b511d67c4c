#include "miniapps/probe/kernels.hpp"

namespace roofbeam::probe {

ROOFBEAM_DISPATCH(Kernels, kernels)

}  // namespace roofbeam::probe
