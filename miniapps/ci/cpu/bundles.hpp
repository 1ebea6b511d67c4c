#pragma once

// The paper's three algorithms. A bundle is all operations of one term between two pairs of sectors.
// - original: threads share each bundle and wait for each other after it (Algorithm IV.1).
// - locality: the same, with the loop along a row innermost, and blocked.
// - balanced: each thread does every bundle's part that writes to its own rows (Algorithm V.1).

#include "miniapps/ci/backend.hpp"
#include "miniapps/ci/cpu/jumps.hpp"

namespace roofbeam::ci::cpu {

class BundleProduct {
 public:
  BundleProduct(const Plan& plan, const OperatorTables& hamiltonian, const TeamPlace& assignment,
                int threads);

  /// The crew's ranks set all of `y` between them. After its first product, `balanced` cuts its regions anew
  /// by the times.
  void apply(const Region& region, const double* x, double* y, ProductTimes& times);

 private:
  struct Bundle {
    Term term;
    Range rows;         ///< Where the rows do not jump.
    Index columns = 0;  ///< Where the columns do not.
    std::span<const LikeJump> like;
    std::array<std::span<const OneBodyJump>, 2> one_body;
    /// It leads to an earlier sector. Such a bundle is shared by its columns' jumps.
    bool is_backward = false;
  };

  void make_jumps();
  void bundle_within_rows();
  void bundle_across_rows();
  static Bundle part_of_thread(Bundle bundle, const Worker& worker);
  static Bundle part_in_rows(Bundle bundle, Range region);
  /// Returns its operations.
  Index run(const Bundle& bundle, const double* x, double* y) const;
  void run_mixed(const Bundle& bundle, const double* x, double* y) const;
  void cut_regions(const ByTerm<double>& weights);
  ByTerm<double> weights_from(std::span<const ByTerm<double>> thread_seconds) const;

  Index input_at(Index row) const { return row_starts_[row] - input_states_.begin; }
  Index output_at(Index row) const { return row_starts_[row] - output_states_.begin; }

  const Structure& structure_;
  const OperatorTables& hamiltonian_;
  const Index* row_starts_;
  Algorithm algorithm_;
  int threads_;
  Index block_jumps_;  ///< Of the columns.
  Range input_rows_;
  Range own_rows_;  ///< This member's part of the output fragment.
  Range input_states_;
  Range output_states_;
  /// The states of its own rows, and its part of those before and after all that its crew writes to.
  std::array<Range, 3> zeroed_;
  Index fragment_bytes_;               ///< Its part of the crew's.
  std::vector<ByTerm<Index>> writes_;  ///< To its own rows.
  std::array<JumpLists<LikeJump>, 2> like_;
  std::array<JumpLists<OneBodyJump>, 2> one_body_;
  Index row_jumps_ = 0;
  std::vector<Bundle> bundles_;
  std::vector<ThreadRegion> regions_;
};

}  // namespace roofbeam::ci::cpu
