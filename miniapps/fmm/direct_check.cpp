#include "miniapps/fmm/direct_check.hpp"

#include <algorithm>
#include <limits>

#include "common/base/random.hpp"
#include "miniapps/fmm/accuracy/reference_sums.hpp"
#include "miniapps/fmm/arguments.hpp"
#include "miniapps/fmm/periodic_images.hpp"

namespace roofbeam::fmm {
namespace {

/// Of the nearest source's part. It is above what a crystal with coordinates in single precision leaves.
constexpr double vanishing_share = 1e-5;
/// Of the same: no order gives a smaller error.
constexpr double least_error_share = 3e-15;

double ratio(long double error, long double norm) {
  if (error == 0) return 0;
  return std::isfinite(error / norm) ? static_cast<double>(error / norm) : HUGE_VAL;
}

/// Each target's share of all chances: equal parts by their number, and by each guide.
class Shares {
 public:
  Shares(const Communicator& world, Index targets, std::span<const ConstResults> guides)
      : even_(1 / real(targets)) {
    for (const ConstResults& rows : guides) {
      const Norms norms = norms_of(world, rows);
      for (int kind = 0; kind < 2; ++kind) {
        if (norms[kind] > 0 && std::isfinite(norms[kind]))
          parts_.push_back({rows, kind, 1 / squared(norms[kind])});
      }
    }
  }

  double operator()(Index target) const {
    long double sum = even_;
    for (const auto& [rows, kind, factor] : parts_) sum += factor * rows.square_at(kind, target);
    return static_cast<double>(sum) / real(1 + std::ssize(parts_));
  }

 private:
  struct Part {
    ConstResults rows;
    int kind;
    long double factor;
  };

  double even_;
  std::vector<Part> parts_;
};

Extent extent_of(const Communicator& world, std::span<const Strided> sets) {
  Extent extent;
  extent.low.fill(largest_magnitude);
  extent.high.fill(-largest_magnitude);
  world.agree([&] {
    for (const Strided& set : sets) {
      for (Index i = 0; i < 3 * set.count; ++i) {
        const double value = set[i / 3][i % 3];
        if (!(std::abs(value) <= largest_magnitude)) refuse_coordinate();
        extent.low[i % 3] = std::min(extent.low[i % 3], value);
        extent.high[i % 3] = std::max(extent.high[i % 3], value);
      }
    }
  });
  world.all_reduce(extent.low, Reduction::min);
  world.all_reduce(extent.high, Reduction::max);
  return extent;
}

}  // namespace

DirectCheck::DirectCheck(const Communicator& world, const Kernels& kernels, const Settings& settings,
                         const Strided& sources, const Strided& targets, const Sampling& sampling)
    : world_(world),
      judged_{sampling.wanted[0], sampling.wanted[1] && settings.asked.checks_gradient},
      own_targets_(targets.count),
      all_targets_(world.reduced(targets.count, Reduction::sum)) {
  world.agree([&] {
    require_rows(sources, sampling.charges ? 3 : 4, "sources");
    require_rows(targets, 3, "targets");
    if (sampling.charges) require_charges(*sampling.charges, sources.count);
    for (const ConstResults& guide : sampling.guides) require_results(4 * guide.count, targets.count);
  });
  const Strided charges = sampling.charges.value_or(
      Strided{sources.count > 0 ? sources.first + 3 : nullptr, sources.count, sources.stride});
  std::array points{sources, targets};
  std::vector<std::vector<double>> merged;
  if (settings.period && !sampling.has_merged_images)
    merged = merge_images(world, points, *settings.period, extent_of(world, points));
  for (std::size_t set = 0; set < merged.size(); ++set)
    points[set] = {merged[set].data(), points[set].count, 3};
  sum_at_sample(kernels, settings, points.front(), charges, draw(points.back(), sampling));
  find_vanishing(settings);
}

void DirectCheck::sum_at_sample(const Kernels& kernels, const Settings& settings, const Strided& sources,
                                const Strided& charges, std::span<const double> sample) {
  const auto sum_to = [&](double accuracy) {
    take_norms(reference_sums(world_, kernels, settings.period, accuracy, sources, charges,
                              {sample.data(), sample_size(), 3}));
  };
  // Many charges of one sign leave out terms that add up, while their field cancels.
  constexpr double best_accuracy = 1e-17;
  const double all_sources = real(world_.reduced(sources.count, Reduction::sum));
  const double accuracy =
      std::max(best_accuracy, std::min(settings.aim, 1e-4) / 300 / std::pow(1 + all_sources, 2.0 / 3));
  sum_to(accuracy);
  const auto cancels = [&](int kind) { return judged_[kind] && of_exact_[kind] < 0.01 * of_nearest_[kind]; };
  if (settings.period && accuracy > best_accuracy && (cancels(0) || cancels(1))) sum_to(best_accuracy);
}

std::vector<double> DirectCheck::draw(const Strided& targets, const Sampling& sampling) {
  const Index before = world_.sum_before(targets.count);
  const Shares shares(world_, all_targets_, sampling.guides);
  const auto chance_of = [&](Index i) {
    return all_targets_ <= sampling.size ? 1 : std::min(1.0, real(sampling.size) * shares(i));
  };
#pragma omp parallel for
  for (Index i = 0; i < targets.count; ++i) {
    if (uniform_at(~(before + i)) >= chance_of(i)) continue;
#pragma omp critical
    mine_.push_back(i);
  }
  std::ranges::sort(mine_);
  first_ = world_.sum_before(std::ssize(mine_));
  chances_.resize(world_.reduced<Index>(std::ssize(mine_), Reduction::sum));
  std::vector<double> rows(3 * chances_.size());
  for (Index i = 0; i < std::ssize(mine_); ++i) {
    chances_[first_ + i] = chance_of(mine_[i]);
    std::copy_n(targets[mine_[i]], 3, &rows[3 * (first_ + i)]);
  }
  world_.all_reduce(chances_, Reduction::sum);
  world_.all_reduce(rows, Reduction::sum);
  return rows;
}

void DirectCheck::take_norms(std::span<const ReferenceSum> sums) {
  exact_.clear();
  for (const ReferenceSum& sum : sums) exact_.insert(exact_.end(), sum.field.begin(), sum.field.end());
  for (int kind = 0; kind < 2; ++kind) {
    long double exact = 0;
    long double nearest = 0;
    long double parts = 0;  // At least the sum of the squares of all parts.
    for (Index i = 0; i < sample_size(); ++i) {
      const long double largest = sums[i].largest_part[kind];
      exact += ConstResults::in_rows(exact_).square_at(kind, i) / chances_[i];
      nearest += largest * largest / chances_[i];
      parts += largest * sums[i].sum_of_parts[kind] / chances_[i];
    }
    of_exact_[kind] = std::sqrt(exact);
    of_nearest_[kind] = std::sqrt(nearest);
    of_rounding_[kind] = std::numeric_limits<double>::epsilon() / 2 * std::sqrt(parts);
  }
}

/// Values vanish by a symmetry, which leaves those of the other kind as they are, unless both are mere
/// rounding. Where both are small, as far from a tight dipole, they are the answer. Even values that vanish
/// are held to the tolerance as long as a higher order could meet it.
void DirectCheck::find_vanishing(const Settings& settings) {
  const auto is_rounding = [&](int kind) { return of_exact_[kind] <= 32 * of_rounding_[kind]; };
  for (int kind = 0; kind < 2; ++kind) {
    if (!judged_[kind]) continue;
    const int other = 1 - kind;
    const long double scale =
        of_nearest_[kind] * (is_rounding(other) ? 1 : std::min(1.0L, of_exact_[other] / of_nearest_[other]));
    const bool vanishes =
        is_rounding(kind) || (!is_rounding(other) && of_exact_[kind] < vanishing_share * scale);
    const bool is_in_reach =
        settings.can_be_raised() && !is_rounding(kind) &&
        settings.asked.tolerance * of_exact_[kind] > least_error_share * of_nearest_[kind];
    if (vanishes && !is_in_reach) scale_if_vanishing_[kind] = scale;
  }
}

DirectCheck::Errors DirectCheck::errors(std::span<const double> results) const {
  world_.agree([&] { require_results(std::ssize(results), own_targets_); });
  return errors(ConstResults::in_rows(results));
}

DirectCheck::Errors DirectCheck::errors(const ConstResults& results) const {
  const Norms of_results = norms_of(world_, results);
  if (std::isinf(of_results[0] + of_results[1])) return {HUGE_VAL, HUGE_VAL, {HUGE_VAL, HUGE_VAL}};
  std::vector<double> found(exact_.size());
  for (Index i = 0; i < std::ssize(mine_); ++i) {
    if (results.wanted[0]) found[4 * (first_ + i)] = *results.at(0, mine_[i]);
    if (results.wanted[1]) std::copy_n(results.at(1, mine_[i]), 3, &found[4 * (first_ + i) + 1]);
  }
  world_.all_reduce(found, Reduction::sum);
  std::vector<double> misses(exact_.size());
  std::ranges::transform(found, exact_, misses.begin(), std::minus());

  Errors errors{.carriers = HUGE_VAL};
  for (int kind = 0; kind < 2; ++kind) {
    if (!judged_[kind]) continue;
    long double sampled = 0;
    long double missed = 0;
    long double fourth_powers = 0;
    long double variance = 0;
    for (Index i = 0; i < sample_size(); ++i) {
      const long double miss = ConstResults::in_rows(misses).square_at(kind, i);
      sampled += ConstResults::in_rows(found).square_at(kind, i) / chances_[i];
      missed += miss / chances_[i];
      fourth_powers += squared(miss) / chances_[i];
      variance += (1 - chances_[i]) * squared(miss / chances_[i]);
    }
    // The results' norm is known over all targets, which shows how far the sample's is off.
    const long double norm = of_exact_[kind] * (sampled > 0 ? of_results[kind] / std::sqrt(sampled) : 1);
    const long double scale = std::max(norm, scale_if_vanishing_[kind]);
    errors.vanishes[kind] = scale_if_vanishing_[kind] > norm;
    (kind == 0 ? errors.potential : errors.gradient) = ratio(std::sqrt(missed), scale);
    errors.bounds[kind] =
        ratio(std::sqrt(missed + 3 * std::sqrt(variance) + squared(of_rounding_[kind])), scale);
    errors.rounding = std::max(errors.rounding, ratio(of_rounding_[kind], scale));
    errors.carriers = std::min(errors.carriers, ratio(squared(missed), fourth_powers));
  }
  return errors;
}

}  // namespace roofbeam::fmm
