#include "miniapps/ci/cpu/vector_operations.hpp"

#include <algorithm>

namespace roofbeam::ci::cpu {
namespace {

/// Threads share a slice in whole cache lines of floats, and whole turns of the kernels' loops.
constexpr Index entries_in_a_grain = 64;

/// So many values for each thread, on cache lines of its own.
class ThreadValues {
 public:
  ThreadValues(int threads, Index size) : threads_(threads), stride_(round_up(size, cache_line_doubles)) {
    values_.hold(threads * stride_);
  }

  double* of(int thread) const { return values_.data() + thread * stride_; }

  std::vector<double> sums_of_first(Index count) const {
    std::vector<double> sums(count);
    for (int thread = 0; thread < threads_; ++thread)
      std::ranges::transform(sums, std::span(of(thread), sums.size()), sums.begin(), std::plus());
    return sums;
  }

 private:
  int threads_;
  Index stride_;
  Buffer<double> values_;
};

/// Of the states that lie in some rows of one sector, and in a block of their columns. `x` starts with the
/// first of the states.
void add_occupations(const Basis& basis, Range some_rows, Range block, Range states, const double* x,
                     double* of_columns, double* occupations) {
  const Index first_column = basis.side(rows).sector(some_rows.begin).partners.begin;
  std::fill_n(of_columns, block.size(), 0.0);
  for (Index row = some_rows.begin; row < some_rows.end; ++row) {
    const Index start = basis.row_starts()[row] + block.begin - first_column;
    const Range own = common_part(states, {start, start + block.size()});
    double of_row = 0;
#pragma omp simd reduction(+ : of_row)
    for (Index at = own.begin; at < own.end; ++at) {
      const double weight = x[at - states.begin] * x[at - states.begin];
      of_row += weight;
      of_columns[at - start] += weight;
    }
    basis.side(rows).add_to_orbits(row, of_row, occupations);
  }
  for (Index column = block.begin; column < block.end; ++column)
    basis.side(columns).add_to_orbits(column, of_columns[column - block.begin], occupations);
}

}  // namespace

ROOFBEAM_DISPATCH(VectorKernels, vector_kernels)

template <class Body>
std::vector<double> VectorOperations::over_chunks(const Region& region, Work per_entry, Index summed,
                                                  Index spare, const Body& body) const {
  const Index length = plan_.cached.entries;
  const ThreadValues values(threads_for_slice(), summed + spare);
  region.parallel(threads_for_slice(), [&](Worker& worker) {
    double* const own_values = values.of(worker.index());
    std::fill_n(own_values, summed, 0.0);
    const Range own = worker.share({0, slice_.size()}, entries_in_a_grain);
    for (Index first = own.begin; first < own.end; first += length)
      body(Range{first, std::min(own.end, first + length)}, own_values);
    worker.count(own.size() * per_entry);
  });
  return values.sums_of_first(summed);
}

void VectorOperations::set_random(const Region& region, Index seed, double* y) {
  over_chunks(region, {.bytes = double_bytes}, 0, 0, [&](Range chunk, double*) {
    for (Index at = chunk.begin; at < chunk.end; ++at) y[at] = random_entry(seed, slice_.begin + at);
  });
}

void VectorOperations::copy(const Region& region, const double* x, double* y, Index count) {
  region.parallel(threads_for(count), [&](Worker& worker) {
    const Range own = worker.share({0, count}, cache_line_doubles);
    std::copy_n(x + own.begin, own.size(), y + own.begin);
    worker.count({.bytes = 2 * double_bytes * own.size()});
  });
}

void VectorOperations::sum(const Region& region, std::span<const Summand> summands, double* y) {
  region.parallel(threads_for_slice(), [&](Worker& worker) {
    const Range own = worker.share(slice_, cache_line_doubles);
    Index sums = 0;
    for (Index first = own.begin; first < own.end; first += plan_.cached.sums) {
      const Range some{first, std::min(own.end, first + plan_.cached.sums)};
      std::fill_n(y + (first - slice_.begin), some.size(), 0.0);
      for (const auto& [states, values] : summands) {
        const Range both = common_part(some, states);
        for (Index at = both.begin; at < both.end; ++at) y[at - slice_.begin] += values[at - states.begin];
        sums += both.size();
      }
    }
    worker.count({sums, double_bytes * (sums + own.size())});
  });
}

void VectorOperations::scale(const Region& region, double factor, double* y) {
  over_chunks(region, {1, 2 * double_bytes}, 0, 0, [=](Range chunk, double*) {
    for (Index at = chunk.begin; at < chunk.end; ++at) y[at] *= factor;
  });
}

std::vector<double> VectorOperations::dots(const Region& region, SomeVectors some, SomeVectors others) {
  const Index count = std::ssize(some);
  const Index pairs = count * std::ssize(others);
  const Work work = work_of_dots(count, std::ssize(others));
  return over_chunks(region, work, pairs, 0, [&](Range chunk, double* sums) {
    for (Index k = 0; k < count; k += vector_streams) {
      const SomeVectors few = some.subspan(k, std::min(vector_streams, count - k));
      for (Index i = 0; i < std::ssize(others); ++i)
        kernels_.add_dots(few, others[i], chunk, sums + i * count + k);
    }
  });
}

std::vector<double> VectorOperations::subtract(const Region& region, SomeVectors some,
                                               std::span<const double> multiples, SomeVectors others) {
  const Index count = std::ssize(some);
  const Index targets = std::ssize(others);
  const Work work = work_of_subtracting(count, targets);
  return over_chunks(region, work, targets, 0, [&](Range chunk, double* squares) {
    for (Index k = 0; k < count; k += vector_streams) {
      const SomeVectors few = some.subspan(k, std::min(vector_streams, count - k));
      for (Index i = 0; i < targets; ++i) kernels_.subtract(few, &multiples[i * count + k], chunk, others[i]);
    }
    for (Index i = 0; i < targets; ++i)
      kernels_.add_dots(others.subspan(i, 1), others[i], chunk, squares + i);
  });
}

double VectorOperations::advance(const Region& region, const RecurrenceStep& step, double* y) {
  return over_chunks(region, step.work_of_an_entry(), 1, 0,
                     [&](Range chunk, double* square) { *square += kernels_.advance(step, chunk, y); })
      .front();
}

void VectorOperations::rotate(const Region& region, std::span<const StoredVector> from,
                              std::span<const double> weights, SomeVectors to) {
  over_chunks(region, work_of_rotating(from, std::ssize(to)), 0, std::ssize(to) * plan_.cached.entries,
              [&](Range chunk, double* room) { kernels_.rotate({from, weights.data(), to}, chunk, room); });
}

std::vector<double> VectorOperations::occupations(const Region& region, const double* x) {
  const Basis& basis = plan_.structure.basis;
  const Index orbits = plan_.problem.space.size();
  const Index length = plan_.cached.entries;
  const ThreadValues values(threads_for_slice(), orbits + length);
  region.parallel(threads_for_slice(), [&](Worker& worker) {
    double* const sums = values.of(worker.index());
    std::fill_n(sums, orbits, 0.0);
    const Range own = worker.share(slice_);
    if (own.empty()) return;
    const Range own_rows{basis.row_of(own.begin), basis.row_of(own.end - 1) + 1};
    for (const Sector& sector : basis.side(rows).sectors) {
      const Range some_rows = common_part(sector.determinants, own_rows);
      if (some_rows.empty()) continue;
      for (Index first = sector.partners.begin; first < sector.partners.end; first += length) {
        add_occupations(basis, some_rows, {first, std::min(sector.partners.end, first + length)}, own,
                        x + (own.begin - slice_.begin), sums + orbits, sums);
      }
    }
    worker.count({.bytes = own.size() * double_bytes});
  });
  return values.sums_of_first(orbits);
}

}  // namespace roofbeam::ci::cpu
