#pragma once

// These tests run on a real GPU as on the emulated one.

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "common/base/region_model.hpp"
#include "common/gpu/table.hpp"
#include "common/measure/summary.hpp"
#include "common/system/gpu_placement.hpp"
#include "common/system/placement.hpp"
#include "tests/support/checks.hpp"

namespace roofbeam {

class OnGpu : public testing::Test {
 protected:
  void SetUp() override {
    try {
      scope_.emplace(choose_gpu(world, Device::cuda));
    } catch (const InputError& error) {
      GTEST_SKIP() << error.what();
    }
    target = agreed_target(world, 1, InstructionSet::baseline, Device::cuda);
    profiler.time_on_gpu();
    world.count_into(&profiler);
  }

  /// The regions since the profiler's last `take` count what these models say.
  void expect_counts(const std::vector<models::RegionModel>& regions) {
    const std::vector<RegionSummary> counted = summarise(Communicator(MPI_COMM_WORLD), {profiler.take()});
    for (const models::RegionModel& model : regions) {
      const auto region = std::ranges::find(counted, model.path, &RegionSummary::path);
      ASSERT_NE(region, counted.end()) << model.path;
      EXPECT_EQ(models::describe(region->work), models::describe(model.total)) << model.path;
      EXPECT_EQ(model.device, Device::cuda) << model.path;
    }
  }

  Communicator world{MPI_COMM_WORLD};
  Profiler profiler{1};
  Target target;

 private:
  std::optional<GpuScope> scope_;
};

/// Values on the GPU, which start `shift` values after an aligned address. Those around them are watched.
class GpuValues {
 public:
  explicit GpuValues(std::span<const double> values, Index shift = 0)
      : size_(std::ssize(values)), first_(margin + shift), room_(size_ + 3 * margin) {
    std::vector<double> all(size_ + 3 * margin, untouched);
    std::ranges::copy(values, all.begin() + first_);
    room_.space().copy(all.data(), room_.data(), std::ssize(all) * double_bytes);
  }

  std::span<double> span() const { return room_.part({first_, first_ + size_}); }

  std::vector<double> fetch() const {
    const std::vector<double> all = gpu::fetch(room_.data(), size_ + 3 * margin);
    EXPECT_EQ(std::count(all.begin(), all.begin() + first_, untouched) +
                  std::count(all.begin() + first_ + size_, all.end(), untouched),
              3 * margin);
    return {all.begin() + first_, all.begin() + first_ + size_};
  }

 private:
  static constexpr Index margin = 8;
  static constexpr double untouched = 1e100;

  Index size_;
  Index first_;
  gpu::Room<double> room_;
};

}  // namespace roofbeam
