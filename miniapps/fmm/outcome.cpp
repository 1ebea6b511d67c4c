#include "miniapps/fmm/outcome.hpp"

#include <fmt/format.h>

namespace roofbeam::fmm {

Verification verification_of(const Solver& solver, const DirectCheck::Errors& errors) {
  const Choices& choices = solver.settings().asked;
  const DirectCheck& check = solver.check();
  Verification verdict{fmt::format("the {} sum at {} of {} targets", choices.period ? "Ewald" : "direct",
                                   check.sample_size(), check.all_targets()),
                       errors.bound(), choices.tolerance};
  for (int kind = 0; kind < 2; ++kind) {
    if (errors.vanishes[kind])
      verdict.method += fmt::format(
          "; the exact {} vanishes, so its error is relative to the nearest source's part", kind_names[kind]);
  }
  return verdict;
}

Json describe_errors(const Solver& solver, const DirectCheck::Errors& errors) {
  Json described;
  if (solver.check().judged()[0]) described["potential_error"] = errors.potential;
  if (solver.check().judged()[1]) described["gradient_error"] = errors.gradient;
  described["raises"] = solver.raises();
  for (int kind = 0; kind < 2; ++kind) {
    if (errors.vanishes[kind]) described["vanishing"].push_back(kind_names[kind]);
  }
  return described;
}

Json describe_tree(const Summation& summation, const Communicator& world) {
  const Tree& tree = summation.tree();
  const Halo& halo = summation.halo();
  Index leaves = 0;
  Index depth = 0;
  for (const Node& node : tree.nodes) {
    if (node.is_leaf() && tree.owns(node)) ++leaves;
    depth = std::max<Index>(depth, node.level);
  }
  depth = world.reduced(depth, Reduction::max);
  std::vector<Index> received(depth + 1);
  for (const int number : halo.multipoles.received.nodes()) ++received[tree.nodes[number].level];
  world.all_reduce(received, Reduction::max);
  return {{"depth", depth},
          {"leaves", world.reduced(leaves, Reduction::sum)},
          {"pairs", world.reduced(summation.counts().pairs, Reduction::sum)},
          {"m2l_pairs", world.reduced(summation.counts().m2l, Reduction::sum)},
          {"halo_leaves", world.reduced<Index>(std::ssize(halo.sources.received.nodes()), Reduction::max)},
          {"halo_multipoles", received}};
}

}  // namespace roofbeam::fmm
