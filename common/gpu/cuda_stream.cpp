#include "common/gpu/cuda_stream.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace roofbeam::gpu {

void check(cudaError_t code, const char* call) {
  if (code != cudaSuccess)
    throw std::runtime_error(fmt::format("{} failed: {}", call, cudaGetErrorString(code)));
}

void clear(void* memory, Index bytes) {
  if (bytes == 0) return;
  note_work();
  check(cudaMemsetAsync(memory, 0, bytes, cudaStreamPerThread), "cudaMemsetAsync");
}

void begin_recording() {
  check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeThreadLocal),
        "cudaStreamBeginCapture");
}

std::shared_ptr<void> end_recording() {
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(cudaStreamPerThread, &graph), "cudaStreamEndCapture");
  cudaGraphExec_t ready = nullptr;
  const cudaError_t code = cudaGraphInstantiateWithFlags(&ready, graph, 0);
  cudaGraphDestroy(graph);
  check(code, "cudaGraphInstantiate");
  return {ready, cudaGraphExecDestroy};
}

void launch_record(void* record) {
  note_work();
  check(cudaGraphLaunch(static_cast<cudaGraphExec_t>(record), cudaStreamPerThread), "cudaGraphLaunch");
}

}  // namespace roofbeam::gpu
