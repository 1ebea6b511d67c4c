#include "common/poisson/right_hand_side.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "common/base/errors.hpp"
#include "common/io/npy_field.hpp"

namespace roofbeam::poisson {

double read_right_hand_side(const Communicator& world, const FieldOptions& options, const Box& box,
                            std::span<double> f) {
  read_field(world, options.rhs(), options.rhs_header(), box, f);
  const Problem& problem = options.problem();
  if (!problem.is_singular()) return 0;

  long double sum = 0;
  long double magnitude = 0;
  for (const double value : f.first(volume(box))) {
    sum += value;
    magnitude += std::abs(value);
  }
  const auto cells = static_cast<long double>(volume(problem.shape()));
  std::array means{static_cast<double>(sum / cells), static_cast<double>(magnitude / cells)};
  world.all_reduce(means, Reduction::sum);

  // What subtracting the mean in the file's own precision leaves behind, with room for an offset that was
  // larger than the field.
  const double rounding = options.rhs_header().element_bytes == double_bytes
                              ? 1024 * std::numeric_limits<double>::epsilon()
                              : 16 * double{std::numeric_limits<float>::epsilon()};
  if (problem.has(Boundary::neumann) && std::abs(means[0]) > rounding * means[1]) {
    throw InputError(
        fmt::format("'{}' is incompatible with Neumann walls and no Dirichlet axis: f needs zero mean, and "
                    "has {:.6g}. Subtract its mean",
                    options.rhs(), means[0]));
  }
  return means[0];
}

std::array<double, 2> range_of(const Communicator& world, std::span<const double> field) {
  constexpr double nothing = std::numeric_limits<double>::lowest();
  std::array extremes{nothing, nothing};
  for (const double value : field) extremes = {std::max(extremes[0], -value), std::max(extremes[1], value)};
  world.all_reduce(extremes, Reduction::max);
  return {-extremes[0], extremes[1]};
}

Json describe_solution(const Communicator& world, std::span<const double> u, double rhs_mean) {
  const auto [least, most] = range_of(world, u);
  return {{"min", least}, {"max", most}, {"rhs_mean", rhs_mean}};
}

}  // namespace roofbeam::poisson
