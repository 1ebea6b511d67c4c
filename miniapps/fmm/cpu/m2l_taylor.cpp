// M2L by Cartesian Taylor series. With a and b for triples of powers, and D for derivatives of 1/r at the
// offset,
//   1 / |offset + x - y| = Σ D(a + b) x^a/a! (-y)^b/b!
// The matrix D(a + b) would take gigabytes for all offsets, so it is laid out afresh for each.

#include <algorithm>
#include <cmath>

#include "miniapps/fmm/cpu/translator.hpp"

namespace roofbeam::fmm::cpu {
namespace {

using Powers = std::array<int, 3>;

/// Those whose sum is below `order`, by rising sum.
std::vector<Powers> powers_below(int order) {
  std::vector<Powers> all;
  for (int sum = 0; sum < order; ++sum) {
    for (int x = 0; x <= sum; ++x) {
      for (int y = 0; x + y <= sum; ++y) all.push_back({x, y, sum - x - y});
    }
  }
  return all;
}

class TaylorTranslator : public Translator {
 public:
  explicit TaylorTranslator(const TranslatorSetup& setup)
      : products_(setup.kernels.double_products),
        side_(2 * setup.method.order - 1),
        derivatives_(powers_below(side_)) {
    const std::vector<Powers> terms = powers_below(setup.method.order);
    stride_ = row_stride(std::ssize(terms));
    for (const Powers& powers : terms) places_.push_back(place_of(powers));
    // Equivalent charges have the box's harmonic moments, and the field depends on no others.
    const SurfaceFit fit(products_, setup.harmonics, gauss_octant(setup.method.face_points()));
    const std::vector<Position>& points = fit.points();
    const Matrix monomials(std::ssize(points), std::ssize(terms), [&](Index point, Index term) {
      double value = 1;
      for (int axis = 0; axis < 3; ++axis) {
        for (int power = 1; power <= terms[term][axis]; ++power) value *= points[point][axis] / power;
      }
      return value;
    });
    const Matrix moments = product(products_, fit.equivalent_charges(), monomials);
    to_moments_ = {products_, moments};
    to_local_.assign(products_, moments.columns(), moments.rows(), [&](Index term, Index harmonic) {
      return (terms[term][0] + terms[term][1] + terms[term][2]) % 2 == 0 ? moments[harmonic][term]
                                                                         : -moments[harmonic][term];
    });
  }

  void reserve(Index slots, int threads) override {
    moments_.hold(slots * stride_);
    scratch_.resize(threads);
  }

  Work convert(const double* multipoles, Range slots, int /*thread*/) override {
    to_moments_.apply(multipoles, slots.size(), &moments_[slots.begin * stride_]);
    return slots.size() * work_to_convert();
  }

  Work translate(const PairBatch& batch, double* locals, int thread) override {
    constexpr Index panel_columns = 32;
    Scratch& scratch = scratch_[thread];
    double* sums = scratch.sums.hold(most_chunk_boxes * stride_);
    std::fill_n(sums, batch.targets * stride_, 0);
    double* table = scratch.table.hold(Index{side_} * side_ * side_);
    const Index terms = std::ssize(places_);
    Work work = batch.targets * work_to_convert();
    PairRows<double> rows;
    for (int index = 0; index < offset_count; ++index) {
      if (batch.counts[index] == 0) continue;
      differentiate(offset_at(index), table);
      for (Index first = 0; first < terms; first += panel_columns) {
        scratch.panel.assign(products_, terms, std::min(panel_columns, terms - first),
                             [&](Index i, Index j) { return table[places_[i] + places_[first + j]]; });
        rows.assign(batch.with_offset(index), moments_.data(), sums + first, stride_);
        products_.multiply(rows.from.data(), rows.count, scratch.panel.strips(), rows.to.data(), true);
        work.flops += rows.count * scratch.panel.flops_for_a_row();
      }
    }
    to_local_.apply(sums, batch.targets, locals);
    return work;
  }

 private:
  struct Scratch {
    Buffer<double> sums, table;
    Packed<double> panel;
  };

  /// In the table of derivatives. The place of a sum of powers is the sum of their places.
  int place_of(const Powers& powers) const { return (powers[0] * side_ + powers[1]) * side_ + powers[2]; }

  /// By the recurrence that follows from r² ∇(1/r) = -x/r.
  void differentiate(const BoxOffset& offset, double* table) const {
    const int square = offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2];
    const std::array steps{side_ * side_, side_, 1};
    table[0] = 1 / std::sqrt(square);
    for (const Powers& powers : std::span(derivatives_).subspan(1)) {
      const int n = powers[0] + powers[1] + powers[2];
      const int place = place_of(powers);
      double sum = 0;
      for (int axis = 0; axis < 3; ++axis) {
        const int power = powers[axis];
        if (power > 0) sum += (2 * n - 1) * power * offset[axis] * table[place - steps[axis]];
        if (power > 1) sum += (n - 1) * power * (power - 1) * table[place - 2 * steps[axis]];
      }
      table[place] = -sum / (n * square);
    }
  }

  Work work_to_convert() const {
    return {.flops = to_moments_.flops_for_a_row(),
            .bytes = (to_moments_.depth() + to_moments_.width()) * double_bytes};
  }

  Products products_;
  int side_;
  std::vector<Powers> derivatives_;
  Index stride_ = 0;
  std::vector<int> places_;
  Packed<double> to_moments_;
  Packed<double> to_local_;
  Buffer<double> moments_;
  std::vector<Scratch> scratch_;
};

}  // namespace

std::unique_ptr<Translator> make_taylor_translator(const TranslatorSetup& setup) {
  return std::make_unique<TaylorTranslator>(setup);
}

}  // namespace roofbeam::fmm::cpu
