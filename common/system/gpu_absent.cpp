#include "common/base/errors.hpp"
#include "common/system/gpu.hpp"

namespace roofbeam {

const GpuRuntime& gpu_runtime() { refuse_without_cuda(); }

void refuse_without_cuda() {
  throw InputError(
      "--device cuda needs a build with CUDA, and this one has none: build with the preset cuda");
}

}  // namespace roofbeam
