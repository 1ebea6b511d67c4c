#pragma once

// M2L, by any of the methods. A multipole is first converted to the method's own form, once. Then a chunk of
// target boxes takes all its sources offset by offset, so that each operator serves many pairs.

#include <memory>
#include <vector>

#include "common/base/work.hpp"
#include "miniapps/fmm/cpu/kernels/kernels.hpp"
#include "miniapps/fmm/cpu/operator_layout.hpp"
#include "miniapps/fmm/plan/operators/compression.hpp"

namespace roofbeam::fmm::cpu {

/// The well-separated pairs of a chunk, by their offset's index. A target is in each list at most once.
struct PairBatch {
  struct Pair {
    int target;  ///< In the chunk.
    int source;  ///< Its slot.
  };

  Index targets = 0;
  std::array<int, offset_count> counts{};
  std::array<std::array<Pair, most_chunk_boxes>, offset_count> pairs;

  std::span<const Pair> with_offset(int index) const { return std::span(pairs[index]).first(counts[index]); }
};

class Translator {
 public:
  virtual ~Translator() = default;

  /// Makes room for this many multipoles and threads.
  virtual void reserve(Index slots, int threads) = 0;
  /// Converts at most a chunk of multipoles. `multipoles` is the row of the first.
  virtual Work convert(const double* multipoles, Range slots, int thread) = 0;
  /// Sets the chunk's local expansions.
  virtual Work translate(const PairBatch& batch, double* locals, int thread) = 0;
};

/// The rows of the pairs with one offset, as the kernels take them.
template <class Real>
struct PairRows {
  std::array<const Real*, most_chunk_boxes> from;
  std::array<Real*, most_chunk_boxes> to;
  Index count = 0;

  void assign(std::span<const PairBatch::Pair> pairs, const Real* sources, Real* targets, Index stride) {
    count = std::ssize(pairs);
    for (Index i = 0; i < count; ++i) {
      from[i] = sources + pairs[i].source * stride;
      to[i] = targets + pairs[i].target * stride;
    }
  }
};

struct TranslatorSetup {
  const Kernels& kernels;
  ExpansionMethod method;
  const Harmonics& harmonics;
};

struct Translators {
  std::unique_ptr<Translator> usual;
  std::unique_ptr<Translator> of_top;  ///< In double precision, if the plan has levels for that.
  TakeFactors take_factors;            ///< Writes a compressed operator into the table.
};

Translators make_compressed_translators(const TranslatorSetup& setup, bool single, bool has_top,
                                        OperatorLayout& layout);
std::unique_ptr<Translator> make_fft_translator(const TranslatorSetup& setup);
std::unique_ptr<Translator> make_taylor_translator(const TranslatorSetup& setup);

}  // namespace roofbeam::fmm::cpu
