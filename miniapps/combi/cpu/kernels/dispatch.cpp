#include "miniapps/combi/cpu/kernels/kernels.hpp"

namespace roofbeam::combi::cpu {

ROOFBEAM_DISPATCH(Kernels, kernels)

}  // namespace roofbeam::combi::cpu
