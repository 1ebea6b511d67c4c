#pragma once

// A set of distributed vectors, and the sums that Lanczos makes of them. Sums are collective, and are taken
// in an order that depends only on the layout. The values lie in the back end's memory.

#include "miniapps/ci/product.hpp"

namespace roofbeam::ci {

class Vectors {
 public:
  /// Of the basis of this product, which must outlive them.
  Vectors(Index count, const Product& product);

  Index size() const { return std::ssize(arrays_); }
  Range slice() const { return product_.slice(); }
  const MemorySpace& memory() const { return product_.operations().memory(); }
  Profiler& profiler() const { return product_.profiler(); }
  /// For a product or a copy. Only the back end reads or writes through it.
  double* operator[](Index i) const { return arrays_[i].data(); }
  void swap(Index a, Index b) { std::swap(arrays_[a], arrays_[b]); }
  /// Those between the two places move up or down by one.
  void move(Index from, Index to);

  /// Keeps those that it has.
  void grow_to(Index count);
  /// Gives one away, whose place is then of no further use.
  Array take(Index i) { return std::move(arrays_[i]); }

  void set_random(Index i, Index seed);
  void copy(Index from, Index to);
  void scale(Index i, double factor);
  /// Of vector `i` with some.
  std::vector<double> overlaps(Range some, Index i) const;
  double dot(Index a, Index b) const { return overlaps({a, a + 1}, b).front(); }
  /// Takes multiples of the vectors from `first` on away from vector `i`, and returns the norm that is left.
  double subtract(Index first, std::span<const double> multiples, Index i);
  /// Against some that are orthonormal, and then normalises it unless nothing is left. Returns the norm.
  double orthonormalise(Range some, Index i);
  /// Takes their parts along some that are orthonormal from a few others, in one pass. Returns their norms.
  std::vector<double> purge(Range some, Range others);
  /// Vector `i` holds the step's product. Returns its new norm.
  double advance(const RecurrenceStep& step, Index i);
  /// Sets some to sums of others, whose arrays they may take. `weights` holds those of each sum in turn.
  void combine(std::span<const StoredVector> from, std::span<const double> weights, Range to,
               std::string_view region);
  /// Of the orbits.
  std::vector<double> occupations(Index i) const;

 private:
  Region computing(std::string_view name = "vectors") const {
    return {product_.profiler(), name, Activity::compute};
  }
  std::vector<double*> list(Range some) const;
  std::vector<double> summed_over_ranks(std::vector<double> values) const;
  std::vector<double> dots(Range some, Range others) const;
  std::vector<double> subtract(Range some, std::span<const double> multiples, Range others);

  const Product& product_;
  std::vector<Array> arrays_;
};

}  // namespace roofbeam::ci
