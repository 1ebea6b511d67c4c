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
      groups_(structure, assignment, mixed.waves, kernels, threads),
      singles_(structure, assignment, std::move(mixed.rounds), kernels, threads) {}

double BlockedProduct::apply(Worker& worker, const OperatorTables& op, int term, const double* x, double* y) {
  BusySeconds busy;
  const double* const elements = op.elements[term].data();
  if (term == diagonal_term) {
    worker.count(set_diagonal(op, worker, x, y));
  } else if (term == mixed_term) {
    groups_.add(worker, busy, elements, x, y);
    singles_.add(worker, busy, elements, x, y);
  } else {
    like_[term - rows_term].add(worker, busy, elements, x, y);
  }
  return busy.so_far();
}

Work BlockedProduct::set_diagonal(const OperatorTables& op, const Worker& worker, const double* x,
                                  double* y) const {
  const Basis& basis = structure_.basis;
  const Range all = worker.share(output_states_);
  const Range own = common_part(
      all, share(common_part(input_states_, output_states_), assignment_.team_size, assignment_.member));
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
