// M2L as two thin matrices for each offset. The 56 offsets without a negative component are stored, and a
// reflection gives the rest. It changes the signs of the rows and not of the matrices, so the pairs of all
// eight reflections go through a matrix together, and a short chunk costs little more for each box than a
// long one.

#include <algorithm>
#include <map>

#include "miniapps/fmm/cpu/translator.hpp"

namespace roofbeam::fmm::cpu {
namespace {

template <class Real>
class CompressedTranslator : public Translator {
 public:
  CompressedTranslator(const TranslatorSetup& setup, OperatorLayout& layout)
      : products_(products_of<Real>(setup.kernels)),
        terms_(setup.harmonics.terms()),
        stride_(row_stride(terms_)),
        signs_(8 * stride_) {
    std::transform(setup.harmonics.signs(0), setup.harmonics.signs(0) + 8 * stride_, signs_.begin(),
                   [](double sign) { return static_cast<Real>(sign); });
    for (int index = 0; index < offset_count; ++index) {
      const BoxOffset offset = offset_at(index);
      if (!is_well_separated(offset) || std::ranges::min(offset) < 0) continue;
      const auto [terms, rank] = setup.method.compression(offset);
      layout.add(operators_[offset].first, products_, terms, rank);
      layout.add(operators_[offset].second, products_, rank, terms);
      rank_stride_ = std::max(rank_stride_, row_stride(rank));
    }
  }

  /// Threads may call it at once.
  void take(const BoxOffset& offset, const ThinFactors& factors) {
    auto& [first, second] = operators_.at(offset);
    first.fill([&](Index i, Index j) { return factors.sources[j][i]; });
    second.fill(factors.targets);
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
    Block block(scratch, stride_, rank_stride_);
    Work work{.bytes = batch.targets * terms_ * (double_bytes + real_bytes)};
    for (const auto& [offset, pair] : operators_) {
      for (int reflection = 0; reflection < 8; ++reflection) {
        const std::span pairs = pairs_of(batch, offset, reflection);
        for (const auto [target, source] : pairs) {
          block.add(&multipoles_[source * stride_], &signs_[reflection * stride_], sums + target * stride_);
          if (block.count == rows_in_a_block) apply(pair.first.strips(), pair.second.strips(), block);
        }
        work.flops += std::ssize(pairs) * (pair.first.flops_for_a_row() + pair.second.flops_for_a_row());
      }
      if (block.count > 0) apply(pair.first.strips(), pair.second.strips(), block);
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

  /// Pairs that wait for one operator.
  struct Block {
    std::array<const Real*, rows_in_a_block> sources{}, signs{};
    std::array<Real*, rows_in_a_block> reflected{}, middle{}, targets{};
    Index count = 0;

    Block(Scratch& scratch, Index stride, Index rank_stride) {
      for (Index i = 0; i < rows_in_a_block; ++i) {
        reflected[i] = scratch.reflected.hold(rows_in_a_block * stride) + i * stride;
        middle[i] = scratch.middle.hold(rows_in_a_block * rank_stride) + i * rank_stride;
      }
    }
    void add(const Real* source, const Real* its_signs, Real* target) {
      sources[count] = source;
      signs[count] = its_signs;
      targets[count++] = target;
    }
  };

  void apply(const Strips<Real>& first, const Strips<Real>& second, Block& block) const {
    const Index count = std::exchange(block.count, 0);
    products_.scale_rows(block.sources.data(), count, first.depth, block.signs.data(),
                         block.reflected.data());
    products_.multiply(block.reflected.data(), count, first, block.middle.data(), false);
    products_.add_scaled_product(block.middle.data(), count, second, block.signs.data(),
                                 block.targets.data());
  }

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
  AlignedVector<Real> signs_;
  std::map<BoxOffset, std::pair<Packed<Real>, Packed<Real>>> operators_;
  Buffer<Real> multipoles_;
  std::vector<Scratch> scratch_;
};

}  // namespace

Translators make_compressed_translators(const TranslatorSetup& setup, bool single, bool has_top,
                                        OperatorLayout& layout) {
  auto in_floats = single ? std::make_unique<CompressedTranslator<float>>(setup, layout) : nullptr;
  auto in_doubles =
      !single || has_top ? std::make_unique<CompressedTranslator<double>>(setup, layout) : nullptr;
  const auto take = [floats = in_floats.get(), doubles = in_doubles.get()](const BoxOffset& offset,
                                                                           const ThinFactors& factors) {
    if (floats != nullptr) floats->take(offset, factors);
    if (doubles != nullptr) doubles->take(offset, factors);
  };
  if (single) return {std::move(in_floats), std::move(in_doubles), take};
  return {std::move(in_doubles), nullptr, take};
}

}  // namespace roofbeam::fmm::cpu
