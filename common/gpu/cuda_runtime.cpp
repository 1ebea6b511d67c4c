// The GPU's runtime by CUDA.

#include <dlfcn.h>
#include <fmt/format.h>
#include <mpi.h>
#include <nvtx3/nvToolsExt.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <new>

#include "common/base/errors.hpp"
#include "common/gpu/cuda_stream.hpp"
#include "common/parallel/communicator.hpp"
#include "common/system/gpu.hpp"

namespace roofbeam::gpu {
namespace {

void wait_for_stream() { check(cudaStreamSynchronize(cudaStreamPerThread), "the GPU's work"); }

void* allocated_by(cudaError_t (*allocate)(void**, std::size_t), Index bytes) {
  void* memory = nullptr;
  const cudaError_t code = allocate(&memory, std::max<Index>(bytes, 1));
  if (code == cudaErrorMemoryAllocation) {
    cudaGetLastError();  // Forgets it.
    throw std::bad_alloc();
  }
  check(code, "an allocation");
  return memory;
}

template <class Function>
Function* function_named(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

/// Open MPI and MPICH answer a query. Cray's MPICH goes by its variable.
bool mpi_takes_gpu_memory() {
  if (!mpi_is_running()) return false;
  if (auto* const query = function_named<int()>(RTLD_DEFAULT, "MPIX_Query_cuda_support")) return query() == 1;
  const char* const enabled = std::getenv("MPICH_GPU_SUPPORT_ENABLED");
  return enabled != nullptr && std::string_view(enabled) == "1";
}

/// The GPU copies to and from it at the full rate of its link.
class PinnedMemory : public MemorySpace {
 public:
  void* allocate(Index bytes) const override { return allocated_by(cudaMallocHost, bytes); }
  void release(void* memory) const override { cudaFreeHost(memory); }
  void fill_with_zeros(std::span<double> values) const override { host_memory().fill_with_zeros(values); }
  void copy(const void* from, void* to, Index bytes) const override { host_memory().copy(from, to, bytes); }
  bool is_open_to_mpi() const override { return true; }
};

class GpuMemory : public MemorySpace {
 public:
  void* allocate(Index bytes) const override { return allocated_by(cudaMalloc, bytes); }
  void release(void* memory) const override { cudaFree(memory); }
  void fill_with_zeros(std::span<double> values) const override {
    clear(values.data(), std::ssize(values) * double_bytes);
  }
  void copy(const void* from, void* to, Index bytes) const override {
    if (bytes == 0) return;
    note_work();
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cudaStreamPerThread), "cudaMemcpyAsync");
    wait_for_stream();
  }
  bool is_open_to_mpi() const override { return mpi_takes_gpu_memory(); }
  void finish_work() const override { wait_for_stream(); }
  const MemorySpace& for_staging() const override { return pinned_; }

 private:
  PinnedMemory pinned_;
};

class EventClock : public StreamClock {
 public:
  EventClock() = default;
  EventClock(const EventClock&) = delete;
  EventClock& operator=(const EventClock&) = delete;
  ~EventClock() override {
    latest_.reset();
    for (cudaEvent_t event : spare_) cudaEventDestroy(event);
  }

  Mark enter(const char* name) override {
    nvtxRangePushA(name);
    return mark();
  }

  Mark leave() noexcept override {
    nvtxRangePop();
    return mark();
  }

  double seconds_between(const Mark& earlier, const Mark& later) override {
    if (earlier == later) return 0;
    const auto event_of = [](const Mark& mark) {
      return static_cast<cudaEvent_t>(const_cast<void*>(mark.get()));
    };
    float milliseconds = 0;
    check(cudaEventSynchronize(event_of(later)), "the GPU's work");
    check(cudaEventElapsedTime(&milliseconds, event_of(earlier), event_of(later)), "cudaEventElapsedTime");
    return 1e-3 * milliseconds;
  }

 private:
  using HostClock = std::chrono::steady_clock;

  /// An event holds the stream up for a microsecond, so the end of one region is also the start of the next.
  /// A failure here shows when the mark is read.
  Mark mark() noexcept {
    constexpr std::chrono::microseconds moment{2};
    if (latest_ && noted_work() == work_ && HostClock::now() - time_ < moment) return latest_;
    cudaEvent_t event = nullptr;
    if (spare_.empty()) {
      cudaEventCreate(&event);
    } else {
      event = spare_.back();
      spare_.pop_back();
    }
    cudaEventRecord(event, cudaStreamPerThread);
    latest_ = {event, [this](cudaEvent_t used) { spare_.push_back(used); }};
    work_ = noted_work();
    time_ = HostClock::now();
    return latest_;
  }

  std::vector<cudaEvent_t> spare_;
  Mark latest_;
  Index work_ = 0;
  HostClock::time_point time_;
};

class CudaRuntime : public GpuRuntime {
 public:
  bool is_emulated() const override { return false; }

  int count() const override {
    int found = 0;
    const cudaError_t code = cudaGetDeviceCount(&found);
    if (code == cudaSuccess && found > 0) return found;
    throw InputError(fmt::format("--device cuda needs an NVIDIA GPU, and none can be used here: {}",
                                 cudaGetErrorString(code == cudaSuccess ? cudaErrorNoDevice : code)));
  }

  int current() const override {
    int number = 0;
    check(cudaGetDevice(&number), "cudaGetDevice");
    return number;
  }

  void make_current(int number) const override { check(cudaSetDevice(number), "cudaSetDevice"); }

  std::optional<int> owner_of(const void* values) const override {
    cudaPointerAttributes found{};
    check(cudaPointerGetAttributes(&found, values), "cudaPointerGetAttributes");
    if (found.type == cudaMemoryTypeManaged) return current();
    return found.type == cudaMemoryTypeDevice ? std::optional(found.device) : std::nullopt;
  }

  std::string model() const override {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, current()), "cudaGetDeviceProperties");
    return properties.name;
  }

  std::string address() const override {
    std::array<char, 32> text{};
    check(cudaDeviceGetPCIBusId(text.data(), text.size(), current()), "cudaDeviceGetPCIBusId");
    return text.data();
  }

  GpuTraits traits() const override {
    return {attribute(cudaDevAttrMultiProcessorCount), attribute(cudaDevAttrL2CacheSize),
            attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin), free_and_total()[1]};
  }

  Index free_bytes() const override { return free_and_total()[0]; }
  const MemorySpace& memory() const override { return memory_; }
  void wait_for_all() const override { check(cudaDeviceSynchronize(), "the GPU's work"); }
  std::unique_ptr<StreamClock> make_clock() const override { return std::make_unique<EventClock>(); }

  /// NVML comes with the driver, so a program that was linked to it would not start on a login node.
  std::optional<double> joules() const override {
    static void* const nvml = [] {
      void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
      return library != nullptr && function_named<int()>(library, "nvmlInit_v2")() == 0 ? library : nullptr;
    }();
    if (nvml == nullptr) return std::nullopt;
    auto* const find = function_named<int(const char*, void**)>(nvml, "nvmlDeviceGetHandleByPciBusId_v2");
    auto* const read =
        function_named<int(void*, std::uint64_t*)>(nvml, "nvmlDeviceGetTotalEnergyConsumption");
    void* handle = nullptr;
    std::uint64_t millijoules = 0;
    if (find(address().c_str(), &handle) != 0 || read(handle, &millijoules) != 0) return std::nullopt;
    return 1e-3 * static_cast<double>(millijoules);
  }

 private:
  Index attribute(cudaDeviceAttr which) const {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, current()), "cudaDeviceGetAttribute");
    return value;
  }

  static std::array<Index, 2> free_and_total() {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
    return {static_cast<Index>(free), static_cast<Index>(total)};
  }

  GpuMemory memory_;
};

}  // namespace
}  // namespace roofbeam::gpu

const roofbeam::GpuRuntime& roofbeam::gpu_runtime() {
  // Never destroyed, since a caller's static solver may outlive it.
  static const auto* const only = new gpu::CudaRuntime;
  return *only;
}
