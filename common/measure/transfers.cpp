#include "common/measure/transfers.hpp"

namespace roofbeam {
namespace {

void transfer(Profiler& profiler, std::string_view name, const MemorySpace& space, const double* from,
              double* to, Index count) {
  const Region region(profiler, name, Activity::transfer);
  space.copy(from, to, count * double_bytes);
  region.count({.bytes = count * double_bytes});
}

}  // namespace

void copy_to_gpu(Profiler& profiler, const MemorySpace& space, std::span<const double> from, double* to) {
  transfer(profiler, "to_gpu", space, from.data(), to, std::ssize(from));
}

void copy_to_host(Profiler& profiler, const MemorySpace& space, const double* from, std::span<double> to) {
  transfer(profiler, "to_host", space, from, to.data(), std::ssize(to));
}

HostValues::HostValues(Profiler& profiler, const MemorySpace& space, std::span<double> values)
    : profiler_(profiler),
      space_(space),
      values_(values),
      on_host_(&space == &host_memory() ? values : std::span(copy_.hold(std::ssize(values)), values.size())) {
}

std::span<double> HostValues::fetch() const {
  if (on_host_.data() != values_.data()) copy_to_host(profiler_, space_, values_.data(), on_host_);
  return on_host_;
}

void HostValues::store() const {
  if (on_host_.data() != values_.data()) copy_to_gpu(profiler_, space_, on_host_, values_.data());
}

}  // namespace roofbeam
