#include "miniapps/fmm/plan/operators/far_images.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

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
      const double distance = std::hypot(apart[0] + shift[0], apart[1] + shift[1], apart[2] + shift[2]);
      sum -= distance > 0 ? std::erf(alpha * distance) / distance : 2 * alpha * std::numbers::inv_sqrtpi;
    }
    return sum - 2 * pi / 3 * (apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2]);
  }

 private:
  /// The other images are at least 1 away, where erfc is then below rounding.
  static constexpr double alpha = 6;
  static constexpr int modes = 12;

  double waves(const Position& apart) const {
    std::array<std::array<double, modes>, 3> cosines{};
    for (int axis = 0; axis < 3; ++axis) {
      for (int mode = 0; mode < modes; ++mode) cosines[axis][mode] = std::cos(2 * pi * mode * apart[axis]);
    }
    double sum = 0;
    for (int line = modes * modes - 1; line >= 0; --line) {
      double along = 0;
      for (int mode = 0; mode < modes; ++mode) along += weights_[line * modes + mode] * cosines[2][mode];
      sum += along * cosines[0][line / modes] * cosines[1][line % modes];
    }
    return sum;
  }

  std::array<double, std::size_t{modes} * modes * modes> weights_{};
};

}  // namespace

Matrix far_images(const Products& products, const SurfaceFit& fit) {
  const std::vector<Position>& points = fit.points();
  const SmoothPotential potential;
  // The potential has the cube's symmetry, so few pairs of points differ.
  std::map<Position, double> known;
  const Packed<double> green(products, std::ssize(points), std::ssize(points),
                             [&](Index source, Index target) {
                               Position apart{};
                               for (int axis = 0; axis < 3; ++axis)
                                 apart[axis] = std::abs(points[source][axis] - points[target][axis]);
                               std::ranges::sort(apart);
                               const auto [entry, is_new] = known.try_emplace(apart);
                               if (is_new) entry->second = potential(apart);
                               return entry->second;
                             });
  const Matrix between_polynomials = product(products, fit.analysis() * green, fit.analysis().transposed());
  return product(products, fit.polynomials().transposed(),
                 product(products, between_polynomials, fit.polynomials()));
}

}  // namespace roofbeam::fmm
