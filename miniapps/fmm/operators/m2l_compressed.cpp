// M2L as two thin matrices for each offset. Sixteen offsets are computed, the 56 without a negative component
// are stored, and a reflection gives the rest.

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "miniapps/fmm/operators/translator.hpp"

namespace roofbeam::fmm {
namespace {

/// local = multipole * transpose(sources) * targets, where each row of the two is a function on a box.
struct Factors {
  Matrix sources;
  Matrix targets;
};

/// By subspace iteration on the matrix between orthonormal polynomials, which is never formed.
Factors compress(const TranslatorSetup& setup, const BoxOffset& offset) {
  const auto [terms, rank] = setup.method.compression(offset);
  const std::vector<Position>& points = setup.fit.points();
  const Index count = std::ssize(points);
  const Matrix& analysis = setup.fit.analysis();
  const Packed<double> to_charges(setup.kernels, terms, count,
                                  [&](Index i, Index j) { return analysis[i][j]; });
  const Packed<double> to_factors(setup.kernels, count, terms,
                                  [&](Index i, Index j) { return analysis[j][i]; });
  const Packed<double> green(setup.kernels, count, count, [&](Index source, Index target) {
    const auto apart = [&](int axis) { return points[source][axis] - points[target][axis] + offset[axis]; };
    return 1 / std::sqrt(apart(0) * apart(0) + apart(1) * apart(1) + apart(2) * apart(2));
  });
  const auto forth = [&](const Matrix& rows) { return rows * to_charges * green * to_factors; };
  // The transpose is the operator of the opposite offset.
  const auto inverted = [&](const Matrix& rows) {
    return Matrix(rows.rows(), rows.columns(),
                  [&](Index i, Index j) { return rows[i][j] * setup.harmonics.signs(7)[j]; });
  };
  std::mt19937 random(1);
  const Matrix start(rank, terms, [&](Index, Index) { return std::ldexp(random(), -31) - 1; });
  const Matrix of_targets = orthonormalise(forth(start)).rows;
  const Matrix of_sources = orthonormalise(inverted(forth(inverted(of_targets)))).rows;
  const Packed<double> to_harmonics(setup.kernels, setup.fit.polynomials().corner(terms, terms));
  return {of_sources * to_harmonics, forth(of_sources) * to_harmonics};
}

/// Takes functions f(x) to f(x[axes[0]], x[axes[1]], x[axes[2]]), which mixes harmonics within each degree.
class AxisPermutation {
 public:
  AxisPermutation(const TranslatorSetup& setup, const std::array<int, 3>& axes) {
    std::vector<Position> moved = setup.fit.points();
    for (Position& at : moved) at = {at[axes[0]], at[axes[1]], at[axes[2]]};
    const Matrix before = setup.harmonics.at(setup.fit.points());
    const Matrix after = setup.harmonics.at(moved);
    for (Index n = 0; n <= setup.harmonics.degree(); ++n) {
      const auto of_degree = [n](const Matrix& all) {
        return Matrix(2 * n + 1, all.columns(), [&](Index i, Index j) { return all[n * n + i][j]; });
      };
      const auto [rows, mix] = orthonormalise(of_degree(before));
      blocks_.push_back(
          product(setup.kernels, product(setup.kernels, of_degree(after), rows.transposed()), mix));
    }
  }

  Matrix operator()(const Matrix& functions) const {
    Matrix result(functions.rows(), functions.columns());
    for (Index row = 0; row < functions.rows(); ++row) {
      for (Index term = 0; term < functions.columns(); ++term) {
        const Index n = Harmonics::degree_of(term);
        const double* mix = blocks_[n][term - n * n];
        for (Index j = 0; j <= 2 * n; ++j) result[row][n * n + j] += functions[row][term] * mix[j];
      }
    }
    return result;
  }

 private:
  std::vector<Matrix> blocks_;
};

template <class Real>
class CompressedTranslator : public Translator {
 public:
  explicit CompressedTranslator(const TranslatorSetup& setup)
      : products_(products_of<Real>(setup.kernels)),
        terms_(setup.harmonics.terms()),
        stride_(row_stride(terms_)),
        signs_(8 * stride_) {
    std::transform(setup.harmonics.signs(0), setup.harmonics.signs(0) + 8 * stride_, signs_.begin(),
                   [](double sign) { return static_cast<Real>(sign); });
    std::vector<BoxOffset> descending;
    for (int index = 0; index < models::offset_count; ++index) {
      const BoxOffset offset = models::offset_at(index);
      if (offset[0] > 1 && offset[0] >= offset[1] && offset[1] >= offset[2] && offset[2] >= 0)
        descending.push_back(offset);
    }
    std::vector<Factors> factors(descending.size());
#pragma omp parallel for schedule(dynamic)
    for (std::size_t i = 0; i < descending.size(); ++i) factors[i] = compress(setup, descending[i]);

    std::array axes{0, 1, 2};
    do {
      const AxisPermutation permuted(setup, axes);
      for (std::size_t i = 0; i < descending.size(); ++i) {
        BoxOffset offset{};
        for (int axis = 0; axis < 3; ++axis) offset[axes[axis]] = descending[i][axis];
        if (operators_.contains(offset)) continue;
        operators_[offset] = {Packed<Real>(setup.kernels, permuted(factors[i].sources).transposed()),
                              Packed<Real>(setup.kernels, permuted(factors[i].targets))};
        rank_stride_ = std::max(rank_stride_, row_stride(factors[i].sources.rows()));
      }
    } while (std::ranges::next_permutation(axes).found);
  }

  void reserve(Index slots, int threads) override {
    multipoles_.hold(slots * stride_);
    scratch_.resize(threads);
  }

  Work convert(const double* multipoles, Range slots, int /*thread*/) override {
    std::transform(multipoles, multipoles + slots.size() * stride_, &multipoles_[slots.begin * stride_],
                   [](double value) { return static_cast<Real>(value); });
    return {.bytes = slots.size() * terms_ * (double_bytes + real_bytes)};
  }

  Work translate(const PairBatch& batch, double* locals, int thread) override {
    Scratch& scratch = scratch_[thread];
    Real* sums = scratch.sums.hold(most_chunk_boxes * stride_);
    std::fill_n(sums, batch.targets * stride_, 0);
    std::fill_n(locals, batch.targets * stride_, 0);
    // Floats would gather too much rounding over all offsets.
    constexpr int operators_in_a_sum = sizeof(Real) == 4 ? 8 : 56;
    int applied = 0;
    Real* middle = scratch.middle.hold(most_chunk_boxes * rank_stride_);
    std::array<Real*, most_chunk_boxes> between{};
    for (Index i = 0; i < batch.targets; ++i) between[i] = middle + i * rank_stride_;
    Real* reflected = scratch.reflected.hold(stride_ * rank_stride_);
    PairRows<Real> rows;
    Work work{.bytes = batch.targets * terms_ * (double_bytes + real_bytes)};
    for (const auto& [offset, pair] : operators_) {
      for (int reflection = 0; reflection < 8; ++reflection) {
        rows.assign(pairs_of(batch, offset, reflection), multipoles_.data(), sums, stride_);
        if (rows.count == 0) continue;
        const Real* signs = &signs_[reflection * stride_];
        const Strips<Real> first = pair.first.strips();
        const Strips<Real> second = pair.second.strips();
        products_.scale_rows(first, signs, reflected);
        products_.multiply(rows.from.data(), rows.count, {reflected, first.depth, first.count},
                           between.data(), false);
        products_.scale_columns(second, signs, reflected);
        products_.multiply(between.data(), rows.count, {reflected, second.depth, second.count},
                           rows.to.data(), true);
        work.flops += rows.count * (pair.first.flops_for_a_row() + pair.second.flops_for_a_row());
      }
      if (++applied % operators_in_a_sum != 0) continue;
      for (Index i = 0; i < batch.targets * stride_; ++i) locals[i] += std::exchange(sums[i], 0);
    }
    return work;
  }

 private:
  static constexpr Index real_bytes = sizeof(Real);

  struct Scratch {
    Buffer<Real> sums, middle, reflected;
  };

  /// None if the reflection has an axis along which the offset is zero, since another gives the same.
  static std::span<const PairBatch::Pair> pairs_of(const PairBatch& batch, BoxOffset offset, int reflection) {
    for (int axis = 0; axis < 3; ++axis) {
      if ((reflection >> axis & 1) == 0) continue;
      if (offset[axis] == 0) return {};
      offset[axis] = -offset[axis];
    }
    return batch.with_offset(models::offset_index(offset));
  }

  ProductKernels<Real> products_;
  Index terms_;
  Index stride_;
  Index rank_stride_ = 0;
  std::vector<Real> signs_;
  std::map<BoxOffset, std::pair<Packed<Real>, Packed<Real>>> operators_;
  Buffer<Real> multipoles_;
  std::vector<Scratch> scratch_;
};

}  // namespace

std::unique_ptr<Translator> make_compressed_translator(const TranslatorSetup& setup, bool single) {
  if (single) return std::make_unique<CompressedTranslator<float>>(setup);
  return std::make_unique<CompressedTranslator<double>>(setup);
}

}  // namespace roofbeam::fmm
