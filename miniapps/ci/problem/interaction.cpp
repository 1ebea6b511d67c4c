#include "miniapps/ci/problem/interaction.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "common/base/errors.hpp"
#include "miniapps/ci/problem/angular.hpp"

namespace roofbeam::ci {
namespace {

double swap_phase(const Space& space, int a, int b, int j, int t) {
  return minus_one_to((space.orbits[a].twice_j + space.orbits[b].twice_j) / 2 + j + t);
}

bool pair_exists(const Space& space, int a, int b, int j, int t) {
  return can_couple(space.orbits[a].twice_j, space.orbits[b].twice_j, 2 * j) && (a != b || (j + t) % 2 == 1);
}

int parity_of(const Space& space, int a, int b) { return (space.orbits[a].l + space.orbits[b].l) % 2; }
int neutrons_of(const Space& space, int a, int b) {
  return space.orbits[a].species + space.orbits[b].species;
}

/// By J, parity and charge. Elements join only pairs of one channel.
using Channels = std::map<std::array<int, 3>, std::vector<std::pair<int, int>>>;

Channels pairs_by_channel(const Space& space, int t, const CoupledFilter& is_wanted) {
  Channels channels;
  for (int a = 0; a < space.size(); ++a) {
    for (int b = a; b < space.size(); ++b) {
      for (int j = 0; 2 * j <= space.orbits[a].twice_j + space.orbits[b].twice_j; ++j) {
        if (pair_exists(space, a, b, j, t) && is_wanted(a, b, j))
          channels[{j, parity_of(space, a, b), neutrons_of(space, a, b)}].emplace_back(a, b);
      }
    }
  }
  return channels;
}

}  // namespace

SignedElement standard_form(const Space& space, Element element, int t) {
  auto& [a, b, c, d, j] = element;
  const double sign =
      (a > b ? swap_phase(space, a, b, j, t) : 1) * (c > d ? swap_phase(space, c, d, j, t) : 1);
  const Element sorted{std::min(a, b), std::max(a, b), std::min(c, d), std::max(c, d), j};
  return {std::min(sorted, Element{sorted.c, sorted.d, sorted.a, sorted.b, j}), sign};
}

std::optional<std::string> objection_to(const Space& space, const Element& element, int t) {
  const auto& [a, b, c, d, j] = element;
  if (neutrons_of(space, a, b) != neutrons_of(space, c, d)) return "it changes the charge";
  if (parity_of(space, a, b) != parity_of(space, c, d)) return "it changes the parity";
  for (const auto& [first, second] : {std::pair(a, b), std::pair(c, d)}) {
    if (pair_exists(space, first, second, j, t)) continue;
    return fmt::format("orbits {} and {} cannot couple to J = {}{}", space.orbits[first].name(),
                       space.orbits[second].name(), j, first == second ? fmt::format(" with T = {}", t) : "");
  }
  return std::nullopt;
}

double Interaction::one(int a, int b) const {
  const auto found = one_body.find({std::min(a, b), std::max(a, b)});
  return found == one_body.end() ? 0 : found->second;
}

double Interaction::two(const Space& space, const Element& element) const {
  const auto [standard, sign] = standard_form(space, element);
  const auto found = two_body.find(standard);
  return found == two_body.end() ? 0 : sign * found->second;
}

void Interaction::add(const Interaction& other, double factor) {
  for (const auto& [orbits, value] : other.one_body) one_body[orbits] += factor * value;
  for (const auto& [element, value] : other.two_body) two_body[element] += factor * value;
}

void Interaction::add_with_isospin(const Space& space, const Element& element, int t, double value) {
  const int shift = space.size() / 2;
  const auto& [a, b, c, d, j] = element;
  for (int species = 0; t == 1 && species < 2; ++species) {
    const int by = species * shift;
    const auto [standard, sign] = standard_form(space, {a + by, b + by, c + by, d + by, j});
    two_body[standard] += sign * value;
  }
  // Either orbit of a pair may hold the proton. Some of the four ways are one element, which counts once.
  std::map<Element, double> ways;
  for (const auto& [p, n] : {std::pair(a, b), std::pair(b, a)}) {
    for (const auto& [q, m] : {std::pair(c, d), std::pair(d, c)}) {
      ways[standard_form(space, {p, n + shift, q, m + shift, j}).element] =
          (p == a ? 1 : swap_phase(space, a, b, j, t)) * (q == c ? 1 : swap_phase(space, c, d, j, t));
    }
  }
  const double factor = std::sqrt((a == b ? 2 : 1) * (c == d ? 2 : 1)) / 2;
  for (const auto& [way, sign] : ways) two_body[way] += sign * factor * value;
}

void require_valid(const Space& space, const Interaction& interaction) {
  require_valid(space);
  for (const auto& [orbits, value] : interaction.one_body) {
    const auto [a, b] = orbits;
    if (a < 0 || b < a || b >= space.size() || !space.orbits[a].mixes_with(space.orbits[b]) ||
        !std::isfinite(value))
      throw InputError(fmt::format(
          "the one-body element ({}, {}) must be finite, and join orbits a <= b of one l, j and species", a,
          b));
  }
  for (const auto& [element, value] : interaction.two_body) {
    const auto& [a, b, c, d, j] = element;
    std::optional<std::string> objection =
        std::min({a, b, c, d}) < 0 || std::max({a, b, c, d}) >= space.size() ? "the space has no such orbit"
                                                                             : objection_to(space, element);
    if (!objection && standard_form(space, element).element != element)
      objection = "it is not in standard form";
    if (!std::isfinite(value)) objection = "it is not finite";
    if (objection)
      throw InputError(fmt::format("the two-body element ({}, {}, {}, {}) with J = {} is wrong: {}", a, b, c,
                                   d, j, *objection));
  }
}

void for_each_element(const Space& space, int t, const PairFilter& is_wanted,
                      const std::function<void(const Element&)>& visit) {
  for (const auto& [channel, pairs] :
       pairs_by_channel(space, t, [&](int a, int b, int /*j*/) { return is_wanted(a, b); })) {
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      for (const auto& [c, d] : std::span(pairs).subspan(i))
        visit({pairs[i].first, pairs[i].second, c, d, channel[0]});
    }
  }
}

Index count_elements(const Space& space, const CoupledFilter& is_wanted) {
  Index count = 0;
  for (const auto& [channel, pairs] : pairs_by_channel(space, 1, is_wanted))
    count += std::ssize(pairs) * (std::ssize(pairs) + 1) / 2;
  return count;
}

}  // namespace roofbeam::ci
