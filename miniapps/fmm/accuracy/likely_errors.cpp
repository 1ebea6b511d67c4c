#include "miniapps/fmm/accuracy/likely_errors.hpp"

#include <cmath>

#include "miniapps/fmm/plan/pair_sums.hpp"

namespace roofbeam::fmm {
namespace {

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
                         const Halo& halo, std::vector<double> translated, const Region& region) {
  operations.add_p2l_strengths(translated);
  pass_down_to_sharers(world, tree, halo, translated);
  const ByCause<Norms> squares = operations.place_likely_errors(region, translated);
  // Nothing tells which of the two is larger, so each gets a fixed share.
  operations.mix_likely_errors({inverses_of(roots_of_sums(world, squares.truncation), 1),
                                inverses_of(roots_of_sums(world, squares.rounding), std::sqrt(0.5))});
}

}  // namespace roofbeam::fmm
