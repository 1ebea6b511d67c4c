#pragma once

#include <vector>

namespace roofbeam {

/// Of at least one value.
double median(std::vector<double> values);

struct MedianInterval {
  double low;
  double high;
  double confidence;  ///< The chance that it holds the true median, whatever the distribution.
};

/// The narrowest symmetric pair of order statistics with at least 95% confidence. Fewer than six samples
/// cannot give that much: then it is their range, with the confidence that it does have.
MedianInterval median_interval(std::vector<double> samples);

}  // namespace roofbeam
