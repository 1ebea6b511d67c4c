#include "models/machine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/base/errors.hpp"

namespace roofbeam::models {

double Curve::at(double argument) const {
  const auto above =
      static_cast<std::size_t>(std::ranges::upper_bound(arguments, argument) - arguments.begin());
  if (above == 0) return values.front();
  if (above == values.size()) return values.back();
  const double part = (argument - arguments[above - 1]) / (arguments[above] - arguments[above - 1]);
  return std::lerp(values[above - 1], values[above], part);
}

void Curve::stretch(double of_arguments, double of_values) {
  for (double& argument : arguments) argument *= of_arguments;
  for (double& value : values) value *= of_values;
}

double Link::seconds_per_byte(double bytes) const {
  if (bytes >= bandwidth.arguments.back()) return 1 / bandwidth.values.back();
  Curve time = bandwidth;
  // A size that is slower than both a smaller and the largest met a pause in the probe.
  for (std::size_t i = 1; i < time.values.size(); ++i)
    time.values[i] = std::max(time.values[i], std::min(time.values[i - 1], time.values.back()));
  std::ranges::transform(time.arguments, time.values, time.values.begin(), std::divides{});
  const double beyond_latency = time.at(bytes) - time.values.front();
  return std::max(1 / std::ranges::max(bandwidth.values), beyond_latency / std::max(1.0, bytes));
}

std::vector<Cache> Machine::caches() const {
  std::vector<Cache> found;
  for (const MemoryLevel& level : levels) {
    if (level.bytes)
      found.push_back({.level = to_int(found.size() + 1),
                       .bytes = *level.bytes,
                       .shared_by_cores = to_int(level.shared_by_cores)});
  }
  return found;
}

const Gpus& Machine::required_gpus() const {
  if (gpus) return *gpus;
  throw InputError(
      fmt::format("--device cuda needs a machine with GPUs, and that of {} has none: probe it with "
                  "--device cuda, or give its datasheet a [gpu] table",
                  cpu));
}

double Machine::peak_on(Index cores) const {
  return peak_flops.at(real(cores)) * std::min(1.0, real(cores) / peak_flops.arguments.front());
}

double MemoryLevel::capacity(Index cores) const {
  if (!bytes) return std::numeric_limits<double>::infinity();
  return static_cast<double>(*bytes) * static_cast<double>(ceil_div(cores, shared_by_cores));
}

}  // namespace roofbeam::models
