#include "miniapps/fmm/cpu/cell_order.hpp"

#include <algorithm>

#include "common/parallel/loops.hpp"
#include "miniapps/fmm/cpu/point_store.hpp"
#include "miniapps/fmm/cpu/source_block.hpp"

namespace roofbeam::fmm::cpu {

Index cell_of(const Position& at, double period) {
  Index cell = 0;
  for (int axis = 2; axis >= 0; --axis) {
    const auto along = static_cast<Index>((at[axis] / period + 0.5) * cells_across);
    cell = cell * cells_across + std::min(cells_across - 1, along);
  }
  return cell;
}

CellOrder::CellOrder(const Strided& sources, const Strided& charges, Range part, double period)
    : sources_(sources),
      charges_(charges),
      first_(part.begin),
      period_(period),
      starts_(cells_in_the_cube + 1) {
  constexpr Index worth_a_thread = 8192;
  Buffer<std::uint16_t> cells;
  cells.hold(part.size());
  std::vector<std::vector<int>> places(omp_get_max_threads());
  share_among_threads(part.size(), worth_a_thread, [&](Range mine, int thread) {
    places[thread].resize(cells_in_the_cube);
    for (Index i = mine.begin; i < mine.end; ++i) {
      cells[i] = static_cast<std::uint16_t>(cell_of(around_origin(sources[first_ + i], period), period));
      ++places[thread][cells[i]];
    }
  });
  std::erase(places, std::vector<int>());
  int place = 0;
  for (Index cell = 0; cell < cells_in_the_cube; ++cell) {
    for (std::vector<int>& of_thread : places) place += std::exchange(of_thread[cell], place);
    starts_[cell + 1] = place;
  }
  numbers_.hold(part.size());
  share_among_threads(part.size(), worth_a_thread, [&](Range mine, int thread) {
    for (Index i = mine.begin; i < mine.end; ++i) numbers_[places[thread][cells[i]]++] = to_int(i);
  });
}

std::vector<double> CellOrder::rows(Range places) const {
  std::vector<double> all(4 * places.size());
  double* row = all.data();
  for (Index i = places.begin; i < places.end; ++i, row += 4) {
    const Index ahead = first_ + numbers_[std::min(i + prefetch_distance, places.end - 1)];
    __builtin_prefetch(sources_[ahead]);
    __builtin_prefetch(charges_[ahead]);
    std::ranges::copy(around_origin(sources_[first_ + numbers_[i]], period_), row);
    row[3] = *charges_[first_ + numbers_[i]];
  }
  return all;
}

}  // namespace roofbeam::fmm::cpu
