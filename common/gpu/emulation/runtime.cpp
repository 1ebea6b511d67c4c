// The emulated GPU's memory and stream.

#include <omp.h>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <mutex>

#include "common/gpu/emulation/emulation.hpp"
#include "common/gpu/stream.hpp"
#include "common/system/gpu.hpp"

namespace roofbeam::gpu::emulation {
namespace {

using Record = std::vector<std::function<void()>>;

thread_local std::shared_ptr<Record> recording;

/// One range of addresses, which the process can reach only within `open_for`.
class Arena {
 public:
  static constexpr Index capacity = Index{8} << 30;

  static Arena& only() {
    static auto* const arena = new Arena;
    return *arena;
  }

  void open_for(const std::function<void()>& work) {
    const std::scoped_lock lock(mutex_);
    mprotect(first_, reached_, PROT_READ | PROT_WRITE);
    work();
    mprotect(first_, reached_, PROT_NONE);
  }

  /// It holds NaNs, so that a value shows which nothing has written.
  void* allocate(Index bytes) {
    const std::scoped_lock lock(mutex_);
    Index start = gap;
    for (const auto& [offset, size] : sizes_) {
      if (start + bytes + gap <= offset) break;
      start = round_up(offset + size + gap, gap);
    }
    if (bytes < 0 || bytes > capacity - start - gap) throw std::bad_alloc();
    sizes_[start] = bytes;
    reached_ = std::max(reached_, start + bytes + gap);
    ASAN_POISON_MEMORY_REGION(first_ + start - gap, bytes + 2 * gap);
    ASAN_UNPOISON_MEMORY_REGION(first_ + start, bytes);
    open_for([&] { std::memset(first_ + start, 0xff, bytes); });
    return first_ + start;
  }

  void release(void* memory) {
    const std::scoped_lock lock(mutex_);
    [[maybe_unused]] const Index bytes = sizes_.extract(static_cast<std::byte*>(memory) - first_).mapped();
    ASAN_POISON_MEMORY_REGION(memory, bytes);
    reached_ = sizes_.empty() ? 0 : sizes_.rbegin()->first + sizes_.rbegin()->second + gap;
  }

  bool holds(const void* values) const {
    return reinterpret_cast<std::uintptr_t>(values) - reinterpret_cast<std::uintptr_t>(first_) < capacity;
  }

  Index free_bytes() {
    const std::scoped_lock lock(mutex_);
    Index free = capacity;
    for (const auto& [offset, size] : sizes_) free -= size;
    return free;
  }

 private:
  static constexpr Index gap = 256;

  Arena() {
    if (first_ == MAP_FAILED) throw std::bad_alloc();
  }

  std::byte* first_ = static_cast<std::byte*>(
      mmap(nullptr, capacity, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  Index reached_ = 0;
  std::map<Index, Index> sizes_;  ///< By offset.
  std::recursive_mutex mutex_;
};

void refuse_within_graph() {
  if (recording) fail("the work of a graph may only queue kernels");
}

class EmulatedMemory : public MemorySpace {
 public:
  void* allocate(Index bytes) const override {
    refuse_within_graph();
    return Arena::only().allocate(bytes);
  }
  void release(void* memory) const override { Arena::only().release(memory); }
  void fill_with_zeros(std::span<double> values) const override {
    clear(values.data(), std::ssize(values) * double_bytes);
  }
  void copy(const void* from, void* to, Index bytes) const override {
    refuse_within_graph();
    Arena::only().open_for([&] { host_memory().copy(from, to, bytes); });
  }
  bool is_open_to_mpi() const override { return false; }
};

/// Emulated work is done when it has been queued, so the host's clock serves.
class HostClock : public StreamClock {
 public:
  Mark enter(const char* /*name*/) override { return leave(); }
  Mark leave() noexcept override {
    refuse_within_graph();
    return std::make_shared<double>(omp_get_wtime());
  }
  double seconds_between(const Mark& earlier, const Mark& later) override {
    refuse_within_graph();
    return *static_cast<const double*>(later.get()) - *static_cast<const double*>(earlier.get());
  }
};

class EmulatedRuntime : public GpuRuntime {
 public:
  bool is_emulated() const override { return true; }
  int count() const override { return 1; }
  int current() const override { return 0; }
  void make_current(int /*number*/) const override {}
  std::optional<int> owner_of(const void* values) const override {
    return Arena::only().holds(values) ? std::optional(0) : std::nullopt;
  }
  std::string model() const override { return "an emulated GPU"; }
  std::string address() const override { return std::to_string(getpid()); }
  /// So few and so small that small problems take the ways of large ones.
  GpuTraits traits() const override {
    return {.multiprocessors = 2, .cache_bytes = 256 << 10, .memory_bytes = Arena::capacity};
  }
  Index free_bytes() const override { return Arena::only().free_bytes(); }
  const MemorySpace& memory() const override { return memory_; }
  void wait_for_all() const override {}
  std::unique_ptr<StreamClock> make_clock() const override { return std::make_unique<HostClock>(); }
  std::optional<double> joules() const override { return std::nullopt; }

 private:
  EmulatedMemory memory_;
};

}  // namespace

void queue(std::function<void()> work) {
  if (recording) {
    recording->push_back(std::move(work));
  } else {
    Arena::only().open_for(work);
  }
}

void refuse_host_pointers(std::span<const std::byte> argument) {
  constexpr std::uintptr_t least_address = std::uintptr_t{1} << 44;  // Smaller words are counts.
  const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  for (; argument.size() >= sizeof(void*); argument = argument.subspan(sizeof(void*))) {
    std::byte* pointer = nullptr;
    std::memcpy(static_cast<void*>(&pointer), argument.data(), sizeof(pointer));
    const auto address = reinterpret_cast<std::uintptr_t>(pointer);
    if (address < least_address || Arena::only().holds(pointer)) continue;
    if (msync(pointer - address % page, 1, MS_ASYNC) == 0)
      fail("a kernel is given a pointer to the host's memory");
  }
}

}  // namespace roofbeam::gpu::emulation

namespace roofbeam {

void gpu::clear(void* memory, Index bytes) {
  if (bytes == 0) return;
  if (!emulation::Arena::only().holds(memory)) emulation::fail("the host's memory is cleared as the GPU's");
  emulation::queue([=] { std::memset(memory, 0, bytes); });
}

void gpu::begin_recording() { emulation::recording = std::make_shared<emulation::Record>(); }

std::shared_ptr<void> gpu::end_recording() { return std::exchange(emulation::recording, nullptr); }

void gpu::launch_record(void* record) {
  emulation::queue([record] {
    for (const std::function<void()>& work : *static_cast<emulation::Record*>(record)) work();
  });
}

const GpuRuntime& gpu_runtime() {
  static const auto* const only = new gpu::emulation::EmulatedRuntime;
  return *only;
}

}  // namespace roofbeam
