#include "miniapps/fft/kernels/kernels.hpp"

namespace roofbeam::fft {

ROOFBEAM_DISPATCH(Kernels, kernels)

}  // namespace roofbeam::fft
