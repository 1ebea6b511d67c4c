#include "miniapps/mg/aggregates/cpu/kernels/kernels.hpp"

namespace roofbeam::mg::aggregates::cpu {

ROOFBEAM_DISPATCH(Kernels, kernels)

}  // namespace roofbeam::mg::aggregates::cpu
