#include "miniapps/fmm/plan/operators/far_images.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace roofbeam::fmm {
namespace {

using std::numbers::pi;

/// The Ewald potential of a unit cube without the nearest 27 images and without 2π r²/3, for points of one
/// cube.
class SmoothPotential {
 public:
  SmoothPotential() {
    for (int index = 1; index < modes * modes * modes; ++index) {
      const std::array wave{index / modes / modes, index / modes % modes, index % modes};
      const int square = wave[0] * wave[0] + wave[1] * wave[1] + wave[2] * wave[2];
      const auto mirror_images = static_cast<double>(8 >> std::ranges::count(wave, 0));
      weights_[index] = mirror_images * std::exp(-pi * pi * square / (alpha * alpha)) / (pi * square);
    }
  }

  double operator()(const Position& apart) const {
    double sum = waves(apart) - pi / (alpha * alpha);
    for (int image = 0; image < 27; ++image) {
      const std::array shift{image % 3 - 1, image / 3 % 3 - 1, image / 9 - 1};
      const double distance =
          std::sqrt(square_of({apart[0] + shift[0], apart[1] + shift[1], apart[2] + shift[2]}));
      sum -= distance > 0 ? std::erf(alpha * distance) / distance : 2 * alpha * std::numbers::inv_sqrtpi;
    }
    return sum - 2 * pi / 3 * square_of(apart);
  }

 private:
  /// The other images are at least 1 away, where erfc is then below rounding.
  static constexpr double alpha = 6;
  static constexpr int modes = 12;

  static double square_of(const Position& at) { return at[0] * at[0] + at[1] * at[1] + at[2] * at[2]; }

  double waves(const Position& apart) const {
    std::array<std::array<double, modes>, 3> cosines{};
    for (int axis = 0; axis < 3; ++axis) {
      for (int mode = 0; mode < modes; ++mode) cosines[axis][mode] = std::cos(2 * pi * mode * apart[axis]);
    }
    std::array<double, modes> along_z{};
    for (int line = modes * modes - 1; line >= 0; --line) {
      const double across = cosines[0][line / modes] * cosines[1][line % modes];
      for (int mode = 0; mode < modes; ++mode) along_z[mode] += weights_[line * modes + mode] * across;
    }
    double sum = 0;
    for (int mode = modes - 1; mode >= 0; --mode) sum += along_z[mode] * cosines[2][mode];
    return sum;
  }

  std::array<double, std::size_t{modes} * modes * modes> weights_{};
};

/// The potential between a fit's points. It has the cube's symmetry, so few pairs of them differ.
class PotentialTable {
 public:
  explicit PotentialTable(const SurfaceFit& fit) : count_(fit.octant_points()) {
    const std::span octant = std::span(fit.points()).first(count_);
    std::vector<double> coordinates;
    for (const Position& at : octant) coordinates.insert(coordinates.end(), at.begin(), at.end());
    const std::vector<double> levels = distinct(coordinates);
    levels_ = std::ssize(levels);
    level_of_ = places_in(levels, coordinates);
    std::vector<double> gaps;
    for (const double one : levels) {
      for (const double other : levels) gaps.insert(gaps.end(), {std::abs(one - other), one + other});
    }
    lengths_ = distinct(gaps);
    length_of_ = places_in(lengths_, gaps);
    evaluate();
  }

  /// Between two points of the octant, of which one is reflected.
  double operator()(Index source, Index target, int reflection) const {
    return values_[entry_of(lengths_between(source, target, reflection))];
  }

 private:
  /// Places in `lengths_`, in ascending order.
  using Lengths = std::array<Index, 3>;

  static std::vector<double> distinct(std::vector<double> values) {
    std::ranges::sort(values);
    values.erase(std::ranges::unique(values).begin(), values.end());
    return values;
  }

  static std::vector<Index> places_in(std::span<const double> sorted, std::span<const double> values) {
    std::vector<Index> places;
    places.reserve(values.size());
    for (const double value : values)
      places.push_back(std::ranges::lower_bound(sorted, value) - sorted.begin());
    return places;
  }

  static Index entry_of(const Lengths& at) {
    return at[0] + at[1] * (at[1] + 1) / 2 + at[2] * (at[2] + 1) * (at[2] + 2) / 6;
  }

  Lengths lengths_between(Index source, Index target, int reflection) const {
    const auto along = [&](int axis) {
      const Index pair = level_of_[3 * source + axis] * levels_ + level_of_[3 * target + axis];
      return length_of_[2 * pair + (reflection >> axis & 1)];
    };
    const Lengths all{along(0), along(1), along(2)};
    const Index least = std::min({all[0], all[1], all[2]});
    const Index most = std::max({all[0], all[1], all[2]});
    return {least, all[0] + all[1] + all[2] - least - most, most};
  }

  void evaluate() {
    values_.resize(entry_of({0, 0, std::ssize(lengths_)}));
    std::vector<Lengths> needed;
    for (Index source = 0; source < count_; ++source) {
      for (Index image = 0; image < 8 * (source + 1); ++image) {
        const Lengths lengths = lengths_between(source, image / 8, static_cast<int>(image % 8));
        if (std::exchange(values_[entry_of(lengths)], 1) == 0) needed.push_back(lengths);
      }
    }
    const SmoothPotential potential;
#pragma omp parallel for
    for (const Lengths& at : needed)
      values_[entry_of(at)] = potential({lengths_[at[0]], lengths_[at[1]], lengths_[at[2]]});
  }

  Index count_;
  Index levels_ = 0;              ///< The values that a coordinate takes in the octant.
  std::vector<Index> level_of_;   ///< For each point and axis.
  std::vector<double> lengths_;   ///< All that two points are apart along an axis.
  std::vector<Index> length_of_;  ///< For each two levels: their difference, and their sum.
  std::vector<double> values_;
};

}  // namespace

Matrix far_images(const SurfaceFit& fit) {
  const PotentialTable potential(fit);
  const Matrix green =
      fit.between_polynomials(fit.harmonics().terms(), 7, [&](Index source, double* const* rows) {
        for (Index target = 0; target < fit.octant_points(); ++target) {
          std::array<double, 8> values{};
          for (int reflection = 0; reflection < 8; ++reflection)
            values[reflection] = potential(source, target, reflection);
          split_by_parity(values);
          for (Index parity = 0; parity < 8; ++parity) rows[9 * parity][target] = 8 * values[parity];
        }
      });
  // It is symmetric.
  return fit.as_harmonics(fit.as_harmonics(green).transposed());
}

}  // namespace roofbeam::fmm
