#include <gtest/gtest.h>

#include <bit>
#include <complex>
#include <set>

#include "miniapps/fmm/cpu/crowds.hpp"
#include "miniapps/fmm/cpu/ewald.hpp"
#include "miniapps/fmm/cpu/reference_sums.hpp"
#include "miniapps/fmm/plan/operators/harmonics.hpp"
#include "miniapps/fmm/problem/built_in.hpp"
#include "tests/support/kernel_sets.hpp"
#include "tests/support/plain_ewald.hpp"
#include "tests/support/plain_sum.hpp"

namespace roofbeam::fmm::cpu {
namespace emulated512 {
Kernels kernels();
}
namespace {

/// Random points around the origin, as rows and as columns. Memory past the last point holds NaN.
struct Cloud {
  std::vector<double> rows;
  Matrix columns;
  Matrix field;
  Index count;

  Cloud(Index first, Index size)
      : rows(built_in_particles(Distribution::cube, 1, {first, first + size})), field(4, size), count(size) {
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i] -= i % 4 == 3 ? 0 : 0.5;
    columns = Matrix(4, size + widest_vector,
                     [&](Index column, Index i) { return i < size ? rows[4 * i + column] : NAN; });
  }
  Points points() const { return {{columns[0], columns[1], columns[2]}, columns[3], count}; }
  Strided places() const { return {rows.data(), count, 4}; }
  Strided charges() const { return {&rows[3], count, 4}; }
  void take(std::span<const ReferenceSum> found) {
    for (Index i = 0; i < 4 * count; ++i)
      field[i % 4][i / 4] = static_cast<double>(found[i / 4].field[i % 4]);
  }
  Sums sums() { return {field[0], field[1], field[2], field[3]}; }
  double error_against(const std::vector<double>& exact) const {
    std::vector<double> results(4 * count);
    for (Index i = 0; i < 4 * count; ++i) results[i] = field[i % 4][i / 4];
    return relative_error(squared_norms(results, exact));
  }
};

struct NotedPairs : ClosePairs {
  std::multiset<std::pair<Index, Index>> pairs;
  void add(Index target, Index source) override { pairs.emplace(target, source); }
};

struct TileOf {
  Buffer<std::byte> memory;
  PointTile tile;

  TileOf(const PairKernels& kernels, const Cloud& cloud, const Frame& frame) {
    const Index row_bytes = (cloud.count + 3 * widest_vector) * double_bytes;
    tile = {memory.hold(8 * row_bytes), row_bytes};
    kernels.gather(cloud.points(), frame, tile);
  }
};

const auto& all_sets() {
  static const auto sets = kernel_sets(kernels, emulated512::kernels());
  return sets;
}

constexpr Frame unit_frame{.scale = 0.999 * tile_span};

void expect_plain_sums(const PairKernels& pairs, Index count, bool mutual, double bound) {
  Cloud targets(0, 13);
  Cloud sources(100, count);
  const TileOf of_targets(pairs, targets, unit_frame);
  const TileOf of_sources(pairs, sources, unit_frame);
  NotedPairs close;
  pairs.sum(of_targets.tile, of_sources.tile, mutual, 1, close);
  EXPECT_TRUE(close.pairs.empty());
  pairs.scatter(of_targets.tile, {0, targets.count}, unit_frame.scale, targets.sums());
  EXPECT_LT(targets.error_against(plain_sum(sources.rows, targets.rows)), bound);
  if (!mutual) return;
  pairs.scatter(of_sources.tile, {0, count}, unit_frame.scale, sources.sums());
  EXPECT_LT(sources.error_against(plain_sum(targets.rows, sources.rows)), bound);
}

TEST(FmmKernels, SumPairsAsThePlainLoopDoes) {
  constexpr std::array bounds{6e-7, 4e-10, 2e-14};
  for (const auto& [name, set] : all_sets()) {
    for (std::size_t kind = 0; kind < bounds.size(); ++kind) {
      for (const Index count : {1, 7, 16, 33, 1501}) {
        SCOPED_TRACE(testing::Message() << name << ", arithmetic " << kind << ", " << count << " sources");
        expect_plain_sums(set.pairs[kind], count, false, bounds[kind]);
        expect_plain_sums(set.pairs[kind], count, true, bounds[kind]);
      }
    }
  }
}

TEST(FmmKernels, LeaveEachClosePairToTheCallerOnce) {
  constexpr double closest = 0.03;
  const Cloud cloud(0, 701);
  std::multiset<std::pair<Index, Index>> expected;
  for (Index i = 0; i < cloud.count; ++i) {
    for (Index j = 0; j < cloud.count; ++j) {
      const auto apart = [&](int axis) { return cloud.columns[axis][i] - cloud.columns[axis][j]; };
      if (std::hypot(apart(0), apart(1), apart(2)) < closest) expected.emplace(i, j);
    }
  }
  ASSERT_GT(std::ssize(expected), cloud.count);
  for (const auto& [name, set] : all_sets()) {
    for (const PairKernels& pairs : set.pairs) {
      NotedPairs close;
      pairs.sum(TileOf(pairs, cloud, unit_frame).tile, TileOf(pairs, cloud, unit_frame).tile, true,
                closest * unit_frame.scale, close);
      EXPECT_EQ(close.pairs, expected) << name;
    }
  }
}

TEST(FmmKernels, SumExactlyAndSkipCoincidentPoints) {
  for (const auto& [name, set] : all_sets()) {
    Cloud cloud(0, 37);
    set.sum_exactly(cloud.points(), cloud.points(), cloud.sums());
    EXPECT_LT(cloud.error_against(plain_sum(cloud.rows, cloud.rows)), 1e-15) << name;
  }
}

TEST(FmmKernels, SumAReferenceWithItsLargestParts) {
  for (const auto& [name, set] : all_sets()) {
    Cloud cloud(0, 37);
    const auto sums =
        reference_sums(set, Plan({}, 37, true), 0, cloud.places(), cloud.charges(), cloud.places());
    cloud.take(sums);
    EXPECT_LT(cloud.error_against(plain_sum(cloud.rows, cloud.rows)), 1e-15) << name;
    double largest = 0;
    double total = 0;
    for (Index j = 1; j < cloud.count; ++j) {
      const double part =
          std::abs(plain_sum(std::span(cloud.rows).subspan(4 * j, 4), std::span(cloud.rows).first(4))[0]);
      largest = std::max(largest, part);
      total += part;
    }
    EXPECT_NEAR(sums[0].largest_part[0], largest, 1e-14) << name;
    EXPECT_NEAR(sums[0].sum_of_parts[0], total, 1e-13) << name;
  }
}

std::vector<ReferenceSum> ewald_sums(const Kernels& set, const EwaldSplit& split, double period,
                                     const Cloud& sources, const Cloud& targets) {
  std::vector<Position> places;
  places.reserve(targets.count);
  for (Index i = 0; i < targets.count; ++i)
    places.push_back({targets.columns[0][i], targets.columns[1][i], targets.columns[2][i]});
  return EwaldSum(set, split, period).at(places, sources.places(), sources.charges());
}

TEST(FmmKernels, SumEwaldsReferenceAsWellAsAskedWithEitherCutoff) {
  Cloud targets(0, 19);
  const Cloud sources(0, 301);
  const std::vector<double> exact = plain_ewald(sources.rows, targets.rows, 1.01);
  for (const auto& [name, set] : all_sets()) {
    for (const double accuracy : {1e-5, 1e-8, 1e-11, 1e-14, best_ewald_accuracy}) {
      for (const double planned_for : {0.0, 1e9}) {
        const EwaldSplit split(accuracy, planned_for, 1);
        ASSERT_LE(split.spline_points, most_spline_points);
        targets.take(ewald_sums(set, split, 1.01, sources, targets));
        EXPECT_LT(targets.error_against(exact), std::max(1e-14, 3 * accuracy))
            << name << ", accuracy " << accuracy << ", cutoff " << split.cutoff;
      }
    }
  }
}

TEST(FmmKernels, FindEveryNearSourceOfEwaldsSumInSeveralBlocks) {
  const Kernels set = kernels(supported_instruction_sets().back());
  Cloud targets(0, 40);
  const Cloud sources(0, 70'001);
  std::vector<double> with_all_pairs;
  for (const ReferenceSum& sum : ewald_sums(set, {1e-13, 0, 1}, 1, sources, targets))
    with_all_pairs.insert(with_all_pairs.end(), sum.field.begin(), sum.field.end());
  targets.take(ewald_sums(set, {1e-13, 1e9, 1}, 1, sources, targets));
  EXPECT_LT(targets.error_against(with_all_pairs), 1e-12);
}

TEST(FmmKernels, HaveSplinesForEveryAccuracyOfEwaldsSum) {
  for (int step = 0; step <= 130; ++step) {
    for (const double planned_for : {0.0, 1e9})
      EXPECT_LE(EwaldSplit(best_ewald_accuracy * std::pow(10, 0.1 * step), planned_for, 1).spline_points,
                most_spline_points);
  }
}

/// A cluster of like charges on a corner of the cube or inside it, with a close pair across its middle.
std::vector<double> cluster_at(double middle, double period) {
  std::vector<double> rows(Index{4} * 40'000);
  for (Index i = 0; i < std::ssize(rows); ++i) {
    const double away = i % 80 < 4 ? uniform_at(i) - 0.5 : 0.1 * uniform_at(i) - 0.01;
    rows[i] = i % 4 == 3 ? 1 + uniform_at(i) : period * (middle + away);
  }
  for (int axis = 0; axis < 3; ++axis) {
    rows[4 + axis] = period * (middle + 1.1e-11);
    rows[8 + axis] = period * (middle - 1.3e-11);
  }
  return rows;
}

void expect_alike(const ReferenceSum& found, const ReferenceSum& exact, double error, double period) {
  for (int which = 0; which < 4; ++which) {
    const double allowed =
        error / (which == 0 ? period : period * period / 10) + 1e-14 * exact.largest_part[std::min(which, 1)];
    EXPECT_NEAR(static_cast<double>(found.field[which] - exact.field[which]), 0, allowed) << which;
  }
  for (int kind = 0; kind < 2; ++kind)
    EXPECT_NEAR(found.largest_part[kind] / exact.largest_part[kind], 1, 1e-9);
}

TEST(FmmKernels, SumACrowdThroughProxiesAsWellAsAsked) {
  const Kernels set = kernels(supported_instruction_sets().back());
  for (const double period : {1.0, 0.7e-9}) {
    const std::vector<double> rows = cluster_at(period == 1 ? 0.5 : -3.37, period);
    const Strided sources{rows.data(), std::ssize(rows) / 4, 4};
    std::vector<Position> targets(81);
    for (Index i = 0; i < std::ssize(targets); ++i) targets[i] = around_origin(sources[i], period);
    const auto sums_to = [&](const EwaldSplit& split, bool has_crowds) {
      const Strided charges{&rows[3], sources.count, 4};
      const CellOrder order(sources, charges, {0, sources.count}, period);
      EXPECT_NE(Crowds(set, split, period, targets, order, {0, sources.count}).empty(), has_crowds);
      return EwaldSum(set, split, period).at(targets, sources, charges);
    };
    const std::vector<ReferenceSum> exact = sums_to({1e-15, 0, 1}, false);
    for (const double accuracy : {1e-5, 1e-8, 1e-11, 1e-13}) {
      SCOPED_TRACE(accuracy);
      const std::vector<ReferenceSum> sums = sums_to({accuracy, 1e9, 1}, true);
      for (std::size_t i = 0; i < sums.size(); ++i)
        expect_alike(sums[i], exact[i], 3 * accuracy * 60'000, period);
    }
  }
}

TEST(FmmKernels, OrthonormaliseRowsThatAreNearlyDependent) {
  const Matrix given(19, 37,
                     [](Index i, Index j) { return 1 / real(1 + i + j) + 1e-6 * uniform_at(37 * i + j); });
  for (const auto& [name, set] : all_sets()) {
    const auto [rows, mix] = orthonormalise(set.double_products, given);
    const Matrix overlaps = product(set.double_products, rows, rows.transposed());
    const Matrix mixed = product(set.double_products, mix, given);
    for (Index i = 0; i < 19; ++i) {
      for (Index j = 0; j < 19; ++j) EXPECT_NEAR(overlaps[i][j], i == j ? 1 : 0, 1e-14) << name;
      for (Index j = 0; j < 37; ++j) EXPECT_NEAR(mixed[i][j], rows[i][j], 1e-7) << name;
    }
  }
}

double plain_green(const std::array<Position, 8>& sources, const double* target, int parities) {
  double sum = 0;
  for (int images = 0; images < 64; ++images) {
    const auto apart = [&](int axis) {
      return sources[images / 8][axis] - ((images >> axis & 1) != 0 ? -target[axis] : target[axis]);
    };
    sum += (std::popcount(static_cast<unsigned>(images & parities)) % 2 == 0 ? 1 : -1) /
           std::hypot(apart(0), apart(1), apart(2));
  }
  return sum;
}

TEST(FmmKernels, SplitTheGreensFunctionByParity) {
  const Cloud targets(0, 11);
  std::array<Position, 8> sources{};
  for (Index i = 0; i < 24; ++i) sources[i / 3][i % 3] = 1 + uniform_at(i);
  for (const auto& [name, set] : all_sets()) {
    Matrix found(64, targets.count);
    std::array<double*, 64> rows{};
    for (int parities = 0; parities < 63; ++parities) rows[parities] = found[parities];
    set.double_products.green_by_parity(sources, targets.points().at, targets.count, rows.data());
    for (int parities = 0; parities < 63; ++parities) {
      for (Index i = 0; i < targets.count; ++i)
        EXPECT_NEAR(found[parities][i], plain_green(sources, &targets.rows[4 * i], parities), 5e-14) << name;
    }
  }
}

/// From the library's Legendre functions, with the leading factor taken out.
double plain_harmonic(Index term, const double* at) {
  const auto n = static_cast<unsigned>(Harmonics::degree_of(term));
  const auto place = static_cast<unsigned>(term) - n * n;
  const unsigned m = (place + 1) / 2;
  const double radius = std::hypot(at[0], at[1], at[2]);
  const double angle = m * std::atan2(at[1], at[0]);
  const double leading =
      std::tgamma(2 * n + 1) / std::pow(2, n) / std::tgamma(n + 1) / std::tgamma(n - m + 1);
  return std::pow(radius, n) * std::assoc_legendre(n, m, at[2] / radius) / leading *
         (place > 0 && place % 2 == 0 ? std::sin(angle) : std::cos(angle));
}

TEST(FmmKernels, FindMomentsAsLegendreFunctionsDo) {
  const Harmonics harmonics(9);
  const Cloud cloud(0, 21);
  std::vector<double> scratch(widest_vector * harmonics.terms());
  for (const auto& [name, set] : all_sets()) {
    std::vector<double> moments(harmonics.terms());
    set.p2m(cloud.points(), {}, harmonics.recurrence(), scratch.data(), moments.data());
    for (Index term = 0; term < harmonics.terms(); ++term) {
      double exact = 0;
      for (Index i = 0; i < cloud.count; ++i)
        exact += cloud.rows[4 * i + 3] * plain_harmonic(term, &cloud.rows[4 * i]);
      EXPECT_NEAR(moments[term], exact, 1e-14) << name << ", term " << term;
    }
  }
}

TEST(FmmKernels, EvaluateExpansionsAndTheirGradients) {
  constexpr double step = 1e-5;
  const Harmonics harmonics(9);
  std::vector<double> local(harmonics.terms());
  for (Index term = 0; term < harmonics.terms(); ++term) local[term] = uniform_at(term) - 0.5;
  const auto potential = [&](Position at, int axis, double moved) {
    at[axis] += moved;
    double sum = 0;
    for (Index term = 0; term < harmonics.terms(); ++term)
      sum += local[term] * plain_harmonic(term, at.data());
    return sum;
  };
  std::vector<double> scratch(widest_vector * harmonics.terms());
  for (const auto& [name, set] : all_sets()) {
    Cloud cloud(0, 11);
    std::vector<double> exact;
    for (Index i = 0; i < cloud.count; ++i) {
      const Position at{cloud.columns[0][i], cloud.columns[1][i], cloud.columns[2][i]};
      exact.push_back(potential(at, 0, 0));
      for (int axis = 0; axis < 3; ++axis)
        exact.push_back((potential(at, axis, step) - potential(at, axis, -step)) / (2 * step));
    }
    set.l2p(local.data(), {}, harmonics.recurrence(), scratch.data(), cloud.points(), cloud.sums());
    EXPECT_LT(cloud.error_against(exact), 1e-8) << name;
    EXPECT_EQ(cloud.field[0][cloud.count], 0) << name;
  }
}

/// Small whole numbers, so that every sum is exact.
template <class Real>
void expect_plain_product(const Kernels& set, Index rows, Index depth, Index width) {
  const ProductKernels<Real>& products = products_of<Real>(set);
  const auto entry = [](Index i, Index j) { return static_cast<double>((7 * i + 3 * j) % 11 - 5); };
  const Packed<Real> matrix(products, depth, width, entry);
  std::vector<Real> from(rows * row_stride(depth));
  for (std::size_t i = 0; i < from.size(); ++i) from[i] = static_cast<Real>(i % 5);
  std::vector<Real> to(rows * row_stride(width), 99);
  matrix.apply(from.data(), rows, to.data());
  matrix.apply(from.data(), rows, to.data(), true);
  for (Index at = 0; at < rows * width; ++at) {
    double exact = 0;
    for (Index i = 0; i < depth; ++i)
      exact += 2 * from[at / width * row_stride(depth) + i] * entry(i, at % width);
    ASSERT_EQ(to[at / width * row_stride(width) + at % width], exact);
  }

  // All rows are scaled, multiplied, scaled again and added to one.
  std::vector<Real> factors(row_stride(std::max(depth, width)) + rows);
  for (std::size_t i = 0; i < factors.size(); ++i) factors[i] = static_cast<Real>(i % 3) - 1;
  std::vector<Real> scaled(from.size());
  std::vector<Real> sum(row_stride(width), 7);
  std::vector<const Real*> from_rows;
  std::vector<const Real*> factor_rows;
  std::vector<Real*> scaled_rows;
  for (Index row = 0; row < rows; ++row) {
    from_rows.push_back(&from[row * row_stride(depth)]);
    factor_rows.push_back(&factors[row]);
    scaled_rows.push_back(&scaled[row * row_stride(depth)]);
  }
  products.scale_rows(from_rows.data(), rows, depth, factor_rows.data(), scaled_rows.data());
  products.add_scaled_product(scaled_rows.data(), rows, matrix.strips(), factor_rows.data(),
                              std::vector(rows, sum.data()).data());
  for (Index column = 0; column < width; ++column) {
    double exact = 7;
    for (Index at = 0; at < rows * depth; ++at) {
      const Index row = at / depth;
      const Index i = at % depth;
      exact += from_rows[row][i] * factors[row + i] * entry(i, column) * factors[row + column];
    }
    ASSERT_EQ(sum[column], exact);
  }
}

TEST(FmmKernels, MultiplyRowsOfAnyShape) {
  for (const auto& [name, set] : all_sets()) {
    for (const Index rows : {1, 6, 53}) {
      for (const Index width : {1, 8, 19, 40, 113}) {
        SCOPED_TRACE(testing::Message() << name << ", " << rows << " rows, width " << width);
        expect_plain_product<float>(set, rows, 17, width);
        expect_plain_product<double>(set, rows, 17, width);
      }
    }
  }
}

TEST(FmmKernels, MultiplySpectraAsComplexNumbers) {
  constexpr Index offset = 2 * spectrum_block;
  for (const auto& [name, set] : all_sets()) {
    const Matrix given(3, 2 * offset,
                       [](Index i, Index j) { return static_cast<double>((5 * i + j * j) % 13); });
    Matrix result = given;
    const double* from = given[0];
    double* to = result[2];
    set.multiply_spectra(&from, 1, given[1], &to, offset);
    const auto at = [](const double* row, Index mode) {
      return std::complex(row[mode], row[mode + spectrum_block]);
    };
    for (Index mode = offset; mode < offset + spectrum_block; ++mode)
      EXPECT_EQ(at(to, mode), at(given[2], mode) + at(given[0], mode) * at(given[1], mode)) << name;
    EXPECT_TRUE(std::equal(to, to + offset, given[2])) << name;
  }
}

}  // namespace
}  // namespace roofbeam::fmm::cpu
