#include "common/poisson/right_hand_side.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "common/base/errors.hpp"
#include "common/io/npy_field.hpp"
#include "common/parallel/loops.hpp"
#include "common/parallel/scans.hpp"

namespace roofbeam::poisson {

double read_right_hand_side(const Communicator& world, const FieldOptions& options, const Box& box,
                            std::span<double> f) {
  read_field(world, options.rhs(), options.rhs_header(), box, f);
  const Problem& problem = options.problem();
  if (!problem.is_singular()) return 0;

  const long double sum = sum_of_values(f.first(volume(box)));
  const auto cells = static_cast<long double>(volume(problem.shape()));
  const double mean = world.reduced(static_cast<double>(sum / cells), Reduction::sum);
  if (!options.subtracts_mean())
    require_small_mean(world, problem, f.first(volume(box)), mean, fmt::format("'{}'", options.rhs()));
  return mean;
}

bool needs_zero_mean(const Problem& problem) {
  return problem.is_singular() && problem.has(Boundary::neumann);
}

std::optional<double> magnitude_beside_large_mean(const Communicator& world, const Problem& problem,
                                                  std::span<const double> f, double mean) {
  // Data that should have no mean keep one from their own precision, or from the solver that made them.
  constexpr double tolerated = 1e-3;
  const double share_of_a_cell = 1 / real(volume(problem.shape()));
  double magnitude = 0;
  // The sum over a few cells is a lower bound, and mostly settles it without a pass over f.
  for (const Index stride : {Index{1021}, Index{61}, Index{1}}) {
    std::vector<double> sums(omp_get_max_threads());
    // Cells that lie apart each take a cache line.
    const Index grain = values_worth_a_thread / std::min(stride, cache_line_doubles);
    share_among_threads(ceil_div(std::ssize(f), stride), grain, [&](Range part, int thread) {
      double sum = 0;
#pragma omp simd reduction(+ : sum)
      for (Index i = part.begin; i < part.end; ++i) sum += std::abs(f[i * stride]) * share_of_a_cell;
      sums[thread] = sum;
    });
    magnitude = world.reduced(std::accumulate(sums.begin(), sums.end(), 0.0), Reduction::sum);
    if (std::abs(mean) <= tolerated * magnitude) return std::nullopt;
  }
  return magnitude;
}

void require_small_mean(const Communicator& world, const Problem& problem, std::span<const double> f,
                        double mean, std::string_view name) {
  const auto magnitude =
      needs_zero_mean(problem) ? magnitude_beside_large_mean(world, problem, f, mean) : std::nullopt;
  if (!magnitude) return;
  throw InputError(
      fmt::format("{} is incompatible with Neumann walls and no Dirichlet axis: f needs zero mean, and "
                  "has {:.6g}, which is {:.2g} of the mean of |f|. --subtract-mean takes it off",
                  name, mean, std::abs(mean) / *magnitude));
}

void require_finite(std::string_view name, const Box& box, std::span<const double> field) {
  if (const std::optional<Index> bad = first_not_finite(field)) {
    throw InputError(
        fmt::format("{} must be finite, and holds {} at {}", name, field[*bad], format_position(box, *bad)));
  }
}

std::array<double, 2> range_of(const Communicator& world, std::span<const double> field) {
  const auto [least, most] = extremes_of_values(field);
  std::array extremes{-least, most};
  world.all_reduce(extremes, Reduction::max);
  return {-extremes[0], extremes[1]};
}

Json describe_solution(const Communicator& world, std::span<const double> u, double rhs_mean) {
  const auto [least, most] = range_of(world, u);
  return {{"min", least}, {"max", most}, {"rhs_mean", rhs_mean}};
}

}  // namespace roofbeam::poisson
