#include "miniapps/combi/app/inspection.hpp"

#include <cmath>
#include <random>

#include "common/parallel/loops.hpp"

namespace roofbeam::combi {
namespace {

constexpr Index points_in_a_subspace = 8;

/// Each as a portion of one index.
std::vector<Portion> sample_points(const Scheme& scheme) {
  std::mt19937_64 random(1);
  std::vector<Portion> points;
  for (const Level& level : scheme.levels()) {
    for (Index i = 0; i < points_in_a_subspace; ++i) {
      Portion& point = points.emplace_back();
      for (std::size_t a = 0; a < level.size(); ++a) {
        const AxisLevels& axis = scheme.axes()[a];
        const Index index =
            axis.index(level[a], static_cast<Index>(random() % axis.within(axis.whole(), level[a]).size()));
        point.push_back({index, index + 1});
      }
    }
  }
  return points;
}

double value_at(const FieldPart& field, const Portion& point) {
  Index offset = 0;
  for (std::size_t axis = 0; axis < point.size(); ++axis)
    offset += field.points[axis]->position(point[axis].begin) * field.strides[axis];
  return field.values[offset];
}

struct SumAndLargest {
  double sum = 0;
  double largest = 0;
};

void take_in(const double* values, Index count, SumAndLargest& found) {
  // Several of each, so that no addition waits for the one before.
  constexpr Index ways = 8;
  std::array<double, ways> sums{};
  std::array<double, ways> largest{};
  Index i = 0;
  for (; i + ways <= count; i += ways) {
#pragma omp simd
    for (Index way = 0; way < ways; ++way) {
      sums[way] += values[i + way];
      largest[way] = std::max(std::abs(values[i + way]), double{largest[way]});
    }
  }
  for (Index way = 0; way < ways && i > 0; ++way)
    found = {found.sum + sums[way], std::max(found.largest, largest[way])};
  for (; i < count; ++i) found = {found.sum + values[i], std::max(found.largest, std::abs(values[i]))};
}

/// Sums go in pieces of a fixed size, so that they are accurate and the same on any number of threads.
constexpr Index piece_values = 4096;

struct GridPieces {
  int member;
  StridedBox values;
  std::vector<SumAndLargest> pieces;
};

void measure_pieces(std::span<GridPieces> grids) {
  const auto pieces_of = [](const GridPieces& grid) { return std::ssize(grid.pieces); };
  Index all = 0;
  for (const GridPieces& grid : grids) all += pieces_of(grid);
  share_among_threads(all, ceil_div(values_worth_a_task, piece_values), [&](Range mine, int /*thread*/) {
    for_each_share(grids, pieces_of, mine, [](GridPieces& grid, Range pieces) {
      for (Index piece = pieces.begin; piece < pieces.end; ++piece) {
        SumAndLargest found;
        for_each_run(
            grid.values,
            common_part(Range{piece * piece_values, (piece + 1) * piece_values}, {0, grid.values.size()}),
            [&](const double* values, Index count) { take_in(values, count, found); });
        grid.pieces[piece] = found;
      }
    });
  });
}

SumAndLargest sum_and_largest(std::span<const SumAndLargest> pieces) {
  long double sum = 0;
  double largest = 0;
  for (const SumAndLargest& piece : pieces) {
    sum += piece.sum;
    largest = std::isfinite(piece.sum) ? std::max(largest, piece.largest) : HUGE_VAL;
  }
  return {static_cast<double>(sum), largest};
}

void compare_at_points(Combiner& combiner, const Separable& expected, Inspection& found) {
  const Scheme& scheme = combiner.plan().scheme();
  const Portion portion = combiner.own().seat().portion();
  const std::vector<Portion> points = sample_points(scheme);
  std::vector<double> extremes(2 * points.size(),
                               -HUGE_VAL);  // The greatest value, and the greatest of its negative.
  const auto holds = [](Range own, Range index) { return own.begin <= index.begin && index.begin < own.end; };
  combiner.own().for_each_grid([&](const Grid& grid) {
    for (const int subspace : scheme.below(grid.member())) {
      for (Index i = subspace * points_in_a_subspace; i < (subspace + 1) * points_in_a_subspace; ++i) {
        if (!std::ranges::equal(portion, points[i], holds)) continue;
        const double value = value_at(grid.field(), points[i]);
        extremes[2 * i] = std::max(extremes[2 * i], value);
        extremes[2 * i + 1] = std::max(extremes[2 * i + 1], -value);
      }
    }
  });
  combiner.membership().all.all_reduce(extremes, Reduction::max);
  std::vector<double> at(scheme.dimensions());
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (std::size_t a = 0; a < at.size(); ++a)
      at[a] = std::ldexp(static_cast<double>(points[i][a].begin), -scheme.axes()[a].finest);
    found.disagreement = std::max(found.disagreement, std::abs(extremes[2 * i] + extremes[2 * i + 1]));
    found.deviation = std::max(found.deviation, std::abs(extremes[2 * i] - expected.at(at)));
  }
}

}  // namespace

Inspection inspect(Combiner& combiner, const Separable& expected) {
  const Scheme& scheme = combiner.plan().scheme();
  Inspection found;
  const bool sees_all = combiner.own().is_on_host();
  std::vector<GridPieces> grids;
  combiner.own().for_each_grid([&](const Grid& grid) {
    const StridedBox values = grid.own_values();
    grids.push_back(
        {grid.member(), values, std::vector<SumAndLargest>(ceil_div(values.size(), piece_values))});
    if (!sees_all) measure_pieces(std::span(grids).last(1));
  });
  if (sees_all) measure_pieces(grids);
  for (const GridPieces& grid : grids) {
    const auto [sum, largest] = sum_and_largest(grid.pieces);
    found.largest = std::max(found.largest, largest);
    found.mean += scheme.coefficients()[grid.member] * sum / real(scheme.grid_points(grid.member));
  }
  found.largest = combiner.membership().all.reduced(found.largest, Reduction::max);
  found.mean = combiner.membership().all.reduced(found.mean, Reduction::sum);
  compare_at_points(combiner, expected, found);
  return found;
}

}  // namespace roofbeam::combi
