#include "miniapps/ci/spectrum/vectors.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace roofbeam::ci {

Vectors::Vectors(Index count, const Product& product) : product_(product) { grow_to(count); }

void Vectors::grow_to(Index count) {
  product_.world().agree([&] {
    const Region region = computing("allocate");
    profiler().count({.bytes = std::max<Index>(0, count - size()) * slice().size() * double_bytes});
    while (size() < count) arrays_.emplace_back(slice().size(), memory());
  });
}

std::vector<double*> Vectors::list(Range some) const {
  std::vector<double*> listed(some.size());
  for (Index k = 0; k < some.size(); ++k) listed[k] = (*this)[some.begin + k];
  return listed;
}

void Vectors::move(Index from, Index to) {
  for (; from < to; ++from) swap(from, from + 1);
  for (; from > to; --from) swap(from, from - 1);
}

std::vector<double> Vectors::summed_over_ranks(std::vector<double> values) const {
  const Region region(product_.profiler(), "allreduce", Activity::wait);
  product_.world().all_reduce(values, Reduction::sum);
  return values;
}

void Vectors::set_random(Index i, Index seed) {
  product_.operations().set_random(computing(), seed, (*this)[i]);
}

void Vectors::copy(Index from, Index to) {
  product_.operations().copy(computing(), (*this)[from], (*this)[to], slice().size());
}

void Vectors::scale(Index i, double factor) { product_.operations().scale(computing(), factor, (*this)[i]); }

std::vector<double> Vectors::dots(Range some, Range others) const {
  std::vector<double> own = product_.operations().dots(computing(), list(some), list(others));
  return summed_over_ranks(std::move(own));
}

std::vector<double> Vectors::subtract(Range some, std::span<const double> multiples, Range others) {
  std::vector<double> own = product_.operations().subtract(computing(), list(some), multiples, list(others));
  std::vector<double> norms = summed_over_ranks(std::move(own));
  std::ranges::transform(norms, norms.begin(), [](double square) { return std::sqrt(square); });
  return norms;
}

std::vector<double> Vectors::overlaps(Range some, Index i) const { return dots(some, {i, i + 1}); }

double Vectors::subtract(Index first, std::span<const double> multiples, Index i) {
  return subtract(Range{first, first + std::ssize(multiples)}, multiples, Range{i, i + 1}).front();
}

std::vector<double> Vectors::purge(Range some, Range others) {
  return subtract(some, dots(some, others), others);
}

double Vectors::advance(const RecurrenceStep& step, Index i) {
  const double own = product_.operations().advance(computing(), step, (*this)[i]);
  return std::sqrt(summed_over_ranks({own}).front());
}

double Vectors::orthonormalise(Range some, Index i) {
  double norm = 0;
  // Where a pass removes most of the vector, its rounding errors are a large part of the rest.
  for (int pass = 0; pass < 3; ++pass) {
    const std::vector<double> parts = overlaps(some, i);
    norm = subtract(some.begin, parts, i);
    if (std::inner_product(parts.begin(), parts.end(), parts.begin(), 0.0) <= norm * norm) break;
  }
  if (norm > 0) scale(i, 1 / norm);
  return norm;
}

void Vectors::combine(std::span<const StoredVector> from, std::span<const double> weights, Range to,
                      std::string_view region) {
  product_.operations().rotate(computing(region), from, weights, list(to));
}

std::vector<double> Vectors::occupations(Index i) const {
  std::vector<double> own = product_.operations().occupations(computing("occupations"), (*this)[i]);
  return summed_over_ranks(std::move(own));
}

}  // namespace roofbeam::ci
