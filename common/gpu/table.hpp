#pragma once

#include <ranges>
#include <vector>

#include "common/system/gpu.hpp"

namespace roofbeam::gpu {

/// Values that the host makes, and kernels read.
template <class Value>
class Table {
 public:
  Table() = default;
  explicit Table(std::span<const Value> values) { assign(values); }

  /// Waits for the kernels that read the old ones.
  void assign(std::span<const Value> values) {
    size_ = std::ssize(values);
    values_.space().copy(static_cast<const void*>(values.data()), static_cast<void*>(values_.hold(size_)),
                         size_ * Index{sizeof(Value)});
  }

  const Value* data() const { return values_.data(); }
  Index size() const { return size_; }

 private:
  Buffer<Value> values_{gpu_runtime().memory()};
  Index size_ = 0;
};

/// Room on the GPU that kernels write.
template <class Value>
struct Room : Buffer<Value> {
  Room() : Buffer<Value>(gpu_runtime().memory()) {}
  explicit Room(Index size) : Room() { this->hold(size); }
};

/// Waits for the kernels that write them.
template <class Value>
std::vector<Value> fetch(const Value* values, Index count) {
  std::vector<Value> on_host(count);
  gpu_runtime().memory().copy(values, on_host.data(), count * Index{sizeof(Value)});
  return on_host;
}

}  // namespace roofbeam::gpu
