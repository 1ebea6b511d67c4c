#include "miniapps/ci/cpu/kernels/vector_kernels.hpp"

#include <algorithm>

#include "common/simd/single_vector.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::ci::cpu::ROOFBEAM_TARGET {
namespace {

using namespace simd::ROOFBEAM_TARGET;

struct [[gnu::may_alias]] Single {
  float value;
};

/// Two vectors at a time hide the latency of a sum.
constexpr Index strip = 2 * lanes;

ROOFBEAM_INLINE Index end_of_strips(Range chunk) { return chunk.end - chunk.size() % strip; }

/// The chunk's first entry in half an array.
ROOFBEAM_INLINE Single* singles_of(const StoredVector& half, Range chunk) {
  return reinterpret_cast<Single*>(half.array + chunk.begin) +
         (half.packing == Packing::second_half ? chunk.size() : 0);
}

template <Index Count>
void add_some_dots(double* const* some, const double* x, Range chunk, double* sums) {
  std::array<std::array<Vector, 2>, Count> parts{};
  const Index end = end_of_strips(chunk);
  for (Index at = chunk.begin; at < end; at += strip) {
    ROOFBEAM_UNROLL
    for (Index k = 0; k < Count; ++k) {
      parts[k][0] += load(some[k] + at) * load(x + at);
      parts[k][1] += load(some[k] + at + lanes) * load(x + at + lanes);
    }
  }
  ROOFBEAM_UNROLL
  for (Index k = 0; k < Count; ++k) sums[k] += sum_of_lanes(parts[k][0] + parts[k][1]);
  for (Index at = end; at < chunk.end; ++at) {
    for (Index k = 0; k < Count; ++k) sums[k] += some[k][at] * x[at];
  }
}

void add_dots(std::span<double* const> some, const double* x, Range chunk, double* sums) {
  Index k = 0;
  for (; k + vector_streams <= std::ssize(some); k += vector_streams)
    add_some_dots<vector_streams>(&some[k], x, chunk, sums + k);
  for (; k < std::ssize(some); ++k) add_some_dots<1>(&some[k], x, chunk, sums + k);
}

template <Index Count>
void subtract_some(double* const* some, const double* multiples, Range chunk, double* y) {
  std::array<const double*, Count> from{};
  std::array<double, Count> factors{};
  std::copy_n(some, Count, from.begin());
  std::copy_n(multiples, Count, factors.begin());
  Index at = chunk.begin;
  for (; at + lanes <= chunk.end; at += lanes) {
    Vector value = load(y + at);
    ROOFBEAM_UNROLL
    for (Index k = 0; k < Count; ++k) value -= factors[k] * load(from[k] + at);
    store(y + at, value);
  }
  for (; at < chunk.end; ++at) {
    for (Index k = 0; k < Count; ++k) y[at] -= factors[k] * from[k][at];
  }
}

void subtract(std::span<double* const> some, const double* multiples, Range chunk, double* y) {
  Index k = 0;
  for (; k + vector_streams <= std::ssize(some); k += vector_streams)
    subtract_some<vector_streams>(&some[k], multiples + k, chunk, y);
  for (; k < std::ssize(some); ++k) subtract_some<1>(&some[k], multiples + k, chunk, y);
}

double advance(const RecurrenceStep& step, Range chunk, double* y) {
  const double of_product = step.factors[0];
  const double of_current = step.factors[1];
  const double of_previous = step.previous == nullptr ? 0 : step.factors[2];
  const double* const current = step.current;
  const double* const previous = step.previous == nullptr ? current : step.previous;
  Single* const copy = step.copy ? singles_of(*step.copy, chunk) : nullptr;
  std::array<Vector, 2> squares{};
  const Index end = end_of_strips(chunk);
  for (Index first = chunk.begin; first < end; first += strip) {
    ROOFBEAM_UNROLL
    for (Index part = 0; part < 2; ++part) {
      const Index at = first + part * lanes;
      const Vector before = load(previous + at);
      const Vector next = of_product * load(y + at) + of_current * load(current + at) + of_previous * before;
      store(y + at, next);
      squares[part] += next * next;
      if (copy != nullptr) store_narrowed(&copy[at - chunk.begin].value, before);
    }
  }
  double square = sum_of_lanes(squares[0] + squares[1]);
  for (Index at = end; at < chunk.end; ++at) {
    y[at] = of_product * y[at] + of_current * current[at] + of_previous * previous[at];
    square += y[at] * y[at];
    if (copy != nullptr) copy[at - chunk.begin].value = static_cast<float>(previous[at]);
  }
  return square;
}

ROOFBEAM_INLINE std::array<Vector, 2> strip_of(const StoredVector& vector, Range chunk, Index at) {
  if (vector.packing == Packing::whole) return {load(vector.array + at), load(vector.array + at + lanes)};
  const Single* const singles = singles_of(vector, chunk) + (at - chunk.begin);
  return {load_widened(&singles[0].value), load_widened(&singles[lanes].value)};
}

/// A strip of some vectors stays in registers, while the same strip of every sum goes past.
template <Index Count>
void add_to_strips(const VectorSums& rotation, Index first, Range chunk, double* sums) {
  const Index all = std::ssize(rotation.from);
  const Index count = std::ssize(rotation.to);
  const Index end = end_of_strips(chunk);
  for (Index at = chunk.begin; at < end; at += strip) {
    std::array<std::array<Vector, 2>, Count> values;
    ROOFBEAM_UNROLL
    for (Index k = 0; k < Count; ++k) values[k] = strip_of(rotation.from[first + k], chunk, at);
    const double* weights = rotation.weights + first;
    for (Index c = 0; c < count; ++c, weights += all, sums += strip) {
      Vector low = first == 0 ? Vector{} : load(sums);
      Vector high = first == 0 ? Vector{} : load(sums + lanes);
      ROOFBEAM_UNROLL
      for (Index k = 0; k < Count; ++k) {
        low += weights[k] * values[k][0];
        high += weights[k] * values[k][1];
      }
      store(sums, low);
      store(sums + lanes, high);
    }
  }
}

double sum_at(const VectorSums& rotation, Index sum, Range chunk, Index at) {
  const double* weight = rotation.weights + sum * std::ssize(rotation.from);
  double value = 0;
  for (const StoredVector& vector : rotation.from) {
    value +=
        *weight++ * (vector.packing == Packing::whole ? vector.array[at]
                                                      : singles_of(vector, chunk)[at - chunk.begin].value);
  }
  return value;
}

void rotate(const VectorSums& rotation, Range chunk, double* room) {
  constexpr Index group = 6;
  const Index all = std::ssize(rotation.from);
  const Index count = std::ssize(rotation.to);
  Index first = 0;
  for (; first + group <= all; first += group) add_to_strips<group>(rotation, first, chunk, room);
  for (; first + 2 <= all; first += 2) add_to_strips<2>(rotation, first, chunk, room);
  if (first < all) add_to_strips<1>(rotation, first, chunk, room);
  const Index end = end_of_strips(chunk);
  for (Index at = end; at < chunk.end; ++at) {
    for (Index c = 0; c < count; ++c) room[(at - chunk.begin) * count + c] = sum_at(rotation, c, chunk, at);
  }
  // Only now, since a sum may take the place of what it is made from.
  for (Index c = 0; c < count; ++c) {
    double* const to = rotation.to[c];
    for (Index at = chunk.begin; at < end; at += strip) {
      const double* const sums = room + (at - chunk.begin) * count + c * strip;
      store(to + at, load(sums));
      store(to + at + lanes, load(sums + lanes));
    }
    for (Index at = end; at < chunk.end; ++at) to[at] = room[(at - chunk.begin) * count + c];
  }
}

}  // namespace

VectorKernels vector_kernels() { return {add_dots, subtract, advance, rotate}; }

}  // namespace roofbeam::ci::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
