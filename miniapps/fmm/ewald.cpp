#include "miniapps/fmm/ewald.hpp"

#include <cmath>
#include <numbers>

namespace roofbeam::fmm {
namespace {

using std::numbers::pi;

/// In periods. No second image comes this near.
constexpr double cutoff = 0.5;

double wave_number(Index wave) { return static_cast<double>(ceil_div(wave, 2)); }

}  // namespace

EwaldSum::EwaldSum(const Kernels& kernels, double period, double accuracy)
    : kernels_(kernels),
      period_(period),
      alpha_(std::sqrt(-std::log(accuracy)) / cutoff),
      waves_(2 * std::llround(alpha_ * alpha_ * cutoff / pi + 0.5) + 1),
      structure_(waves_, Matrix(waves_, waves_)) {}

Matrix EwaldSum::waves_at(const Points& points, int axis, bool derivative) const {
  return {waves_, points.count, [&](Index wave, Index i) {
            const double rate = 2 * pi * wave_number(wave);
            const double angle = rate * (points.at[axis][i] / period_);
            const bool is_sine = wave > 0 && wave % 2 == 0;
            if (derivative) return rate / period_ * (is_sine ? std::cos(angle) : -std::sin(angle));
            return is_sine ? std::sin(angle) : std::cos(angle);
          }};
}

void EwaldSum::add_near(const Points& targets, const Points& sources, const Sums& sums) {
  const double alpha = alpha_ / period_;
  const double peak = 2 * alpha * std::numbers::inv_sqrtpi;
  const double background = pi / (alpha_ * alpha_) / period_;
  for (Index i = 0; i < targets.count; ++i) {
    std::array<double, 4> field{};
    for (Index j = 0; j < sources.count; ++j) {
      const double charge = sources.charge[j];
      Position apart{};
      for (int axis = 0; axis < 3; ++axis)
        apart[axis] = nearest_image(sources.at[axis][j], targets.at[axis][i], period_);
      const double distance = std::sqrt(apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2]);
      field[0] -= charge * (distance == 0 ? background + peak : background);
      if (distance == 0 || distance > cutoff * period_) continue;
      const double screened = std::erfc(alpha * distance) / distance;
      const double slope = (screened + peak * std::exp(-alpha * distance * alpha * distance)) / distance;
      field[0] += charge * screened;
      for (int axis = 0; axis < 3; ++axis) field[1 + axis] += charge * slope * (apart[axis] / distance);
    }
    for (int which = 0; which < 4; ++which) sums[which][i] += field[which];
  }

  const Matrix along_x = waves_at(sources, 0, false);
  const Matrix along_y = waves_at(sources, 1, false);
  const Packed<double> along_z(kernels_, waves_at(sources, 2, false).transposed());
  for (Index a = 0; a < waves_; ++a) {
    const Matrix weights(waves_, sources.count,
                         [&](Index b, Index j) { return sources.charge[j] * along_x[a][j] * along_y[b][j]; });
    along_z.apply(weights[0], waves_, structure_[a][0], true);
  }
}

void EwaldSum::add_waves(const Points& targets, const Sums& sums) const {
  const std::array values{waves_at(targets, 0, false), waves_at(targets, 1, false),
                          waves_at(targets, 2, false)};
  const std::array slopes{waves_at(targets, 0, true), waves_at(targets, 1, true), waves_at(targets, 2, true)};
  for (Index a = 0; a < waves_; ++a) {
    const Matrix amplitudes(waves_, waves_, [&](Index b, Index c) {
      double square = 0;
      double signs = 1;
      for (const Index wave : {a, b, c}) {
        square += wave_number(wave) * wave_number(wave);
        signs *= wave == 0 ? 1 : 2;
      }
      return square == 0 ? 0
                         : structure_[a][b][c] * signs * std::exp(-pi * pi * square / (alpha_ * alpha_)) /
                               (pi * square * period_);
    });
    const Matrix plain = product(kernels_, amplitudes, values[2]);
    const Matrix sloped = product(kernels_, amplitudes, slopes[2]);
    for (Index b = 0; b < waves_; ++b) {
      for (Index i = 0; i < targets.count; ++i) {
        sums[0][i] += values[0][a][i] * values[1][b][i] * plain[b][i];
        sums[1][i] += slopes[0][a][i] * values[1][b][i] * plain[b][i];
        sums[2][i] += values[0][a][i] * slopes[1][b][i] * plain[b][i];
        sums[3][i] += values[0][a][i] * values[1][b][i] * sloped[b][i];
      }
    }
  }
}

}  // namespace roofbeam::fmm
