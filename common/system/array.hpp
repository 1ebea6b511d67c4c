#pragma once

#include <cstdlib>
#include <memory>
#include <span>

#include "common/base/index.hpp"

namespace roofbeam {

/// Zeroed doubles on a cache-line boundary. Large arrays ask for huge pages, and each thread first touches
/// an equal, contiguous part, which places it in that thread's memory.
class Array {
 public:
  Array() = default;
  /// Throws std::bad_alloc.
  explicit Array(Index size);

  double* data() const { return data_.get(); }
  Index size() const { return size_; }
  std::span<double> span() const { return {data(), static_cast<std::size_t>(size_)}; }

 private:
  struct Free {
    void operator()(double* memory) const { std::free(memory); }
  };
  std::unique_ptr<double, Free> data_;
  Index size_ = 0;
};

}  // namespace roofbeam
