#include "miniapps/fft/cpu/kernels/kernels.hpp"

namespace roofbeam::fft::cpu {

ROOFBEAM_DISPATCH(Kernels, kernels)

}  // namespace roofbeam::fft::cpu
