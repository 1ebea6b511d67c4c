#include "miniapps/probe/kernels.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/support/kernel_sets.hpp"

namespace roofbeam::probe {
namespace emulated512 {
Kernels kernels();
}
namespace {

// A kernel that the compiler had cut short would report a rate that the machine does not have.
TEST(ProbeKernels, DoAllTheWorkThatTheyCount) {
  for (const auto& [name, kernel] : kernel_sets(kernels, emulated512::kernels())) {
    SCOPED_TRACE(name);
    std::vector<double> values(2 * grain, 1);
    const Index flops = kernel.multiply_add(values, 3).flops;
    EXPECT_EQ(std::ranges::count(values, 1 + 3 * growth_in_a_round) * 2 * 3, flops);
    EXPECT_GT(flops, 0);

    std::ranges::fill(values, 1);
    EXPECT_EQ(kernel.update(values, 4).bytes, 2 * grain * 4 * 16);
    EXPECT_EQ(std::ranges::count(values, 5), 2 * grain);
    EXPECT_EQ(kernel.accumulate(values, 2).bytes, grain * 2 * 24);
    EXPECT_EQ(std::ranges::count(values, 15), grain);
  }
}

}  // namespace
}  // namespace roofbeam::probe
