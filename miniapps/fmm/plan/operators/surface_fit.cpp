#include "miniapps/fmm/plan/operators/surface_fit.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

namespace roofbeam::fmm {
namespace {

/// The nodes above zero of the Gauss-Legendre rule on [-1/2, 1/2], each with its weight.
std::vector<std::array<double, 2>> gauss_half(Index count) {
  const auto n = static_cast<unsigned>(count);
  std::vector<std::array<double, 2>> rule;
  for (unsigned i = 0; i < n / 2; ++i) {
    const auto slope = [n](double x) {
      return n * (x * std::legendre(n, x) - std::legendre(n - 1, x)) / (x * x - 1);
    };
    double x = std::cos(std::numbers::pi * (i + 0.75) / (n + 0.5));
    for (int step = 0; step < 6; ++step) x -= std::legendre(n, x) / slope(x);
    rule.push_back({x / 2, 1 / ((1 - x * x) * slope(x) * slope(x))});
  }
  return rule;
}

}  // namespace

std::vector<Position> with_mirror_images(std::span<const WeightedPoint> octant) {
  std::vector<Position> points;
  for (int reflection = 0; reflection < 8; ++reflection) {
    for (const WeightedPoint& point : octant) {
      Position& image = points.emplace_back(point.at);
      for (int axis = 0; axis < 3; ++axis) image[axis] *= (reflection >> axis & 1) != 0 ? -1 : 1;
    }
  }
  return points;
}

std::vector<WeightedPoint> gauss_octant(Index face_points) {
  const auto rule = gauss_half(face_points);
  std::vector<WeightedPoint> points;
  for (const auto [u, u_weight] : rule) {
    for (const auto [v, v_weight] : rule) {
      for (const Position& at : {Position{0.5, u, v}, Position{v, 0.5, u}, Position{u, v, 0.5}})
        points.push_back({at, u_weight * v_weight});
    }
  }
  return points;
}

SurfaceFit::SurfaceFit(const Products& products, const Harmonics& harmonics,
                       std::span<const WeightedPoint> octant)
    : products_(products), harmonics_(harmonics), points_(with_mirror_images(octant)) {
  const Index count = std::ssize(octant);
  const Matrix values = harmonics.at(std::span(points_).first(count));
  for (Index term = 0; term < harmonics.terms(); ++term)
    classes_[harmonics.odd_axes(term)].terms.push_back(term);
  std::vector<double> roots;
  roots.reserve(count);
  for (const WeightedPoint& point : octant) roots.push_back(std::sqrt(point.weight));
#pragma omp parallel for schedule(dynamic)
  for (ParityClass& own : classes_) {
    const Index size = std::ssize(own.terms);
    const Orthonormal basis = orthonormalise(
        products, Matrix(size, count, [&](Index i, Index j) { return values[own.terms[i]][j] * roots[j]; }));
    own.analysis = Matrix(size, count, [&](Index i, Index j) { return basis.rows[i][j] * roots[j] / 8; });
    own.polynomials = basis.mix;
  }
}

Index SurfaceFit::ParityClass::count_below(Index end) const {
  return std::ranges::lower_bound(terms, end) - terms.begin();
}

Packed<double> SurfaceFit::to_factors(const ParityClass& own, Index terms) const {
  return {products_, octant_points(), own.count_below(terms),
          [&](Index j, Index i) { return own.analysis[i][j]; }};
}

Matrix SurfaceFit::as_harmonics(const Matrix& factors) const {
  Matrix result(factors.rows(), factors.columns());
  for (const ParityClass& own : classes_) {
    const Index size = own.count_below(factors.columns());
    const Matrix part =
        Matrix(factors.rows(), size, [&](Index row, Index i) { return factors[row][own.terms[i]]; }) *
        Packed<double>(products_, size, size, [&](Index i, Index j) { return own.polynomials[i][j]; });
    for (Index row = 0; row < part.rows(); ++row) {
      for (Index i = 0; i < size; ++i) result[row][own.terms[i]] = part[row][i];
    }
  }
  return result;
}

std::vector<Matrix> SurfaceFit::analyse_targets(Index terms, std::span<const int> pairs,
                                                const KernelRows& kernel) const {
  constexpr Index at_once = 12;
  const Index count = octant_points();
  std::array<Packed<double>, 8> analyses;
  for (int parity = 0; parity < 8; ++parity) analyses[parity] = to_factors(classes_[parity], terms);
  std::vector<Matrix> halves;
  halves.reserve(pairs.size());
  for (const int pair : pairs) halves.emplace_back(count, analyses[pair % 8].width());
  Matrix values(at_once * std::ssize(pairs), count);
  std::array<double*, 64> rows{};
  for (Index first = 0; first < count; first += at_once) {
    const Index sources = std::min(at_once, count - first);
    for (Index source = 0; source < sources; ++source) {
      for (Index i = 0; i < std::ssize(pairs); ++i) rows[pairs[i]] = values[i * at_once + source];
      kernel(first + source, rows.data());
    }
    for (Index i = 0; i < std::ssize(pairs); ++i)
      analyses[pairs[i] % 8].apply(values[i * at_once], sources, halves[i][first]);
  }
  return halves;
}

Matrix SurfaceFit::between_polynomials(Index terms, int even_axes, const KernelRows& kernel) const {
  std::vector<int> pairs;
  for (int pair = 0; pair < 64; ++pair) {
    if (pair / 8 <= pair % 8 && ((pair / 8 ^ pair % 8) & even_axes) == 0) pairs.push_back(pair);
  }
  const std::vector<Matrix> halves = analyse_targets(terms, pairs, kernel);
  Matrix result(terms, terms);
  for (std::size_t number = 0; number < pairs.size(); ++number) {
    const ParityClass& of_sources = classes_[pairs[number] / 8];
    const ParityClass& of_targets = classes_[pairs[number] % 8];
    const Index rows = of_sources.count_below(terms);
    const Matrix block =
        product(products_, of_sources.analysis.corner(rows, octant_points()), halves[number]);
    // Swapping the two points is the same as inverting both.
    const double sign = std::popcount(static_cast<unsigned>(pairs[number])) % 2 == 0 ? 1 : -1;
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < block.columns(); ++j) {
        result[of_sources.terms[i]][of_targets.terms[j]] = block[i][j];
        result[of_targets.terms[j]][of_sources.terms[i]] = sign * block[i][j];
      }
    }
  }
  return result;
}

Matrix SurfaceFit::equivalent_charges() const {
  const Index count = octant_points();
  Matrix charges(harmonics_.terms(), 8 * count);
  for (const ParityClass& own : classes_) {
    const Matrix in_octant = product(products_, own.polynomials.transposed(), own.analysis);
    for (Index i = 0; i < in_octant.rows(); ++i) {
      for (int reflection = 0; reflection < 8; ++reflection) {
        const double sign = harmonics_.signs(reflection)[own.terms[i]];
        std::transform(in_octant[i], in_octant[i] + count, charges[own.terms[i]] + reflection * count,
                       [sign](double charge) { return sign * charge; });
      }
    }
  }
  return charges;
}

Matrix SurfaceFit::analysed(Matrix values) const {
  const Index count = octant_points();
  for (Index row = 0; row < values.rows(); ++row) {
    for (Index point = 0; point < count; ++point) {
      std::array<double, 8> images{};
      for (int i = 0; i < 8; ++i) images[i] = values[row][i * count + point];
      split_by_parity(images);
      for (int i = 0; i < 8; ++i) values[row][i * count + point] = images[i];
    }
  }
  Matrix factors(values.rows(), harmonics_.terms());
  for (int parity = 0; parity < 8; ++parity) {
    const ParityClass& own = classes_[parity];
    const Matrix part = Matrix(values.rows(), count,
                               [&](Index row, Index point) { return values[row][parity * count + point]; }) *
                        to_factors(own, harmonics_.terms());
    for (Index row = 0; row < part.rows(); ++row) {
      for (Index i = 0; i < part.columns(); ++i) factors[row][own.terms[i]] = part[row][i];
    }
  }
  return factors;
}

Matrix SurfaceFit::shift_to_child() const {
  std::vector<Position> in_parent = points_;
  for (Position& at : in_parent) at = {at[0] / 2 + 0.25, at[1] / 2 + 0.25, at[2] / 2 + 0.25};
  Matrix factors = analysed(harmonics_.at(in_parent));
  // A move raises no degree. Rounding there would leak a large potential into a small box's gradient.
  for (Index i = 0; i < factors.rows(); ++i)
    std::fill(factors[i] + cosine_index(Harmonics::degree_of(i) + 1, 0), factors[i] + factors.columns(), 0);
  return as_harmonics(factors);
}

/// The lower a degree, the less of the error goes with it. The rate is fitted to measured errors.
std::vector<double> SurfaceFit::error_weights() const {
  constexpr double fall_with_each_degree = 0.75;
  const Matrix values = harmonics_.at(std::span(points_).first(octant_points()));
  std::vector<double> weights;
  for (Index term = 0; term < harmonics_.terms(); ++term) {
    const double* row = values[term];
    const double mean_square =
        std::inner_product(row, row + values.columns(), row, 0.0) / real(values.columns());
    weights.push_back(std::pow(fall_with_each_degree, harmonics_.degree() - Harmonics::degree_of(term)) /
                      mean_square);
  }
  return weights;
}

}  // namespace roofbeam::fmm
