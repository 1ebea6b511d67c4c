#include "miniapps/combi/kernels/kernels.hpp"

namespace roofbeam::combi {

ROOFBEAM_DISPATCH(Kernels, kernels)

}  // namespace roofbeam::combi
