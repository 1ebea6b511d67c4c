#include "miniapps/ci/spectrum/krylov.hpp"

#include <limits>

namespace roofbeam::ci {
namespace {

/// At most what single precision adds to a residual, relative to the width of the spectrum.
constexpr double error_of_rounding = 3.6e-8;
/// The residual, relative to the scale, of a kept vector that is near enough to its state to guard it.
constexpr double guarding_residual = 1e-4;

Guarded guarded_from(const KrylovStart& start) {
  Guarded guarded{
      {start.first - std::ssize(start.fixed_energies), start.first + std::ssize(start.kept.values)},
      {HUGE_VAL, -HUGE_VAL},
      start.fixed_residual};
  for (const std::span<const double> values : {start.fixed_energies, std::span(start.kept.values)}) {
    if (values.empty()) continue;
    guarded.extremes = {std::min(guarded.extremes[0], values.front()),
                        std::max(guarded.extremes[1], values.back())};
  }
  return guarded;
}

}  // namespace

Krylov::Krylov(Vectors& vectors, const Apply& apply, KrylovStart start)
    : vectors_(vectors),
      start_(std::move(start)),
      recurrence_(vectors, apply, start_.care, guarded_from(start_)),
      newest_(start_.first + std::ssize(start_.kept.values)),
      norms_(start_.kept.values.size(), 1) {
  for (Index i = start_.first; i < newest_; ++i) stored_.push_back({vectors[i]});
  for (const double value : start_.kept.values) widen_spectrum(value, value);
  if (stored_.empty()) return;
  const Region region(vectors_.profiler(), "ritz", Activity::compute);
  vectors_.profiler().count({flops_of_solving(std::ssize(stored_), std::ssize(stored_)) / 2});
  matrix_ = tridiagonalised(start_.kept.values, start_.kept.couplings);
}

SearchCycle Krylov::cycle() const {
  return {
      .care = start_.care,
      .found = std::ssize(start_.fixed_energies),
      .kept = std::ssize(start_.kept.values),
      .products = recurrence_.steps(),
      .rounded = std::ssize(stored_) - std::ranges::count(stored_, Packing::whole, &StoredVector::packing),
      .purges = recurrence_.purges()};
}

void Krylov::widen_spectrum(double low, double high) {
  spectrum_ = {std::min(spectrum_[0], low), std::max(spectrum_[1], high)};
}

// The first vectors, which come before the width is known, have next to no weight in a low state.
bool Krylov::may_round() const {
  return start_.care == Care::three_terms && start_.packs_vectors &&
         error_of_rounding * (spectrum_[1] - spectrum_[0]) <= start_.allowed_error;
}

std::optional<StoredVector> Krylov::place_for_copy() {
  if (recurrence_.steps() == 0 || !may_round()) return std::nullopt;
  if (!stored_.empty() && stored_.back().packing == Packing::first_half)
    return StoredVector{stored_.back().array, Packing::second_half};
  if (newest_ + 2 == vectors_.size()) return std::nullopt;
  vectors_.move(newest_ + 2, newest_ - 1);
  ++newest_;
  return StoredVector{vectors_[newest_ - 2], Packing::first_half};
}

void Krylov::extend() {
  const std::optional<StoredVector> copy = place_for_copy();
  if (recurrence_.steps() > 0) stored_.push_back(copy.value_or(StoredVector{vectors_[newest_ - 1]}));
  norms_.push_back(recurrence_.norm());
  recurrence_.advance(newest_, start_.kept.couplings, copy);
  // The array that was copied takes the next product.
  if (copy)
    vectors_.move(newest_ - 1, newest_ + 1);
  else
    ++newest_;
  matrix_.diagonal.push_back(recurrence_.diagonal());
  matrix_.couplings.push_back(recurrence_.coupling());
  widen_spectrum(recurrence_.diagonal() - 2 * recurrence_.coupling(),
                 recurrence_.diagonal() + 2 * recurrence_.coupling());
}

void Krylov::solve() {
  const Region region(vectors_.profiler(), "ritz", Activity::compute);
  vectors_.profiler().count({flops_of_solving(size(), 2)});
  std::vector<double> ends(2 * size());
  ends.front() = ends.back() = 1;
  ritz_ = diagonalised({matrix_.diagonal, matrix_.couplings, std::move(ends)});
}

bool Krylov::must_restart(Index count) const {
  if (start_.care == Care::full) return false;
  // The overlap that is lost is the error of a step over the residual. It must stay below the root of the
  // precision, and out of the tolerance. Guarded vectors bring a greater error than rounding does.
  const double least = start_.kept.values.empty() && start_.fixed_energies.empty() ? 1e-8 : 1e-6;
  const double for_tolerance = 10 * std::numeric_limits<double>::epsilon() * scale() / start_.allowed_error;
  const double limit = scale() * std::clamp(for_tolerance, least, guarding_residual / 10);
  // Each kept vector guards one state, whose energy is within its residual.
  const std::vector<double>& values = start_.kept.values;
  // A high state does no harm by itself. But the kept vectors overlap with it, so it would spoil their
  // purges.
  const Index watched = values.empty() ? count : size();
  std::size_t next = 0;
  for (Index i = 0; i < watched; ++i) {
    if (residual(i) >= limit) continue;
    const auto guards = [&](std::size_t k) {
      const double its_residual = std::abs(start_.kept.couplings[k]);
      return its_residual < guarding_residual * scale() &&
             std::abs(values[k] - value(i)) <= its_residual + limit;
    };
    while (next < values.size() && !guards(next)) ++next;
    if (next++ == values.size()) return true;
  }
  return false;
}

Tridiagonal Krylov::solve_in_full() const {
  const Region region(vectors_.profiler(), "ritz", Activity::compute);
  vectors_.profiler().count({flops_of_solving(size(), size())});
  const Index kept = std::ssize(start_.kept.values);
  std::vector<double> basis(size() * size());
  for (Index i = 0; i < kept; ++i) std::copy_n(&matrix_.columns[i * kept], kept, &basis[i * size()]);
  for (Index i = kept; i < size(); ++i) basis[i * size() + i] = 1;
  return diagonalised({matrix_.diagonal, matrix_.couplings, std::move(basis)});
}

KeptVectors Krylov::keep(Range some) {
  const Tridiagonal solved = solve_in_full();
  KeptVectors kept;
  std::vector<double> weights;
  for (Index i = some.begin; i < some.end; ++i) {
    kept.values.push_back(solved.diagonal[i]);
    kept.couplings.push_back(recurrence_.coupling() * solved.column(i).back());
    for (Index k = 0; k < size(); ++k) weights.push_back(solved.column(i)[k] / norms_[k]);
  }
  std::vector<StoredVector> from = stored_;
  from.push_back({vectors_[newest_ - 1]});
  const Range to{start_.first, start_.first + some.size()};
  vectors_.move(newest_, to.end);
  vectors_.combine(from, weights, to, "restart");
  if (start_.care == Care::three_terms && recurrence_.norm() > 0)
    vectors_.scale(to.end, 1 / recurrence_.norm());
  return kept;
}

}  // namespace roofbeam::ci
