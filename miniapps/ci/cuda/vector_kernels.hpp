#pragma once

// The passes over a rank's vectors. Every pointer here is into the GPU's memory. Two vectors in single
// precision share an array entry by entry.

#include <array>

#include "miniapps/ci/plan/stored_vector.hpp"

namespace roofbeam::ci::cuda {

inline constexpr int vector_threads = 256;
/// That one launch reads beside the vector that it works on.
inline constexpr int vectors_at_once = 8;

/// A launch over so many entries. Where it has sums, each block stores its part of each in `partials`.
struct EntryPass {
  Index entries = 0;
  Index blocks = 0;
  double* partials = nullptr;
};

struct FewVectors {
  std::array<const double*, vectors_at_once> arrays{};
  std::array<double, vectors_at_once> multiples{};
  int count = 0;
};

/// y = factor y + x, where x may be null.
void scale_and_add(const EntryPass& pass, double factor, const double* x, double* y);
void fill_randomly(const EntryPass& pass, Index seed, Index first_state, double* y);
/// Has `vectors_at_once` sums.
void sum_products(const EntryPass& pass, const FewVectors& few, const double* y);
/// Has one sum, that of the squares of y afterwards, as has the next.
void subtract_multiples(const EntryPass& pass, const FewVectors& few, double* y);
void advance_recurrence(const EntryPass& pass, const RecurrenceStep& step, double* y);

struct BasisChange {
  const StoredVector* from = nullptr;
  int sources = 0;
  const double* weights = nullptr;
  double* const* to = nullptr;
  int sums = 0;
  double* waiting = nullptr;  ///< For each thread of the launch, room for all sums.
};
void rotate_entries(const EntryPass& pass, const BasisChange& rotation);

}  // namespace roofbeam::ci::cuda
