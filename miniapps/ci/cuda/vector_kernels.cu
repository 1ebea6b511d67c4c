#include "common/gpu/sums.hpp"
#include "miniapps/ci/cuda/vector_kernels.hpp"

namespace roofbeam::ci::cuda {
namespace {

template <class Visit>
ROOFBEAM_INLINE void for_own_entries(const EntryPass& pass, const Visit& visit) {
  for (Index i = gpu::global_index(); i < pass.entries; i += gpu::global_threads()) visit(i);
}

ROOFBEAM_INLINE float& single_at(const StoredVector& half, Index i) {
  return reinterpret_cast<float*>(half.array + i)[half.packing == Packing::second_half ? 1 : 0];
}

ROOFBEAM_KERNEL(vector_threads, 1) scale_entries(EntryPass pass, double factor, const double* x, double* y) {
  for_own_entries(pass, [&](Index i) { y[i] = factor * y[i] + (x != nullptr ? x[i] : 0); });
}

ROOFBEAM_KERNEL(vector_threads, 1) draw_entries(EntryPass pass, Index seed, Index first_state, double* y) {
  for_own_entries(pass, [&](Index i) { y[i] = random_entry(seed, first_state + i); });
}

ROOFBEAM_KERNEL(vector_threads, 1) multiply_entries(EntryPass pass, FewVectors few, const double* y) {
  std::array<double, vectors_at_once> sums{};
  for_own_entries(pass, [&](Index i) {
    const double own = y[i];
    ROOFBEAM_UNROLL
    for (int k = 0; k < vectors_at_once; ++k) {
      if (k < few.count) sums[k] += few.arrays[k][i] * own;
    }
  });
  gpu::store_block_sums(sums, pass.partials);
}

ROOFBEAM_KERNEL(vector_threads, 1) subtract_entries(EntryPass pass, FewVectors few, double* y) {
  std::array<double, 1> squares{};
  for_own_entries(pass, [&](Index i) {
    double own = y[i];
    ROOFBEAM_UNROLL
    for (int k = 0; k < vectors_at_once; ++k) {
      if (k < few.count) own -= few.multiples[k] * few.arrays[k][i];
    }
    y[i] = own;
    squares[0] += own * own;
  });
  gpu::store_block_sums(squares, pass.partials);
}

/// `copy` has no array if there is none to make.
ROOFBEAM_KERNEL(vector_threads, 1)
advance_entries(EntryPass pass, std::array<double, 3> factors, const double* current, const double* previous,
                StoredVector copy, double* y) {
  std::array<double, 1> squares{};
  for_own_entries(pass, [&](Index i) {
    const double before = previous != nullptr ? previous[i] : 0;
    const double next = factors[0] * y[i] + factors[1] * current[i] + factors[2] * before;
    if (copy.array != nullptr) single_at(copy, i) = static_cast<float>(before);
    y[i] = next;
    squares[0] += next * next;
  });
  gpu::store_block_sums(squares, pass.partials);
}

/// A sum may take the array of a source, so all wait until the last is known.
ROOFBEAM_KERNEL(vector_threads, 1) sum_entries(EntryPass pass, BasisChange rotation) {
  const auto waiting = [&](int sum) -> double& {
    return rotation.waiting[sum * gpu::global_threads() + gpu::global_index()];
  };
  for_own_entries(pass, [&](Index i) {
    for (int first = 0; first < rotation.sums; first += vectors_at_once) {
      std::array<double, vectors_at_once> sums{};
      for (int source = 0; source < rotation.sources; ++source) {
        const StoredVector from = rotation.from[source];
        const double value = from.packing == Packing::whole ? from.array[i] : single_at(from, i);
        ROOFBEAM_UNROLL
        for (int k = 0; k < vectors_at_once; ++k) {
          if (first + k < rotation.sums)
            sums[k] += rotation.weights[Index{first + k} * rotation.sources + source] * value;
        }
      }
      ROOFBEAM_UNROLL
      for (int k = 0; k < vectors_at_once; ++k) {
        if (first + k < rotation.sums) waiting(first + k) = sums[k];
      }
    }
    for (int sum = 0; sum < rotation.sums; ++sum) rotation.to[sum][i] = waiting(sum);
  });
}

gpu::LaunchShape shape_of_pass(const EntryPass& pass) {
  return {pass.blocks, vector_threads, gpu::shared_bytes_for_sums(vectors_at_once, vector_threads)};
}

}  // namespace

void scale_and_add(const EntryPass& pass, double factor, const double* x, double* y) {
  gpu::launch(scale_entries, shape_of_pass(pass), pass, factor, x, y);
}

void fill_randomly(const EntryPass& pass, Index seed, Index first_state, double* y) {
  gpu::launch(draw_entries, shape_of_pass(pass), pass, seed, first_state, y);
}

void sum_products(const EntryPass& pass, const FewVectors& few, const double* y) {
  gpu::launch(multiply_entries, shape_of_pass(pass), pass, few, y);
}

void subtract_multiples(const EntryPass& pass, const FewVectors& few, double* y) {
  gpu::launch(subtract_entries, shape_of_pass(pass), pass, few, y);
}

void advance_recurrence(const EntryPass& pass, const RecurrenceStep& step, double* y) {
  gpu::launch(advance_entries, shape_of_pass(pass), pass, step.factors, step.current, step.previous,
              step.copy.value_or(StoredVector()), y);
}

void rotate_entries(const EntryPass& pass, const BasisChange& rotation) {
  gpu::launch(sum_entries, shape_of_pass(pass), pass, rotation);
}

}  // namespace roofbeam::ci::cuda
