#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <map>

#include "common/system/array.hpp"

namespace roofbeam {

/// Memory that, like a device's, ends the program when code above the back-end seam touches it. A test's back
/// end holds an `Access` during each of its operations.
class GuardedMemory : public MemorySpace {
 public:
  class Access {
   public:
    explicit Access(const GuardedMemory& memory) : memory_(memory) {
      if (memory_.accesses_++ == 0) memory_.protect();
    }
    Access(const Access&) = delete;
    Access& operator=(const Access&) = delete;
    ~Access() {
      if (--memory_.accesses_ == 0) memory_.protect();
    }

   private:
    const GuardedMemory& memory_;
  };

  void* allocate(Index bytes) const override {
    const std::size_t length = std::max<Index>(bytes, 1);
    void* const memory = mmap(nullptr, length, protection(), MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    lengths_[memory] = length;
    return memory;
  }
  void release(void* memory) const override { munmap(memory, lengths_.extract(memory).mapped()); }
  void fill_with_zeros(std::span<double> values) const override {
    const Access access(*this);
    std::ranges::fill(values, 0.0);
  }
  void copy(const void* from, void* to, Index bytes) const override {
    const Access access(*this);
    host_memory().copy(from, to, bytes);
  }
  bool is_open_to_mpi() const override { return false; }

 private:
  int protection() const { return accesses_ > 0 ? PROT_READ | PROT_WRITE : PROT_NONE; }
  void protect() const {
    for (const auto& [memory, length] : lengths_) mprotect(memory, length, protection());
  }

  mutable std::map<void*, std::size_t> lengths_;
  mutable int accesses_ = 0;
};

}  // namespace roofbeam
