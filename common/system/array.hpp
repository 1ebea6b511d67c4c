#pragma once

#include <cstdlib>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "common/parallel/box.hpp"

namespace roofbeam {

struct FreeMemory {
  void operator()(void* memory) const;
};

/// Untouched memory on a cache-line boundary, in huge pages if it is large. Throws std::bad_alloc.
void* allocate_aligned(Index bytes);

template <class Value>
struct AlignedAllocator {
  using value_type = Value;

  AlignedAllocator() = default;
  template <class Other>
  AlignedAllocator(const AlignedAllocator<Other>& /*other*/) {}

  Value* allocate(std::size_t size) {
    static_assert(alignof(Value) <= cache_line_doubles * double_bytes);
    return static_cast<Value*>(allocate_aligned(static_cast<Index>(size * sizeof(Value))));
  }
  void deallocate(Value* values, std::size_t /*size*/) { FreeMemory()(values); }
  friend bool operator==(const AlignedAllocator&, const AlignedAllocator&) = default;
};

/// For types with `alignas`. A plain vector would take them from aligned_alloc, which MVAPICH2 cannot free.
template <class Value>
using AlignedVector = std::vector<Value, AlignedAllocator<Value>>;

/// Hands what has been freed back to the system. Each thread's heap would otherwise keep its own.
void return_freed_memory();

/// Where a back end keeps its arrays. Code above the back-end seam may pass pointers into it around, and
/// reaches the values only through `copy`.
class MemorySpace {
 public:
  virtual ~MemorySpace() = default;

  /// Aligned to a cache line, with undefined values. Throws std::bad_alloc.
  virtual void* allocate(Index bytes) const = 0;
  virtual void release(void* memory) const = 0;
  virtual void fill_with_zeros(std::span<double> values) const = 0;
  /// Either side may also be the host's memory.
  virtual void copy(const void* from, void* to, Index bytes) const = 0;
  /// Whether messages can be sent from it and received into it. Otherwise they go through the host.
  virtual bool is_open_to_mpi() const = 0;
  /// The memory of the host that they then go through.
  virtual const MemorySpace& for_staging() const;
  /// Waits for the operations that have been queued, as `copy` does by itself.
  virtual void finish_work() const {}
};

/// In it, each thread first touches an equal, contiguous part of an Array, which places that near the thread.
const MemorySpace& host_memory();

struct ReleaseInSpace {
  const MemorySpace* space = &host_memory();

  void operator()(void* memory) const { space->release(memory); }
};

/// Zeroed doubles.
class Array {
 public:
  Array() = default;
  explicit Array(Index size, const MemorySpace& space = host_memory());

  double* data() const { return data_.get(); }
  double& operator[](Index i) const { return data()[i]; }
  Index size() const { return size_; }
  std::span<double> span() const { return {data(), static_cast<std::size_t>(size_)}; }
  const MemorySpace& space() const { return *data_.get_deleter().space; }

 private:
  std::unique_ptr<double, ReleaseInSpace> data_;
  Index size_ = 0;
};

/// Room for values whose number depends on the data. It keeps its memory, so a repeat allocates nothing.
template <class Value>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(const MemorySpace& space) : data_(nullptr, {&space}) {}

  /// Makes room for this many. The values are then undefined.
  Value* hold(Index size) {
    if (!data_ || size > capacity_) {
      data_.reset();
      data_.reset(static_cast<Value*>(space().allocate(size * Index{sizeof(Value)})));
      capacity_ = size;
    }
    return data();
  }

  Value* data() const { return data_.get(); }
  Value& operator[](Index i) const { return data()[i]; }
  std::span<Value> part(Range range) const {
    return {data() + range.begin, static_cast<std::size_t>(range.size())};
  }
  const MemorySpace& space() const { return *data_.get_deleter().space; }

 private:
  std::unique_ptr<Value, ReleaseInSpace> data_;
  Index capacity_ = 0;
};

/// Whether two arrays share any value.
inline bool overlap(std::span<const double> a, std::span<const double> b) {
  constexpr std::less<> before;
  return !a.empty() && !b.empty() && before(a.data(), b.data() + b.size()) &&
         before(b.data(), a.data() + a.size());
}

}  // namespace roofbeam
