#pragma once

// The tuned product. It stores no jumps: it goes through the intermediates, with spectators in the lanes.

#include "miniapps/ci/cpu/group_product.hpp"
#include "miniapps/ci/cpu/like_product.hpp"
#include "miniapps/ci/cpu/single_product.hpp"
#include "miniapps/ci/plan/operator.hpp"

namespace roofbeam::ci::cpu {

class BlockedProduct {
 public:
  BlockedProduct(const Structure& structure, const TeamPlace& assignment, const Kernels& kernels,
                 int threads);

  /// One term, which all threads call together. Returns this thread's seconds, without its waits.
  double apply(Worker& worker, const OperatorTables& op, int term, const double* x, double* y);

 private:
  BlockedProduct(const Structure& structure, const TeamPlace& assignment, const Kernels& kernels, int threads,
                 MixedTasks mixed);

  Work set_diagonal(const OperatorTables& op, const Worker& worker, const double* x, double* y) const;

  const Structure& structure_;
  TeamPlace assignment_;
  Range input_states_;
  Range output_states_;
  std::array<LikeProduct, 2> like_;
  GroupProduct groups_;
  SingleProduct singles_;
};

}  // namespace roofbeam::ci::cpu
