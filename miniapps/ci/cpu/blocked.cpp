#include "miniapps/ci/cpu/blocked.hpp"

#include <algorithm>

namespace roofbeam::ci::cpu {

BlockedProduct::BlockedProduct(const Structure& structure, const TeamPlace& assignment,
                               const Kernels& kernels, int threads)
    : BlockedProduct(structure, assignment, kernels, threads,
                     plan_mixed_tasks(structure, assignment, threads)) {}

BlockedProduct::BlockedProduct(const Structure& structure, const TeamPlace& assignment,
                               const Kernels& kernels, int threads, MixedTasks mixed)
    : structure_(structure),
      assignment_(assignment),
      input_states_(structure.basis.states_of(assignment.input)),
      output_states_(structure.basis.states_of(assignment.output)),
      like_{LikeProduct(structure, rows, assignment, kernels, threads),
            LikeProduct(structure, columns, assignment, kernels, threads)},
      groups_(structure, assignment, mixed.waves, kernels, mixed.threads),
      singles_(structure, assignment, std::move(mixed.rounds), kernels, mixed.threads),
      threads_{threads_for_entries(assignment.part_of(output_states_).size(), threads), like_[rows].threads(),
               like_[columns].threads(), mixed.threads} {}

void BlockedProduct::apply(Hand& hand, const OperatorTables& op, int term, const BlockArrays& arrays) {
  const double* const elements = op.elements[term].data();
  if (term == diagonal_term) {
    hand.worker().count(set_diagonal(op, hand.worker(), arrays.x, arrays.y));
  } else if (term == mixed_term) {
    groups_.add(hand, elements, arrays);
    singles_.add(hand, elements, arrays.x, arrays.y);
  } else {
    like_[term - rows_term].add(hand, elements, arrays);
  }
}

Work BlockedProduct::set_diagonal(const OperatorTables& op, const Worker& worker, const double* x,
                                  double* y) const {
  const Basis& basis = structure_.basis;
  const Range all = worker.share(assignment_.part_of(output_states_));
  const auto of_member = [&](Index member) {
    return share(common_part(input_states_, output_states_), assignment_.team_size, member);
  };
  const Range own =
      common_part(all, {of_member(assignment_.crew.begin).begin, of_member(assignment_.crew.end - 1).end});
  std::fill(y + (all.begin - output_states_.begin), y + (std::min(own.begin, all.end) - output_states_.begin),
            0.0);
  std::fill(y + (std::min(own.end, all.end) - output_states_.begin), y + (all.end - output_states_.begin),
            0.0);
  for (Index at = own.begin, row = basis.row_of(at); at < own.end; ++row) {
    const double of_row = op.energies[rows][row];
    const double* const of_columns = op.energies[columns].data();
    const Index shift = basis.side(rows).sector(row).partners.begin - basis.row_starts()[row];
    for (const Index end = std::min(own.end, basis.row_starts()[row + 1]); at < end; ++at)
      y[at - output_states_.begin] = (of_row + of_columns[at + shift]) * x[at - input_states_.begin];
  }
  return {2 * own.size(), double_bytes * (own.size() + all.size())};
}

}  // namespace roofbeam::ci::cpu
