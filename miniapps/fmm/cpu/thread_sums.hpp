#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "miniapps/fmm/cpu/teams.hpp"
#include "miniapps/fmm/problem/sample.hpp"

namespace roofbeam::fmm::cpu {

/// The reference sums at a sample, as each thread has them from its own sources.
class ThreadSums {
 public:
  explicit ThreadSums(Index targets) : targets_(targets), parts_(omp_get_max_threads()) {}

  std::span<ReferenceSum> of(int thread) {
    parts_[thread].resize(targets_);
    return parts_[thread];
  }

  std::vector<ReferenceSum> totals() const {
    std::vector<ReferenceSum> sums(targets_);
    const auto used = std::ranges::count_if(parts_, [](const auto& part) { return !part.empty(); });
    for_each_item(targets_, 100 * real(used), [&](Index i) {
      for (const std::vector<ReferenceSum>& part : parts_) {
        if (!part.empty()) add(part[i], sums[i]);
      }
    });
    return sums;
  }

 private:
  static void add(const ReferenceSum& part, ReferenceSum& sum) {
    for (int which = 0; which < 4; ++which) sum.field[which] += part.field[which];
    for (int kind = 0; kind < 2; ++kind) {
      sum.largest_part[kind] = std::max(sum.largest_part[kind], part.largest_part[kind]);
      sum.sum_of_parts[kind] += part.sum_of_parts[kind];
    }
  }

  Index targets_;
  std::vector<std::vector<ReferenceSum>> parts_;
};

}  // namespace roofbeam::fmm::cpu
