#pragma once

#include <nlohmann/json.hpp>

#include "common/base/json.hpp"
#include "miniapps/ci/solver.hpp"

namespace roofbeam::ci {

/// In the same order whichever species the rows are.
template <class Value>
Json by_term_name(const Structure& structure, const ByTerm<Value>& values) {
  Json named{{"spe", 0}, {"pp", 0}, {"nn", 0}, {"pn", 0}};
  for (int term = 0; term < terms; ++term) named[std::string(structure.name(term))] = values[term];
  return named;
}

/// The record's `result`: the solver's levels, and the threads' times in this product's last call.
/// Collective.
Json describe_result(const Solver& solver, const Product& product);

}  // namespace roofbeam::ci
