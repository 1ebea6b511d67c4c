// M2L as two thin matrices for each offset. The 56 offsets without a negative component are stored, and a
// reflection gives the rest.

#include <algorithm>
#include <map>
#include <mutex>

#include "miniapps/fmm/cpu/translator.hpp"
#include "miniapps/fmm/plan/operators/compression.hpp"

namespace roofbeam::fmm::cpu {
namespace {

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
  }

  /// Threads may call it at once.
  void take(const BoxOffset& offset, const ThinFactors& factors) {
    const Matrix& sources = factors.sources;
    std::pair packed{Packed<Real>(products_, sources.columns(), sources.rows(),
                                  [&](Index i, Index j) { return sources[j][i]; }),
                     Packed<Real>(products_, factors.targets)};
    const std::scoped_lock lock(taking_);
    operators_[offset] = std::move(packed);
    rank_stride_ = std::max(rank_stride_, row_stride(sources.rows()));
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
    return batch.with_offset(offset_index(offset));
  }

  ProductKernels<Real> products_;
  Index terms_;
  Index stride_;
  Index rank_stride_ = 0;
  std::vector<Real> signs_;
  std::map<BoxOffset, std::pair<Packed<Real>, Packed<Real>>> operators_;
  std::mutex taking_;
  Buffer<Real> multipoles_;
  std::vector<Scratch> scratch_;
};

}  // namespace

Translators make_compressed_translators(const TranslatorSetup& setup, bool single, bool has_top) {
  auto in_floats = single ? std::make_unique<CompressedTranslator<float>>(setup) : nullptr;
  auto in_doubles = !single || has_top ? std::make_unique<CompressedTranslator<double>>(setup) : nullptr;
  compress_m2l(setup.method, setup.fit, [&](const BoxOffset& offset, const ThinFactors& factors) {
    if (in_floats) in_floats->take(offset, factors);
    if (in_doubles) in_doubles->take(offset, factors);
  });
  if (single) return {std::move(in_floats), std::move(in_doubles)};
  return {std::move(in_doubles), nullptr};
}

}  // namespace roofbeam::fmm::cpu
