#include "miniapps/ci/cuda/vector_operations.hpp"

#include <cmath>
#include <numeric>

#include "common/gpu/stream.hpp"

namespace roofbeam::ci::cuda {
namespace {

FewVectors few_from(Operations::SomeVectors some, Index first, const double* multiples = nullptr) {
  FewVectors few{.count = to_int(std::min<Index>(vectors_at_once, std::ssize(some) - first))};
  std::copy_n(some.begin() + first, few.count, few.arrays.begin());
  if (multiples != nullptr) std::copy_n(multiples + first, few.count, few.multiples.begin());
  return few;
}

}  // namespace

SliceOperations::SliceOperations(const Plan& plan, Index rank)
    : plan_(plan), slice_(plan.teams.slice(rank)), row_starts_(plan.structure.basis.row_starts()) {
  std::vector<std::int32_t> first_columns;
  for (const Sector& sector : plan.structure.basis.side(rows).sectors)
    first_columns.resize(sector.determinants.end, to_int(sector.partners.begin));
  first_columns_.assign(first_columns);
}

Index SliceOperations::most_blocks() const {
  constexpr Index threads_of_a_multiprocessor = 2048;
  return plan_.target.gpu.multiprocessors * threads_of_a_multiprocessor / vector_threads;
}

EntryPass SliceOperations::pass_over(Index entries) const {
  constexpr Index least_of_a_thread = 4;
  return {entries, std::min(most_blocks(), ceil_div(entries, least_of_a_thread * vector_threads))};
}

EntryPass SliceOperations::summing_pass(Index first_sum) const {
  EntryPass pass = pass_over(slice_.size());
  pass.partials = partials_.data() + first_sum * pass.blocks;
  return pass;
}

std::vector<double> SliceOperations::fetch_sums(Index count) const {
  const Index blocks = pass_over(slice_.size()).blocks;
  const std::vector<double> partials = gpu::fetch(partials_.data(), count * blocks);
  std::vector<double> sums(count);
  for (Index k = 0; k < count; ++k)
    sums[k] = std::accumulate(partials.begin() + k * blocks, partials.begin() + (k + 1) * blocks, 0.0);
  return sums;
}

void SliceOperations::sum(const Region& region, std::span<const Summand> summands, double* y) {
  gpu::clear(y, slice_.size() * double_bytes);
  region.count({.bytes = slice_.size() * double_bytes});
  for (const auto& [states, values] : summands) {
    scale_and_add(pass_over(states.size()), 1, values, y + (states.begin - slice_.begin));
    region.count(states.size() * Work{1, double_bytes});
  }
}

void SliceOperations::set_random(const Region& region, Index seed, double* y) {
  fill_randomly(pass_over(slice_.size()), seed, slice_.begin, y);
  region.count({.bytes = slice_.size() * double_bytes});
}

void SliceOperations::copy(const Region& region, const double* x, double* y, Index count) {
  memory().copy(x, y, count * double_bytes);
  region.count({.bytes = 2 * count * double_bytes});
}

void SliceOperations::scale(const Region& region, double factor, double* y) {
  scale_and_add(pass_over(slice_.size()), factor, nullptr, y);
  region.count(slice_.size() * Work{1, 2 * double_bytes});
}

std::vector<double> SliceOperations::dots(const Region& region, SomeVectors some, SomeVectors others) {
  const Index count = std::ssize(some);
  // A launch stores all its sums. The next one overwrites those beyond its vectors.
  make_room_for_sums(count * std::ssize(others) + vectors_at_once);
  for (Index i = 0; i < std::ssize(others); ++i) {
    for (Index first = 0; first < count; first += vectors_at_once)
      sum_products(summing_pass(i * count + first), few_from(some, first), others[i]);
  }
  region.count(slice_.size() * work_of_dots(count, std::ssize(others)));
  return fetch_sums(count * std::ssize(others));
}

std::vector<double> SliceOperations::subtract(const Region& region, SomeVectors some,
                                              std::span<const double> multiples, SomeVectors others) {
  const Index count = std::ssize(some);
  make_room_for_sums(std::ssize(others));
  for (Index i = 0; i < std::ssize(others); ++i) {
    for (Index first = 0; first < std::max<Index>(1, count); first += vectors_at_once)
      subtract_multiples(summing_pass(i), few_from(some, first, multiples.data() + i * count), others[i]);
  }
  region.count(slice_.size() * work_of_subtracting(count, std::ssize(others)));
  return fetch_sums(std::ssize(others));
}

double SliceOperations::advance(const Region& region, const RecurrenceStep& step, double* y) {
  make_room_for_sums(1);
  advance_recurrence(summing_pass(0), step, y);
  region.count(slice_.size() * step.work_of_an_entry());
  return fetch_sums(1).front();
}

void SliceOperations::rotate(const Region& region, std::span<const StoredVector> from,
                             std::span<const double> weights, SomeVectors to) {
  // The sums that wait stay in the cache, unless that would leave a multiprocessor without a block.
  const GpuTraits& gpu = plan_.target.gpu;
  const Index of_a_block = std::max<Index>(1, std::ssize(to)) * vector_threads;
  EntryPass pass = pass_over(slice_.size());
  pass.blocks =
      std::min(pass.blocks, std::max(gpu.multiprocessors, gpu.cache_bytes / 4 / double_bytes / of_a_block));
  sources_.assign(from);
  weights_.assign(weights);
  targets_.assign(to);
  rotate_entries(pass, {sources_.data(), to_int(from.size()), weights_.data(), targets_.data(),
                        to_int(to.size()), waiting_.hold(pass.blocks * of_a_block)});
  region.count(slice_.size() * work_of_rotating(from, std::ssize(to)));
}

std::vector<double> SliceOperations::occupations(const Region& region, const double* x) {
  const Basis& basis = plan_.structure.basis;
  make_room_for_sums(vectors_at_once);
  sum_products(summing_pass(0), {.arrays = {x}, .count = 1}, x);
  const double whole = fetch_sums(1).front();
  std::vector<double> occupations(plan_.problem.space.size());
  if (whole == 0) return occupations;

  // In integers, whose sums have no order.
  const double unit = std::ldexp(whole, -62);
  const Index determinants = basis.side(rows).size() + basis.side(columns).size();
  const gpu::Room<std::int64_t> squares(determinants);
  gpu::clear(squares.data(), determinants * Index{sizeof(std::int64_t)});
  add_squares(x, slice_, rows_view(), 1 / unit, squares.data(), squares.data() + basis.side(rows).size(),
              most_blocks());
  const std::vector<std::int64_t> found = gpu::fetch(squares.data(), determinants);
  for (auto next = found.begin(); const int which : {rows, columns}) {
    for (Index determinant = 0; determinant < basis.side(which).size(); ++determinant)
      basis.side(which).add_to_orbits(determinant, unit * real(*next++), occupations.data());
  }
  region.count({.bytes = slice_.size() * double_bytes});
  return occupations;
}

}  // namespace roofbeam::ci::cuda
