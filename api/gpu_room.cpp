#include "api/gpu_room.hpp"

#include <fmt/format.h>

#include "common/measure/transfers.hpp"
#include "common/system/gpu.hpp"

namespace roofbeam {
namespace {

void copy_within_gpu(Profiler& profiler, std::span<const double> from, double* to) {
  const Region region(profiler, "copy", Activity::pack);
  gpu_runtime().memory().copy(from.data(), to, std::ssize(from) * double_bytes);
  region.count({.bytes = 2 * double_bytes * std::ssize(from)});
}

}  // namespace

bool lies_on_gpu(const Target& target, std::span<const double> values) {
  if (!target.is_gpu() || values.empty()) return false;
  const std::optional<int> owner = gpu_runtime().owner_of(values.data());
  if (const int own = gpu_runtime().current(); owner && *owner != own) {
    throw InputError(fmt::format(
        "an array lies on GPU {}, and the solver has GPU {}: make that the current one before the "
        "solver is made, or show the rank only its own with CUDA_VISIBLE_DEVICES",
        *owner, own));
  }
  return owner.has_value();
}

std::span<double> GpuRoom::place(const Target& target, std::span<const double> callers, bool apart) {
  placed_ = callers_ = {const_cast<double*>(callers.data()), callers.size()};  // Only outputs are given back.
  callers_is_on_gpu_ = lies_on_gpu(target, callers);
  if (!target.is_gpu() || (callers_is_on_gpu_ && !apart)) return placed_;
  if (!room_) room_.emplace(gpu_runtime().memory());
  return placed_ = {room_->hold(std::ssize(callers)), callers.size()};
}

void GpuRoom::take(Profiler& profiler) const {
  if (placed_.data() == callers_.data()) return;
  callers_is_on_gpu_ ? copy_within_gpu(profiler, callers_, placed_.data())
                     : copy_to_gpu(profiler, gpu_runtime().memory(), callers_, placed_.data());
}

void GpuRoom::give_back(Profiler& profiler) const {
  if (placed_.data() == callers_.data()) return;
  callers_is_on_gpu_ ? copy_within_gpu(profiler, placed_, callers_.data())
                     : copy_to_host(profiler, gpu_runtime().memory(), placed_.data(), callers_);
}

}  // namespace roofbeam
