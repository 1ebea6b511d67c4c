#include "miniapps/fmm/accuracy/likely_errors.hpp"

#include <algorithm>
#include <cmath>

#include "miniapps/fmm/plan/pair_sums.hpp"

namespace roofbeam::fmm {
namespace {

/// Every rank that has a part in a node needs what its owner found.
void share_strengths(const Communicator& world, const Tree& tree, std::span<double> incoming) {
  std::vector<int> shared;
  for (int number = 0; number < std::ssize(tree.nodes); ++number) {
    if (tree.nodes[number].is_shared()) shared.push_back(number);
  }
  std::vector<double> of_shared(shared.size());
  std::ranges::transform(shared, of_shared.begin(), [&](int number) { return incoming[number]; });
  world.all_reduce(of_shared, Reduction::sum);
  for (std::size_t i = 0; i < shared.size(); ++i) incoming[shared[i]] = of_shared[i];
}

std::array<double, 2> inverses_of(const Norms& norms, double scale) {
  const auto inverse = [&](long double norm) { return norm > 0 ? static_cast<double>(scale / norm) : 0; };
  return {inverse(norms[0]), inverse(norms[1])};
}

}  // namespace

Norms translated_norms(const Communicator& world, const Tree& tree, std::span<const double> translated) {
  const Norms squares = sum_of_pairs(std::ssize(tree.nodes), [&](Index number) {
    if (translated[number] == 0) return Norms{};
    const Node& node = tree.nodes[number];
    const long double area = squared(tree.side_of(node));
    const long double square = translated[number] * real(node.count[target_set]) / area;
    return Norms{square, square / area};
  });
  return roots_of_sums(world, squares);
}

void guess_likely_errors(const Communicator& world, Operations& operations, const Tree& tree,
                         std::vector<double> translated, const Region& region) {
  operations.add_p2l_strengths(translated);
  share_strengths(world, tree, translated);
  const ByCause<Norms> squares = operations.place_likely_errors(region, translated);
  // Nothing tells which of the two is larger, so each gets a fixed share.
  operations.mix_likely_errors({inverses_of(roots_of_sums(world, squares.truncation), 1),
                                inverses_of(roots_of_sums(world, squares.rounding), std::sqrt(0.5))});
}

}  // namespace roofbeam::fmm
