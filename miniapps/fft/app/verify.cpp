#include "miniapps/fft/app/verify.hpp"

#include <cmath>
#include <limits>

#include "common/parallel/loops.hpp"

namespace roofbeam::fft {
namespace {

constexpr Index samples = 6;  // Along each axis.
constexpr Index sampled_modes = samples * samples * samples;
using Samples = std::array<double, samples>;

Index sampled_mode(const poisson::Axis& axis, Index sample) {
  const Index last = axis.cells - 1;
  return std::min(last, std::array<Index, samples>{0, 1, 2, last / 3, 3 * last / 4, last}[sample]);
}

/// The sampled eigenvectors along one axis, at the cells of a rank's part.
struct SampledVectors {
  SampledVectors(const poisson::Axis& axis, Range part) {
    for (Index sample = 0; sample < samples; ++sample)
      values[sample] = axis.eigenvector(sampled_mode(axis, sample), part);
  }

  Index cells() const { return std::ssize(values.front()); }
  Samples at(Index cell) const {
    Samples all{};
    for (Index sample = 0; sample < samples; ++sample) all[sample] = values[sample][cell];
    return all;
  }

  std::array<std::vector<double>, samples> values;
};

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

/// The sums of these cells of a line with each vector. Adds their magnitudes to `magnitude`.
Samples project_line(const SampledVectors& along_z, const double* line, Range cells, double& magnitude) {
  // Neighbouring cells are summed apart, in the lanes of a vector that every CPU has.
  using Pair [[gnu::vector_size(2 * sizeof(double))]] = double;
  std::array<Pair, samples> sums{};
  Pair magnitudes{};
  const auto add = [&](Index cell, Index other, double other_value) {
    const Pair values{line[cell], other_value};
    magnitudes += Pair{std::abs(values[0]), std::abs(values[1])};
    for (Index sample = 0; sample < samples; ++sample)
      sums[sample] += values * Pair{along_z.values[sample][cell], along_z.values[sample][other]};
  };
  Index cell = cells.begin;
  for (; cell + 1 < cells.end; cell += 2) add(cell, cell + 1, line[cell + 1]);
  if (cell < cells.end) add(cell, cell, 0);
  Samples all{};
  for (Index sample = 0; sample < samples; ++sample) all[sample] = sums[sample][0] + sums[sample][1];
  magnitude += magnitudes[0] + magnitudes[1];
  return all;
}

/// Of these cells, counted through the rank's box.
Projection project_cells(const std::array<SampledVectors, 3>& vectors, const double* field, Range cells) {
  Projection projection;
  const Index rows = vectors[1].cells();
  const Index columns = vectors[2].cells();
  for (Index first = cells.begin; first < cells.end;) {
    const Index x = first / (rows * columns);
    std::array<double, samples * samples> plane{};
    for (Index y = first / columns % rows; y < rows && first < cells.end; ++y) {
      const Index start = (x * rows + y) * columns;
      const Range some{first - start, std::min(columns, cells.end - start)};
      add_products(vectors[1].at(y), project_line(vectors[2], field + start, some, projection.magnitude),
                   plane);
      first += some.size();
    }
    add_products(vectors[0].at(x), plane, projection.sums);
  }
  return projection;
}

Projection project(const Communicator& world, Profiler& profiler,
                   const std::array<SampledVectors, 3>& vectors, std::span<const double> field) {
  const Index cells = vectors[0].cells() * vectors[1].cells() * vectors[2].cells();
  const int team = threads_worth_waking(cells, values_worth_a_thread, profiler.threads());
  std::vector<Projection> by_thread(team);
  Region(profiler, "sums", Activity::compute).parallel(team, [&](Worker& worker) {
    const Range mine = worker.share({0, cells});
    by_thread[worker.index()] = project_cells(vectors, field.data(), mine);
    worker.count({.flops = (2 * samples + 1) * mine.size(), .bytes = double_bytes * mine.size()});
  });
  Projection projection;
  for (const Projection& part : by_thread) {
    for (Index mode = 0; mode < sampled_modes; ++mode) projection.sums[mode] += part.sums[mode];
    projection.magnitude += part.magnitude;
  }
  world.all_reduce(projection.sums, Reduction::sum);
  projection.magnitude = world.reduced(projection.magnitude, Reduction::sum);
  return projection;
}

}  // namespace

double sampled_mode_error(const Communicator& world, Profiler& profiler, const poisson::Problem& problem,
                          poisson::Operator op, const Box& box, std::span<const double> f,
                          std::span<const double> u) {
  const auto& [x, y, z] = problem.axes;
  const std::array vectors{SampledVectors(x, box[0]), SampledVectors(y, box[1]), SampledVectors(z, box[2])};
  const Projection of_f = project(world, profiler, vectors, f);
  const Projection of_u = project(world, profiler, vectors, u);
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

Index sampled_mode_values(const Shape& shape) { return samples * (shape[0] + shape[1] + shape[2]); }

}  // namespace roofbeam::fft
