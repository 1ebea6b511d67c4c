#include "miniapps/fmm/direct_check.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "miniapps/fmm/arguments.hpp"
#include "miniapps/fmm/periodic_images.hpp"
#include "miniapps/fmm/plan/ewald_split.hpp"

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

void add_over_ranks(const Communicator& world, std::span<ReferenceSum> sums) {
  std::vector<double> added;
  std::vector<double> largest;
  for (const ReferenceSum& sum : sums) {
    added.insert(added.end(), sum.field.begin(), sum.field.end());
    added.insert(added.end(), sum.sum_of_parts.begin(), sum.sum_of_parts.end());
    largest.insert(largest.end(), sum.largest_part.begin(), sum.largest_part.end());
  }
  world.all_reduce(added, Reduction::sum);
  world.all_reduce(largest, Reduction::max);
  for (std::size_t i = 0; i < sums.size(); ++i) {
    std::copy_n(&added[6 * i], 4, sums[i].field.begin());
    std::copy_n(&added[6 * i + 4], 2, sums[i].sum_of_parts.begin());
    std::copy_n(&largest[2 * i], 2, sums[i].largest_part.begin());
  }
}

Extent extent_of(const Communicator& world, Operations& operations, std::span<const Strided> sets) {
  Profiler unread(1);
  Records records(operations.memory());
  Extent extent;
  for (const Strided& set : sets)
    extent.include(operations.fill_records(Region(unread, "extent"), set, {}, records));
  return valid_extent(world, extent);
}

}  // namespace

DirectCheck::DirectCheck(const Communicator& world, std::shared_ptr<Operations> operations, const Plan& plan,
                         const Strided& sources, const Strided& targets, const TargetSampling& sampling)
    : world_(world),
      operations_(std::move(operations)),
      judged_{sampling.wanted[0], sampling.wanted[1] && plan.asked.checks_gradient},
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
  std::vector<Array> merged;
  if (plan.period && !sampling.has_merged_images)
    merged = merge_images(world, *operations_, points, *plan.period, extent_of(world, *operations_, points));
  const std::vector<double> sample = draw(points.back(), sampling);
  if (plan.period) accuracy_ = ewald_accuracy_for(plan.aim, world.reduced(sources.count, Reduction::sum));
  // Where the field cancelled for the earlier sample, it will for this one.
  if (sampling.earlier != nullptr) accuracy_ = std::min(accuracy_, sampling.earlier->accuracy_);
  sum_at_sample(plan, points.front(), charges, sample, sampling.earlier);
  const auto cancels = [&](int kind) {
    return judged_[kind] && scale_if_vanishing_[kind] == 0 && of_exact_[kind] < 0.01 * of_nearest_[kind];
  };
  if (accuracy_ > best_ewald_accuracy && (cancels(0) || cancels(1))) {
    accuracy_ = best_ewald_accuracy;
    sum_at_sample(plan, points.front(), charges, sample, nullptr);
  }
}

std::vector<Index> DirectCheck::take_sums_of(const DirectCheck* earlier) {
  const bool serves = earlier != nullptr && earlier->accuracy_ <= accuracy_;
  const auto known = serves ? std::span<const double>(earlier->numbers_) : std::span<const double>();
  sums_.resize(sample_size());
  std::vector<Index> missing;
  for (Index i = 0; i < sample_size(); ++i) {
    const auto found = std::ranges::lower_bound(known, numbers_[i]);
    if (found != known.end() && *found == numbers_[i]) {
      sums_[i] = earlier->sums_[found - known.begin()];
    } else {
      missing.push_back(i);
    }
  }
  return missing;
}

void DirectCheck::sum_at_sample(const Plan& plan, const Strided& sources, const Strided& charges,
                                std::span<const double> sample, const DirectCheck* earlier) {
  const std::vector<Index> missing = take_sums_of(earlier);
  newly_summed_ = std::ssize(missing);
  std::vector<double> targets;
  for (const Index i : missing) targets.insert(targets.end(), &sample[3 * i], &sample[3 * i] + 3);
  std::vector<ReferenceSum> sums =
      operations_->reference_sums(plan, accuracy_, sources, charges, {targets.data(), newly_summed_, 3});
  add_over_ranks(world_, sums);
  for (Index i = 0; i < newly_summed_; ++i) sums_[missing[i]] = sums[i];
  take_norms();
  find_vanishing(plan);
}

std::vector<double> DirectCheck::draw(const Strided& targets, const TargetSampling& sampling) {
  const Index before = world_.sum_before(targets.count);
  Lottery lottery{
      .size = sampling.size, .all_targets = all_targets_, .own_targets = {before, before + targets.count}};
  for (const ConstResults& guide : sampling.guides) {
    const Norms norms = roots_of_sums(world_, operations_->squares_of(guide));
    for (int kind = 0; kind < 2; ++kind) {
      if (norms[kind] > 0 && std::isfinite(norms[kind]))
        lottery.guides.push_back({guide, kind, 1 / squared(norms[kind])});
    }
  }
  const Drawn drawn = operations_->draw(lottery);
  mine_ = drawn.targets;
  first_ = world_.sum_before(std::ssize(mine_));
  chances_.resize(world_.reduced<Index>(std::ssize(mine_), Reduction::sum));
  chances_ = of_all_ranks(drawn.chances, 1);
  std::vector<double> numbers(mine_.size());
  std::ranges::transform(mine_, numbers.begin(), [&](Index target) { return real(before + target); });
  numbers_ = of_all_ranks(numbers, 1);
  return of_all_ranks(operations_->pick_rows(targets, 3, mine_), 3);
}

std::vector<double> DirectCheck::of_all_ranks(std::span<const double> mine, Index width) const {
  std::vector<double> all(width * sample_size());
  std::ranges::copy(mine, all.begin() + width * first_);
  world_.all_reduce(all, Reduction::sum);
  return all;
}

void DirectCheck::take_norms() {
  exact_.clear();
  for (const ReferenceSum& sum : sums_) exact_.insert(exact_.end(), sum.field.begin(), sum.field.end());
  for (int kind = 0; kind < 2; ++kind) {
    long double exact = 0;
    long double nearest = 0;
    long double parts = 0;  // At least the sum of the squares of all parts.
    for (Index i = 0; i < sample_size(); ++i) {
      const long double largest = sums_[i].largest_part[kind];
      exact += ConstResults::in_rows(exact_).square_at(kind, i) / chances_[i];
      nearest += largest * largest / chances_[i];
      parts += largest * sums_[i].sum_of_parts[kind] / chances_[i];
    }
    of_exact_[kind] = std::sqrt(exact);
    of_nearest_[kind] = std::sqrt(nearest);
    of_rounding_[kind] = std::numeric_limits<double>::epsilon() / 2 * std::sqrt(parts);
  }
}

/// Values vanish by a symmetry, which leaves those of the other kind as they are, unless both are mere
/// rounding. Where both are small, as far from a tight dipole, they are the answer. Even values that vanish
/// are held to the tolerance as long as a higher order could meet it.
void DirectCheck::find_vanishing(const Plan& plan) {
  const auto is_rounding = [&](int kind) { return of_exact_[kind] <= 32 * of_rounding_[kind]; };
  for (int kind = 0; kind < 2; ++kind) {
    if (!judged_[kind]) continue;
    const int other = 1 - kind;
    const long double scale =
        of_nearest_[kind] * (is_rounding(other) ? 1 : std::min(1.0L, of_exact_[other] / of_nearest_[other]));
    const bool vanishes =
        is_rounding(kind) || (!is_rounding(other) && of_exact_[kind] < vanishing_share * scale);
    const bool is_in_reach = plan.can_be_raised() && !is_rounding(kind) &&
                             plan.asked.tolerance * of_exact_[kind] > least_error_share * of_nearest_[kind];
    scale_if_vanishing_[kind] = vanishes && !is_in_reach ? scale : 0;
  }
}

DirectCheck::Errors DirectCheck::errors(std::span<const double> results) const {
  world_.agree([&] { require_results(std::ssize(results), own_targets_); });
  return errors(ConstResults::in_rows(results));
}

DirectCheck::Errors DirectCheck::errors(const ConstResults& results) const {
  const Norms of_results = roots_of_sums(world_, operations_->squares_of(results));
  if (std::isinf(of_results[0] + of_results[1])) return {HUGE_VAL, HUGE_VAL, {HUGE_VAL, HUGE_VAL}};

  Errors errors{.carriers = HUGE_VAL};
  for (int kind = 0; kind < 2; ++kind) {
    if (!judged_[kind]) continue;
    const Index width = kind == 0 ? 1 : 3;
    const Strided computed{results.at(kind, 0), results.count, results.strides[kind]};
    const std::vector<double> found = of_all_ranks(operations_->pick_rows(computed, width, mine_), width);
    long double sampled = 0;
    long double missed = 0;
    long double fourth_powers = 0;
    long double variance = 0;
    for (Index i = 0; i < sample_size(); ++i) {
      long double miss = 0;
      for (Index j = 0; j < width; ++j) {
        miss += squared(found[width * i + j] - exact_[4 * i + kind + j]);
        sampled += squared(found[width * i + j]) / chances_[i];
      }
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
