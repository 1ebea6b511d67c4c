#include "miniapps/fmm/cuda/sorter.hpp"

#include <numeric>

#include "common/gpu/loops.hpp"
#include "miniapps/fmm/plan/tree_shape.hpp"

namespace roofbeam::fmm::cuda {
namespace {

constexpr int sorting_threads = 128;
constexpr int records_of_a_thread = 8;
constexpr int most_buckets = 1 << 3 * levels_in_a_pass;

ROOFBEAM_INLINE int digits_of(const InnerFaces& faces, const Position& at) {
  int digits = 0;
  for (int axis = 0; axis < 3; ++axis) {
    for (int level = levels_in_a_pass - 1, heap = 1; level >= 0; --level) {
      const int is_above = at[axis] >= faces[axis][heap] ? 1 : 0;
      digits |= is_above << (3 * level + axis);
      heap = 2 * heap + is_above;
    }
  }
  return digits;
}

/// A block counts in its own memory, and then takes its places in each bucket at once.
ROOFBEAM_KERNEL(sorting_threads, 1)
find_destinations(const SorterOnGpu::Portion* portions, const InnerFaces* faces, const Record* records,
                  int* counts, SorterOnGpu::Destination* destinations) {
  const SorterOnGpu::Portion portion = portions[gpu::block_index()];
  const int buckets = 1 << 3 * portion.levels;
  int* const of_block = gpu::shared_memory<int>();
  for (int bucket = gpu::thread_index(); bucket < buckets; bucket += sorting_threads) of_block[bucket] = 0;
  gpu::sync_block();
  const Index first = portion.records.begin + gpu::thread_index();
  std::array<SorterOnGpu::Destination, records_of_a_thread> mine{};
  ROOFBEAM_UNROLL
  for (Index turn = 0; turn < records_of_a_thread; ++turn) {
    const Index i = first + turn * sorting_threads;
    if (i >= portion.records.end) continue;
    const int bucket =
        digits_of(faces[portion.stretch], records[i].at) >> 3 * (levels_in_a_pass - portion.levels);
    mine[turn] = {bucket, gpu::atomic_add(of_block + bucket, 1)};
  }
  gpu::sync_block();
  for (int bucket = gpu::thread_index(); bucket < buckets; bucket += sorting_threads) {
    if (of_block[bucket] > 0)
      of_block[bucket] = gpu::atomic_add(counts + portion.first_bucket + bucket, of_block[bucket]);
  }
  gpu::sync_block();
  ROOFBEAM_UNROLL
  for (Index turn = 0; turn < records_of_a_thread; ++turn) {
    const auto [bucket, place] = mine[turn];
    if (const Index i = first + turn * sorting_threads; i < portion.records.end)
      destinations[i] = {portion.first_bucket + bucket, of_block[bucket] + place};
  }
}

ROOFBEAM_KERNEL(sorting_threads, 1)
move_records(const SorterOnGpu::Portion* portions, const SorterOnGpu::Destination* destinations,
             const Index* starts, const Record* from, Record* to) {
  const Range records = portions[gpu::block_index()].records;
  for (Index i = records.begin + gpu::thread_index(); i < records.end; i += sorting_threads)
    to[starts[destinations[i].bucket] + destinations[i].place] = from[i];
}

}  // namespace

void SorterOnGpu::sort_pass(const Region& region, const SortPass& pass, const Records& records) {
  constexpr Index longest = Index{sorting_threads} * records_of_a_thread;
  std::vector<Portion> portions;
  std::vector<InnerFaces> faces;
  for (const BoxStretch& stretch : pass.stretches) {
    const Range own = stretch.records[pass.set];
    for (Index first = own.begin; first < own.end; first += longest) {
      portions.push_back({{first, std::min(own.end, first + longest)},
                          to_int(faces.size()),
                          stretch.levels,
                          to_int(stretch.first_bucket)});
    }
    faces.push_back(inner_faces(pass.tree, pass.tree.nodes[stretch.node]));
    region.count({.bytes = own.size() * 3 * Index{sizeof(Record)}});
  }
  portions_.assign(portions);
  faces_.assign(faces);
  const Index buckets = std::ssize(pass.counts);
  gpu::clear(counts_.hold(buckets), buckets * Index{sizeof(int)});
  gpu::launch(find_destinations, {portions_.size(), sorting_threads, most_buckets * sizeof(int)},
              portions_.data(), faces_.data(), records.sorted.data(), counts_.data(),
              destinations_.hold(records.count));
  std::ranges::copy(gpu::fetch(counts_.data(), buckets), pass.counts.begin());
  for (const BoxStretch& stretch : pass.stretches) {
    const std::span counts = pass.counts.subspan(stretch.first_bucket, stretch.buckets());
    std::exclusive_scan(counts.begin(), counts.end(), &pass.starts[stretch.first_bucket],
                        stretch.records[pass.set].begin);
  }
  starts_.assign(pass.starts);
  gpu::launch(move_records, {portions_.size(), sorting_threads}, portions_.data(), destinations_.data(),
              starts_.data(), records.sorted.data(), records.spare.data());
}

void SorterOnGpu::widen_bounds(const Records& records, std::span<const Range> runs,
                               std::span<Bounds> bounds) {
  const LinedUpRuns::View all = runs_.assign(runs);
  const gpu::Table<Bounds> before(bounds);
  const gpu::Room<Bounds> after(all.count);
  const Bounds* const from = before.data();
  Bounds* const to = after.data();
  const Record* const sorted = records.sorted.data();
  gpu::for_each(all.count, [=] ROOFBEAM_ON_GPU(Index i) {
    Bounds mine = from[i];
    widen(mine, sorted, all.runs[i]);
    to[i] = mine;
  });
  std::ranges::copy(gpu::fetch(to, all.count), bounds.begin());
}

void SorterOnGpu::copy_back(const Region& region, const Records& records, std::span<const Range> runs) {
  const LinedUpRuns::View all = runs_.assign(runs);
  copy_runs(records.spare.data(), all, records.sorted.data(), nullptr);
  region.count({.bytes = all.items * 2 * Index{sizeof(Record)}});
}

}  // namespace roofbeam::fmm::cuda
