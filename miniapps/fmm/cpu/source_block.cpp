#include "miniapps/fmm/cpu/source_block.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace roofbeam::fmm::cpu {

Position around_origin(const double* point, double period) {
  Position at{};
  for (int axis = 0; axis < 3; ++axis) {
    const double x = std::abs(point[axis]) <= period ? point[axis] : std::fmod(point[axis], period);
    at[axis] = x - period * (static_cast<double>(x > period / 2) - static_cast<double>(x < -period / 2));
  }
  return at;
}

int SortedSources::key_of(const Position& at) const {
  const auto cell = [&](int axis, Index cells) {
    return std::min(cells - 1, static_cast<Index>((at[axis] / period_ + 0.5) * real(cells)));
  };
  const Index y = cell(1, rods_across * finer);
  const Index z = cell(2, rods_across * finer);
  const Index rod = z / finer * rods_across + y / finer;
  return static_cast<int>(((rod * cells_in_a_rod + cell(0, cells_in_a_rod)) * finer + z % finer) * finer +
                          y % finer);
}

void SortedSources::take(std::span<const double> rows) {
  const auto place = [&](std::size_t i) { return Position{rows[4 * i], rows[4 * i + 1], rows[4 * i + 2]}; };
  keys_.resize(rows.size() / 4);
  starts_.assign(rods * cells_in_a_rod * finer * finer + 1, 0);
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    keys_[i] = key_of(place(i));
    ++starts_[keys_[i]];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (std::size_t i = 0; i < keys_.size(); ++i) block_.set(--starts_[keys_[i]], place(i), rows[4 * i + 3]);
}

Points SortedSources::run(Index rod, Range cells) const {
  const auto start = [&](Index cell) {
    return Index{starts_[(rod * cells_in_a_rod + cell) * finer * finer]};
  };
  return block_.points({start(cells.begin), start(cells.end)});
}

std::array<Points, 2> SortedSources::near(const Position& at, double reach, Index rod) const {
  constexpr double for_rounding = 1e-12;
  double square = reach * reach + for_rounding;
  for (const auto& [axis, place] : {std::pair{1, rod % rods_across}, {2, rod / rods_across}}) {
    const double apart = std::abs(at[axis] / period_ + 0.5 - (real(place) + 0.5) / rods_across);
    const double gap = std::max(0.0, std::min(apart, 1 - apart) - 0.5 / rods_across);
    square -= gap * gap;
  }
  if (square <= 0) return {};
  // Counted from one period below the cube.
  const auto cell_at = [&](double away) {
    return static_cast<Index>((at[0] / period_ + 1.5 + away) * cells_in_a_rod);
  };
  const Index lowest = cell_at(-std::sqrt(square));
  const Index first = lowest % cells_in_a_rod;
  const Index end = first + cell_at(std::sqrt(square)) + 1 - lowest;
  return {run(rod, {first, std::min(end, cells_in_a_rod)}),
          run(rod, {0, std::max<Index>(0, end - cells_in_a_rod)})};
}

}  // namespace roofbeam::fmm::cpu
