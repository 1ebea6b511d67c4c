#include "common/system/gpu_placement.hpp"

#include <fmt/format.h>
#include <omp.h>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"
#include "common/system/memory.hpp"

namespace roofbeam {

std::optional<int> choose_gpu(const Communicator& world, Device device) {
  if (device == Device::cpu) return std::nullopt;
  const int place_on_node = world.split_by_node().rank();
  int number = 0;
  world.agree([&] {
    const int count = gpu_runtime().count();
    const int current = gpu_runtime().current();
    number = current != 0 ? current : place_on_node % count;
  });
  return number;
}

GpuTraits agreed_gpu_traits(const Communicator& world) {
  const GpuTraits own = gpu_runtime().traits();
  std::array least{own.multiprocessors, own.cache_bytes, own.shared_bytes_of_a_block,
                   own.memory_bytes / split_by_gpu(world).size()};
  world.all_reduce(least, Reduction::min);
  return {least[0], least[1], least[2], least[3]};
}

Communicator split_by_gpu(const Communicator& world) {
  const Communicator node = world.split_by_node();
  const std::string own = gpu_runtime().address();
  const std::vector<std::string> all = node.all_gather(own);
  return node.split(std::ranges::find(all, own) - all.begin());
}

void require_memory(const Communicator& world, Index bytes, Device device) {
  if (device == Device::cpu) {
    require_memory(world, bytes);
    return;
  }
  // Before the sum, since a rank that is through it may allocate.
  const Index available = gpu_runtime().free_bytes();
  const Index on_gpu = split_by_gpu(world).reduced(bytes, Reduction::sum);
  world.agree([&] {
    if (on_gpu <= available) return;
    throw InputError(
        fmt::format("the problem does not fit in memory: it needs {} on a GPU that has {} available",
                    format_bytes(on_gpu), format_bytes(available)));
  });
}

GpuEnergy::GpuEnergy() : at_start_(gpu_runtime().joules()), start_seconds_(omp_get_wtime()) {}

std::optional<double> GpuEnergy::joules(const Communicator& world) const {
  constexpr double least_seconds = 1;
  const std::optional<double> now = gpu_runtime().joules();
  const bool is_known = at_start_ && now && omp_get_wtime() - start_seconds_ >= least_seconds;
  const bool speaks_for_its_gpu = split_by_gpu(world).is_root();
  const double own = is_known && speaks_for_its_gpu ? *now - *at_start_ : 0;
  const double sum = world.reduced(own, Reduction::sum);
  return world.first_rank_where(!is_known) == world.size() ? std::optional(sum) : std::nullopt;
}

}  // namespace roofbeam
