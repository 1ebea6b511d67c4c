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

  /// The values that the crew's waves need.
  Index room() const { return std::max({like_[rows].room(), like_[columns].room(), groups_.room()}); }
  /// That this term is worth.
  int threads(int term) const { return threads_[term]; }
  /// One term, which those threads of all the crew's ranks call together.
  void apply(Hand& hand, const OperatorTables& op, int term, const BlockArrays& arrays);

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
  ByTerm<int> threads_;
};

}  // namespace roofbeam::ci::cpu
