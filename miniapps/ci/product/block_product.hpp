#pragma once

// One rank's part of a product: from its copy of an input fragment to its copy of an output fragment.

#include "common/measure/profiler.hpp"
#include "miniapps/ci/plan/teams.hpp"
#include "miniapps/ci/product/operator.hpp"

namespace roofbeam::ci {

class BlockProduct {
 public:
  explicit BlockProduct(int threads) : seconds_(threads) {}
  virtual ~BlockProduct() = default;

  /// Sets all of `y`.
  virtual void apply(const double* x, double* y) = 0;
  /// For each thread, in the last product, without its waits.
  const std::vector<ByTerm<double>>& seconds() const { return seconds_; }
  /// What its threads' regions are cut by, where the algorithm measures that.
  virtual std::optional<ByTerm<double>> seconds_per_operation() const { return std::nullopt; }

 protected:
  ByTerm<double>& seconds_of(const Worker& worker) { return seconds_[worker.index()]; }

 private:
  std::vector<ByTerm<double>> seconds_;
};

}  // namespace roofbeam::ci
