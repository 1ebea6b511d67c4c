#include "common/measure/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace roofbeam {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values.at((values.size() - 1) / 2) + values.at(values.size() / 2)) / 2;
}

MedianInterval median_interval(std::vector<double> samples) {
  constexpr double wanted = 0.95;
  std::ranges::sort(samples);
  const auto n = static_cast<double>(samples.size());
  // The number of samples below the median is binomial. Logarithms keep its terms from underflowing.
  double log_term = -n * std::numbers::ln2;
  double tail = std::exp(log_term);
  std::size_t dropped = 0;
  while (true) {
    const auto k = static_cast<double>(dropped + 1);
    log_term += std::log((n - k + 1) / k);
    if (1 - 2 * (tail + std::exp(log_term)) < wanted) break;
    tail += std::exp(log_term);
    ++dropped;
  }
  return {samples.at(dropped), samples.at(samples.size() - 1 - dropped), 1 - 2 * tail};
}

}  // namespace roofbeam
