#include "miniapps/fft/app/verify.hpp"

#include <cmath>
#include <limits>

namespace roofbeam::fft {
namespace {

constexpr Index samples = 6;  // Along each axis.
constexpr Index sampled_modes = samples * samples * samples;
using Samples = std::array<double, samples>;

Index sampled_mode(const poisson::Axis& axis, Index sample) {
  const Index last = axis.cells - 1;
  return std::min(last, std::array<Index, samples>{0, 1, 2, last / 3, 3 * last / 4, last}[sample]);
}

/// For each cell of the part, the value of each sampled eigenvector.
std::vector<Samples> tabulate(const poisson::Axis& axis, Range part) {
  std::vector<Samples> table(part.size());
  for (Index sample = 0; sample < samples; ++sample) {
    const std::vector<double> values = axis.eigenvector(sampled_mode(axis, sample), part);
    for (Index cell = 0; cell < part.size(); ++cell) table[cell][sample] = values[cell];
  }
  return table;
}

/// Adds the outer product of `factors` and `terms`.
template <std::size_t Terms>
void add_products(const Samples& factors, const std::array<double, Terms>& terms,
                  std::array<double, samples * Terms>& sums) {
  for (std::size_t i = 0; i < samples; ++i) {
    for (std::size_t j = 0; j < Terms; ++j) sums[i * Terms + j] += factors[i] * terms[j];
  }
}

struct Projection {
  std::array<double, sampled_modes> sums{};
  double magnitude = 0;
};

Projection project(const Communicator& world, const std::array<std::vector<Samples>, 3>& tables,
                   std::span<const double> field) {
  Projection projection;
  const double* value = field.data();
  for (const Samples& along_x : tables[0]) {
    std::array<double, samples * samples> plane{};
    for (const Samples& along_y : tables[1]) {
      Samples line{};
      double magnitude = 0;
      for (const Samples& along_z : tables[2]) {
        magnitude += std::abs(*value);
        add_products<1>(along_z, {*value++}, line);
      }
      add_products(along_y, line, plane);
      projection.magnitude += magnitude;
    }
    add_products(along_x, plane, projection.sums);
  }
  world.all_reduce(projection.sums, Reduction::sum);
  projection.magnitude = world.reduced(projection.magnitude, Reduction::sum);
  return projection;
}

}  // namespace

double sampled_mode_error(const Communicator& world, const poisson::Problem& problem, poisson::Operator op,
                          const Box& box, std::span<const double> f, std::span<const double> u) {
  const auto& [x, y, z] = problem.axes;
  const std::array tables{tabulate(x, box[0]), tabulate(y, box[1]), tabulate(z, box[2])};
  const Projection of_f = project(world, tables, f);
  const Projection of_u = project(world, tables, u);
  double worst = 0;
  for (Index mode = 0; mode < sampled_modes; ++mode) {
    const double eigenvalue = x.eigenvalue(op, sampled_mode(x, mode / samples / samples)) +
                              y.eigenvalue(op, sampled_mode(y, mode / samples % samples)) +
                              z.eigenvalue(op, sampled_mode(z, mode % samples));
    const double inverse = eigenvalue > 0 ? 1 / eigenvalue : 0;
    const double scale = of_u.magnitude + of_f.magnitude * inverse + std::numeric_limits<double>::min();
    const double error = std::abs(of_u.sums[mode] - of_f.sums[mode] * inverse) / scale;
    worst = std::isfinite(error) && std::isfinite(scale) ? std::max(worst, error)
                                                         : std::numeric_limits<double>::infinity();
  }
  return world.reduced(worst, Reduction::max);
}

Index sampled_mode_values(const Shape& shape) { return (samples + 1) * (shape[0] + shape[1] + shape[2]); }

}  // namespace roofbeam::fft
