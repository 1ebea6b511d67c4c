#include "miniapps/ci/plan/plan.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"
#include "common/base/work.hpp"
#include "miniapps/ci/plan/gpu_panels.hpp"
#include "miniapps/ci/problem/observables.hpp"

namespace roofbeam::ci {
namespace {

/// The rest of a GPU's memory is left to the caller and to CUDA.
double usual_gigabytes(const Target& target) {
  constexpr double of_a_thread = 2;
  constexpr double part_of_a_gpu = 0.6;
  return target.is_gpu() ? std::ceil(part_of_a_gpu * real(target.gpu.memory_bytes) / 1e9)
                         : of_a_thread * target.threads;
}

void require_fit_for_gpu(const Plan& plan) {
  if (plan.choices.algorithm != Algorithm::blocked)
    throw InputError(fmt::format("--algorithm {} runs only with --device cpu",
                                 name_of(plan.choices.algorithm, algorithm_names)));
  for (Index fragment = 0; fragment < std::ssize(plan.teams.fragments()); ++fragment) {
    if (const Index states = plan.teams.states_in(fragment).size(); states > most_states_of_a_gpu_fragment)
      throw InputError(
          fmt::format("with --device cuda, a fragment has at most {} states, and one would have {}: use more "
                      "ranks, or more --fragments",
                      most_states_of_a_gpu_fragment, states));
  }
}

/// A power of two.
Index items_within(Index bytes, Index item_bytes) {
  constexpr Index fewest = 64;
  return static_cast<Index>(std::bit_floor<std::uint64_t>(std::max(fewest, bytes / item_bytes)));
}

void require_solvable(const Plan& plan) {
  const Choices& choices = plan.choices;
  const double lawson = plan.problem.lawson;
  if (plan.target.threads < 1) throw InputError("a plan needs a thread at least");
  if (choices.states < 0 || choices.states > most_levels)
    throw InputError(fmt::format("a search finds from 0 to {} states, not {}", most_levels, choices.states));
  if (!std::isfinite(choices.tolerance) || choices.tolerance <= 0)
    throw InputError("the tolerance must be positive and finite");
  if (!std::isfinite(lawson) || lawson < 0 || (lawson > 0 && !has_quanta(plan.problem.space)))
    throw InputError(
        "the Lawson term must be zero, or positive in a space where the centre of mass can move");
}

}  // namespace

CachedLengths::CachedLengths(const Target& target)
    : entries(items_within(target.first_cache_bytes / 4, double_bytes)),
      sums(items_within(target.first_cache_bytes / 2, double_bytes)),
      jumps(items_within(target.first_cache_bytes / 4, jump_bytes)) {}

Plan::Plan(Problem posed, Choices chosen, RankUse used, const Target& planned_for,
           const TableMaker& make_table, Index bytes_beside)
    : problem(std::move(posed)),
      choices(std::move(chosen)),
      ranks(used),
      target(planned_for),
      cached(target),
      structure(problem.space, problem.nucleus, target, ranks.working(), make_table),
      teams(structure, choices.algorithm, ranks.working(), choices.fragments, target.sharing_ranks()),
      budget_gigabytes(choices.memory_gigabytes.value_or(usual_gigabytes(target))),
      table_bytes(bytes_of_tables(problem, structure, target.sharing_ranks()) + teams.bytes()),
      product_bytes(bytes_of_product(structure, teams, choices.algorithm, target)) {
  require_solvable(*this);
  if (target.is_gpu()) require_fit_for_gpu(*this);
  if (choices.with_other_parity) {
    other_parity = plan_other_parity(make_table);
    table_bytes += other_parity->table_bytes;
  }
  if (make_table) {
    share_out_memory(bytes_beside);
  } else {
    budget = {INT32_MAX, choices.memory_gigabytes.has_value()};
    if (levels() > 0) vectors = budget.vectors_for(levels());
    array_bytes = table_bytes + product_bytes;
  }
}

std::unique_ptr<Plan> Plan::plan_other_parity(const TableMaker& make_table) const {
  Problem other = problem;
  other.nucleus = problem.nucleus.with_other_parity();
  Choices its = choices;
  its.with_other_parity = false;
  if (!its.checkpoint.empty()) its.checkpoint += ".other-parity";
  // Fewer of its blocks may be empty, and each needs a rank.
  if (its.fragments)
    its.fragments = std::min(*its.fragments, static_cast<Index>(std::sqrt(real(teams.ranks()))));
  const Index kept_bytes = choices.keeps_vectors ? levels() * vector_bytes() : 0;
  try {
    return std::make_unique<Plan>(std::move(other), std::move(its), ranks, target, make_table,
                                  table_bytes + kept_bytes);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}. That is for the other parity, which --parity={} leaves out",
                                 error.what(), parity_signs[problem.nucleus.parity]));
  }
}

void Plan::share_out_memory(Index bytes_beside) {
  const Index fixed_bytes = bytes_beside + table_bytes + product_bytes +
                            (levels() > 0 ? bytes_of_observables(problem.space, structure, target) : 0);
  const Index affordable =
      (static_cast<Index>(budget_gigabytes * 1e9) - program_bytes - fixed_bytes) / vector_bytes();
  budget = {affordable, choices.memory_gigabytes.has_value()};
  if (levels() > 0) vectors = budget.vectors_for(levels());
  array_bytes = fixed_bytes + vectors * vector_bytes();
  if (affordable >= vectors) return;
  if (budget.is_limit) {
    throw InputError(fmt::format("--memory {} is too little: with its least of {} vectors, a rank needs {}",
                                 budget_gigabytes, vectors, format_bytes(array_bytes + program_bytes)));
  }
  budget_gigabytes = real(ceil_div(array_bytes + program_bytes, 100'000'000)) / 10;
}

Index Plan::peak_bytes() const {
  const Index own = array_bytes + bytes_more_on_last_node(problem, structure, teams, levels() > 0);
  return other_parity ? std::max(own, other_parity->peak_bytes()) : own;
}

const Plan* Plan::of_parity(int sign) const {
  if (sign == 0 || sign == parity()) return this;
  if (sign != -parity()) throw InputError(fmt::format("a parity is +1, -1 or 0, not {}", sign));
  if (!other_parity && has_states(problem.space, problem.nucleus.with_other_parity()))
    throw InputError(fmt::format("this solver was made for the parity {:+} alone", parity()));
  return other_parity.get();
}

}  // namespace roofbeam::ci
