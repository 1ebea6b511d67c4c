#include "miniapps/probe/gpu.hpp"

#include "common/system/gpu.hpp"
#include "miniapps/probe/gpu_kernels.hpp"
#include "miniapps/probe/timing.hpp"

namespace roofbeam::probe {

models::Gpus probe_gpu([[maybe_unused]] const Communicator& alone) {
#if ROOFBEAM_HAS_CUDA
  const GpuRuntime& runtime = gpu_runtime();
  const Index count = runtime.count();
  const MemorySpace& memory = runtime.memory();
  const GpuTraits traits = runtime.traits();
  const Index blocks = 8 * traits.multiprocessors;
  const Index bytes = std::min(8 * traits.cache_bytes, runtime.free_bytes() / 4);
  const Array from(bytes / double_bytes, memory);
  const Array to(from.size(), memory);
  const Array on_host(from.size(), memory.for_staging());

  const auto rate_of = [&](const auto& queue) {
    return best_rate(alone, [&](Index rounds) {
      Index amount = 0;
      for (Index round = 0; round < rounds; ++round) amount += queue();
      memory.finish_work();
      return amount;
    });
  };
  const auto copying = [&](Index length, int passes) {
    using Pair = gpu::Two<double>;
    const Index pairs = length / Index{sizeof(Pair)};
    return rate_of([&] {
      queue_copy(blocks, reinterpret_cast<Pair*>(from.data()), reinterpret_cast<Pair*>(to.data()), pairs,
                 passes);
      return 2 * pairs * Index{sizeof(Pair)} * passes;
    });
  };
  const auto there_and_back = [&](Index length) {
    return rate_of([&] {
      memory.copy(on_host.data(), to.data(), length);
      memory.copy(to.data(), on_host.data(), length);
      return 2 * length;
    });
  };
  return {.model = runtime.model(),
          .count = count,
          .traits = traits,
          .peak_flops = rate_of([&] { return queue_arithmetic(blocks, 2048, to.data()); }),
          .memory_bytes = traits.memory_bytes,
          .memory_bandwidth = copying(bytes, 1),
          .cache_bandwidth = copying(std::min(bytes, traits.cache_bytes / 8), 64),
          .launch_seconds = 1 / rate_of([&] {
                              queue_arithmetic(1, 0, to.data());
                              return 1;
                            }),
          .link_bandwidth = there_and_back(from.size() * double_bytes),
          .link_latency = double_bytes / there_and_back(double_bytes)};
#else
  refuse_without_cuda();
#endif
}

}  // namespace roofbeam::probe
