#pragma once

// An operator of one and two bodies, in proton-neutron form. Two-body elements are between normalised,
// antisymmetrised pairs of orbits that are coupled to J.

#include <compare>
#include <functional>
#include <map>

#include "miniapps/ci/problem/space.hpp"

namespace roofbeam::ci {

/// <ab J|V|cd J>.
struct Element {
  int a = 0;
  int b = 0;
  int c = 0;
  int d = 0;
  int j = 0;

  friend auto operator<=>(const Element&, const Element&) = default;
};

struct SignedElement {
  Element element;
  double sign = 1;
};

/// The one way of writing an element that is stored: a <= b, c <= d and (a, b) <= (c, d). Pairs swap with the
/// phase of isospin `t`, which for the proton-neutron form is that of 1.
SignedElement standard_form(const Space& space, Element element, int t = 1);

/// Why no such element can exist, or nothing if it can.
std::optional<std::string> objection_to(const Space& space, const Element& element, int t = 1);

struct Interaction {
  std::map<std::array<int, 2>, double> one_body;  ///< For a <= b.
  std::map<Element, double> two_body;             ///< In standard form.

  /// In any form. Zero if there is none.
  double one(int a, int b) const;
  double two(const Space& space, const Element& element) const;

  void add(const Interaction& other, double factor);
  /// An element between the protons' orbits of a symmetric space, for all pairs that have this isospin.
  void add_with_isospin(const Space& space, const Element& element, int t, double value);
};

/// Throws InputError unless every element is finite, in standard form, and can exist in this space.
void require_valid(const Space& space, const Interaction& interaction);

using PairFilter = std::function<bool(int a, int b)>;

/// Visits the elements in standard form that can exist between pairs that pass the filter.
void for_each_element(const Space& space, int t, const PairFilter& is_wanted,
                      const std::function<void(const Element&)>& visit);

/// Of two orbits that are coupled to J.
using CoupledFilter = std::function<bool(int a, int b, int j)>;

/// How many elements can exist between pairs that pass the filter, without going through them.
Index count_elements(const Space& space, const CoupledFilter& is_wanted);

}  // namespace roofbeam::ci
