#pragma once

#include "miniapps/fmm/backend.hpp"
#include "miniapps/fmm/plan/operators/products.hpp"

namespace roofbeam::fmm::cuda {

/// On the calling thread's current GPU. The host computes the operators with these products, and draws and
/// sums the check's sample with that back end, so that the check shares nothing with the GPU's kernels.
Backend backend(const Products& products, const Backend& of_host);

}  // namespace roofbeam::fmm::cuda
