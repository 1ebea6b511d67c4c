#pragma once

#include "miniapps/combi/cpu/batches.hpp"

namespace roofbeam::combi::cpu {

/// Fetches a task's values before their turn. A kernel does that for the next batch as it goes, which fails
/// where batches are small and unequal, so the rest is asked for between the calls.
class LookAhead {
 public:
  explicit LookAhead(std::span<const Batch> batches) : batches_(batches) {}

  /// Before each batch in turn. Returns what its kernel is to fetch.
  std::span<const double> before(std::size_t place) {
    const Index size = std::ssize(batches_[place].first_touched);
    used_ += size;
    while (fetched_ < used_ + lead && next_ < batches_.size()) {
      const std::span values = take(std::max(used_ + lead - fetched_, lead));
      if (std::ssize(values) > longest_burst) continue;
      for (std::size_t i = 0; i < values.size(); i += cache_line_doubles)
        __builtin_prefetch(&values[i], 0, 2);
      if (!values.empty()) __builtin_prefetch(&values.back(), 0, 2);
    }
    if (next_ == batches_.size() || size < lead || std::ssize(rest()) < lead) return {};
    const std::span all = rest();
    take(size);
    return all;
  }

 private:
  /// In values. So many are always fetched before they are needed.
  static constexpr Index lead = 256;
  /// The core would stall on more requests at once, and finds longer runs by itself.
  static constexpr Index longest_burst = 512;

  std::span<const double> rest() const { return batches_[next_].first_touched.subspan(taken_); }

  std::span<const double> take(Index most) {
    const std::span values = rest().first(std::min(most, std::ssize(rest())));
    fetched_ += std::ssize(values);
    taken_ += values.size();
    if (rest().empty()) {
      ++next_;
      taken_ = 0;
    }
    return values;
  }

  std::span<const Batch> batches_;
  std::size_t next_ = 0;  ///< The first that is not fetched in full.
  std::size_t taken_ = 0;
  Index fetched_ = 0;
  Index used_ = 0;
};

}  // namespace roofbeam::combi::cpu
