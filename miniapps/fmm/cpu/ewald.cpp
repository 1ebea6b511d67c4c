#include "miniapps/fmm/cpu/ewald.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

namespace roofbeam::fmm::cpu {
namespace {

using std::numbers::pi;

/// In periods. No second image comes this near.
constexpr double cutoff = 0.5;

double wave_number(Index wave) { return static_cast<double>(ceil_div(wave, 2)); }

/// erfc x for the potential, and erfc x + 2 x exp(-x²) / √π for the gradient, with x = α r.
std::vector<std::array<double, 2>> screening_series(double alpha, double accuracy) {
  constexpr int nodes = 72;
  std::array<std::array<long double, 2>, nodes> sums{};
  for (int node = 0; node < nodes; ++node) {
    const long double at = std::cos(std::numbers::pi_v<long double> * (node + 0.5L) / nodes);
    const long double x = alpha * cutoff * (at + 1) / 2;
    const std::array values{
        std::erfc(x), std::erfc(x) + 2 * std::numbers::inv_sqrtpi_v<long double> * x * std::exp(-x * x)};
    long double before = at;
    long double polynomial = 1;
    for (int degree = 0; degree < nodes; ++degree) {
      for (int kind = 0; kind < 2; ++kind)
        sums[degree][kind] += values[kind] * polynomial * (degree == 0 ? 1 : 2) / nodes;
      before = std::exchange(polynomial, 2 * at * polynomial - before);
    }
  }
  std::vector<std::array<double, 2>> series;
  series.reserve(nodes);
  for (const auto& [potential, gradient] : sums)
    series.push_back({static_cast<double>(potential), static_cast<double>(gradient)});
  while (std::abs(series.back()[0]) + std::abs(series.back()[1]) < accuracy) series.pop_back();
  return series;
}

}  // namespace

EwaldSum::EwaldSum(const Kernels& kernels, double period, double accuracy)
    : kernels_(kernels),
      period_(period),
      alpha_(std::sqrt(-std::log(accuracy)) / cutoff),
      series_(screening_series(alpha_, accuracy)),
      waves_(2 * std::llround(alpha_ * alpha_ * cutoff / pi + 0.5) + 1),
      structure_(waves_, Matrix(waves_, waves_)) {}

Matrix EwaldSum::waves_at(const Points& points, int axis) const {
  Matrix waves(waves_, points.count);
  for (Index i = 0; i < points.count; ++i) {
    const double angle = 2 * pi * (points.at[axis][i] / period_);
    waves[0][i] = 1;
    waves[1][i] = std::cos(angle);
    waves[2][i] = std::sin(angle);
  }
  for (Index wave = 3; wave < waves_; wave += 2) {
    for (Index i = 0; i < points.count; ++i) {
      waves[wave][i] = waves[wave - 2][i] * waves[1][i] - waves[wave - 1][i] * waves[2][i];
      waves[wave + 1][i] = waves[wave - 1][i] * waves[1][i] + waves[wave - 2][i] * waves[2][i];
    }
  }
  return waves;
}

Matrix EwaldSum::slopes_of(const Matrix& waves) const {
  return {waves_, waves.columns(), [&](Index wave, Index i) {
            const double rate = 2 * pi * wave_number(wave) / period_;
            return wave == 0 ? 0 : rate * (wave % 2 == 0 ? waves[wave - 1][i] : -waves[wave + 1][i]);
          }};
}

void EwaldSum::add_near(const Points& targets, const Points& sources, std::span<ReferenceSum> sums) {
  const Screening screening{period_, series_.data(), std::ssize(series_)};
  kernels_.sum_reference(targets, sources, &screening, sums.data());
  charge_ = std::accumulate(sources.charge, sources.charge + sources.count, charge_);

  const Matrix along_x = waves_at(sources, 0);
  const Matrix along_y = waves_at(sources, 1);
  const Packed<double> along_z(kernels_.double_products, waves_at(sources, 2).transposed());
  Matrix weights(waves_, sources.count);
  for (Index a = 0; a < waves_; ++a) {
    // The waves that count fill a sphere.
    const double across = std::sqrt(std::pow(wave_number(waves_), 2) - std::pow(wave_number(a), 2));
    const Index rows = std::min(waves_, 2 * static_cast<Index>(across) + 1);
    for (Index b = 0; b < rows; ++b) {
      for (Index j = 0; j < sources.count; ++j)
        weights[b][j] = sources.charge[j] * along_x[a][j] * along_y[b][j];
    }
    along_z.apply(weights[0], rows, structure_[a][0], true);
  }
}

void EwaldSum::add_waves(const Points& targets, std::span<ReferenceSum> sums) const {
  const long double peak = 2 * std::numbers::inv_sqrtpi_v<long double> * alpha_ / period_;
  const long double background = std::numbers::pi_v<long double> / alpha_ / alpha_ / period_;
  for (ReferenceSum& sum : sums) sum.field[0] -= peak * sum.own_charge + background * charge_;
  const std::array values{waves_at(targets, 0), waves_at(targets, 1), waves_at(targets, 2)};
  const std::array slopes{slopes_of(values[0]), slopes_of(values[1]), slopes_of(values[2])};
  Matrix field(4, targets.count);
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
    const Matrix plain = product(kernels_.double_products, amplitudes, values[2]);
    const Matrix sloped = product(kernels_.double_products, amplitudes, slopes[2]);
    for (Index b = 0; b < waves_; ++b) {
      for (Index i = 0; i < targets.count; ++i) {
        field[0][i] += values[0][a][i] * values[1][b][i] * plain[b][i];
        field[1][i] += slopes[0][a][i] * values[1][b][i] * plain[b][i];
        field[2][i] += values[0][a][i] * slopes[1][b][i] * plain[b][i];
        field[3][i] += values[0][a][i] * values[1][b][i] * sloped[b][i];
      }
    }
  }
  for (Index i = 0; i < 4 * targets.count; ++i) sums[i / 4].field[i % 4] += field[i % 4][i / 4];
}

}  // namespace roofbeam::fmm::cpu
