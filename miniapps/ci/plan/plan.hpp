#pragma once

// All that is settled before a run, for one parity: the basis, the ranks' teams, and the memory.

#include <memory>

#include "common/base/thread_bound.hpp"
#include "common/system/target.hpp"
#include "miniapps/ci/plan/memory.hpp"
#include "miniapps/ci/plan/rank_use.hpp"

namespace roofbeam::ci {

/// The lengths of what stays in the first cache while other data stream past.
struct CachedLengths {
  explicit CachedLengths(const Target& target);

  Index entries;  ///< Of one vector, against the search's others.
  Index sums;     ///< Of a slice, against the fragments that arrive.
  Index jumps;    ///< Of the columns, against the rows.
};

/// Of `all`, for a pass over so many entries of some vectors.
constexpr int threads_for_entries(Index entries, int all) {
  constexpr Index entries_worth_a_thread = 4096;
  return threads_worth_waking(entries, entries_worth_a_thread, all);
}

class Plan {
 public:
  /// `bytes_beside` stay allocated while it runs. An idle rank gives an empty `make_table`, and its plan is
  /// then true only of the basis and the slices. Throws InputError.
  Plan(Problem posed, Choices chosen, RankUse used, const Target& planned_for,
       const TableMaker& make_table = private_table, Index bytes_beside = 0);

  Index dimension() const { return structure.basis.dimension(); }
  /// +1 or -1.
  int parity() const { return 1 - 2 * problem.nucleus.parity; }
  /// This plan, which 0 also names, or the other parity's. Null if the nucleus has no such states. Throws
  /// InputError if it has, and they were left out.
  const Plan* of_parity(int sign) const;
  /// On the largest rank, over the searches of both parities.
  Index peak_bytes() const;

  Problem problem;
  Choices choices;
  RankUse ranks;
  Target target;
  CachedLengths cached;
  Structure structure;
  Teams teams;
  double budget_gigabytes;
  VectorBudget budget;
  Index vectors = 2;
  // On the largest rank: the plans themselves, the product, and those with the search.
  Index table_bytes;
  Index product_bytes;
  Index array_bytes = 0;
  /// Of the second search, which takes the place of the first in memory.
  std::unique_ptr<Plan> other_parity;

 private:
  Index levels() const { return std::min(choices.states, dimension()); }
  Index vector_bytes() const { return ceil_div(dimension(), teams.ranks()) * double_bytes; }
  std::unique_ptr<Plan> plan_other_parity(const TableMaker& make_table) const;
  void share_out_memory(Index bytes_beside);
};

}  // namespace roofbeam::ci
