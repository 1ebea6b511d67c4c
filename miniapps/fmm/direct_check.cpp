#include "miniapps/fmm/direct_check.hpp"

#include <algorithm>
#include <numeric>

#include "miniapps/fmm/built_in.hpp"
#include "miniapps/fmm/ewald.hpp"

namespace roofbeam::fmm {
namespace {

constexpr Index block_sources = 512;
constexpr Index targets_in_a_part = 64;
/// Of the nearest source's part. It is above what a crystal with coordinates in single precision leaves.
constexpr double vanishing_share = 1e-5;

std::span<double> all_of(Matrix& matrix) {
  return {matrix[0], static_cast<std::size_t>(matrix.rows() * row_stride(matrix.columns()))};
}
Points points_of(const Matrix& columns, Index count) {
  return {{columns[0], columns[1], columns[2]}, columns[3], count};
}

/// What some of the sources give at the sample.
struct PartialSums {
  Matrix field;
  std::vector<double> nearest_square;
  std::vector<double> nearest_charge;

  explicit PartialSums(Index count)
      : field(4, count), nearest_square(count, HUGE_VAL), nearest_charge(count) {}

  void consider(Index i, double square, double charge) {
    if (square > nearest_square[i] || square == 0 || charge == 0) return;
    nearest_charge[i] = std::max(std::abs(charge), square == nearest_square[i] ? nearest_charge[i] : 0);
    nearest_square[i] = square;
  }

  void find_nearest(const Points& targets, const Points& sources, std::optional<double> period) {
    const double wrap = period.value_or(HUGE_VAL);
    for (Index i = 0; i < targets.count; ++i) {
      const auto square_along = [&](int axis, Index j) {
        const double direct = std::abs(sources.at[axis][j] - targets.at[axis][i]);
        return std::min(direct, wrap - direct) * std::min(direct, wrap - direct);
      };
      for (Index j = 0; j < sources.count; ++j) {
        if (square_along(0, j) > nearest_square[i]) continue;
        const double square = square_along(0, j) + square_along(1, j) + square_along(2, j);
        // A source at the target's own place has an image one period away.
        consider(i, period && square == 0 ? wrap * wrap : square, sources.charge[j]);
      }
    }
  }
};

PartialSums sum_directly(const Kernels& kernels, const Settings& settings, Index all_sources,
                         const Points& sample, const Strided& sources, Range part) {
  PartialSums sums(sample.count);
  if (part.empty()) return sums;
  const Sums field{sums.field[0], sums.field[1], sums.field[2], sums.field[3]};
  std::optional<EwaldSum> ewald;
  // Many charges of one sign leave out terms that add up, while their field cancels.
  if (settings.period)
    ewald.emplace(kernels, *settings.period,
                  std::max(1e-17, settings.tolerance / 300 / std::pow(all_sources, 2.0 / 3)));
  Matrix block(4, block_sources);
  for (Index first = part.begin; first < part.end; first += block_sources) {
    const Index count = std::min(block_sources, part.end - first);
    for (Index j = 0; j < count; ++j) {
      const double* row = sources[first + j];
      for (int column = 0; column < 4; ++column)
        block[column][j] =
            settings.period && column < 3 ? std::remainder(row[column], *settings.period) : row[column];
    }
    if (ewald) {
      ewald->add_near(sample, points_of(block, count), field);
    } else {
      kernels.sum_exactly(sample, points_of(block, count), field);
    }
    sums.find_nearest(sample, points_of(block, count), settings.period);
  }
  if (ewald) ewald->add_waves(sample, field);
  return sums;
}

long double squared(long double value) { return value * value; }

double root_of_ratio(long double error, long double norm) {
  if (error == 0) return 0;
  return std::isfinite(error / norm) ? static_cast<double>(std::sqrt(error / norm)) : HUGE_VAL;
}

}  // namespace

/// One from each of some equal runs of the targets.
Matrix DirectCheck::choose_sample(const Strided& targets, std::optional<double> period) {
  const Index all = world_.reduced(targets.count, Reduction::sum);
  const Index first = world_.sum_before(targets.count);
  Matrix sample(4, std::min<Index>(all, period ? 256 : 512));
  for (Index i = 0; i < sample.columns(); ++i) {
    const Range run = share(all, sample.columns(), i);
    const Index target =
        run.begin + static_cast<Index>(uniform_at(~i) * static_cast<double>(run.size())) - first;
    if (target < 0 || target >= targets.count) continue;
    mine_.emplace_back(i, target);
    for (int axis = 0; axis < 3; ++axis)
      sample[axis][i] = period ? std::remainder(targets[target][axis], *period) : targets[target][axis];
  }
  world_.all_reduce(all_of(sample), Reduction::sum);
  return sample;
}

DirectCheck::DirectCheck(const Communicator& world, const Kernels& kernels, const Settings& settings,
                         const Strided& sources, const Strided& targets)
    : world_(world) {
  const Matrix sample = choose_sample(targets, settings.period);
  const Index count = sample.columns();
  const Index all_sources = world.reduced(sources.count, Reduction::sum);
  PartialSums total(count);
#pragma omp parallel
  {
    const PartialSums mine = sum_directly(kernels, settings, all_sources, points_of(sample, count), sources,
                                          share(sources.count, omp_get_num_threads(), omp_get_thread_num()));
#pragma omp critical
    for (Index i = 0; i < count; ++i) {
      for (int which = 0; which < 4; ++which) total.field[which][i] += mine.field[which][i];
      total.consider(i, mine.nearest_square[i], mine.nearest_charge[i]);
    }
  }
  exact_ = std::move(total.field);
  world.all_reduce(all_of(exact_), Reduction::sum);
  std::vector<double> squares = total.nearest_square;
  world.all_reduce(squares, Reduction::min);
  for (Index i = 0; i < count; ++i) {
    if (total.nearest_square[i] > squares[i]) total.nearest_charge[i] = 0;
  }
  world.all_reduce(total.nearest_charge, Reduction::max);

  of_exact_.resize(std::max<Index>(1, count / targets_in_a_part));
  of_nearest_.resize(of_exact_.size());
  for (Index i = 0; i < count; ++i) {
    const std::size_t part = i % of_exact_.size();
    for (int which = 0; which < 4; ++which) of_exact_[part][std::min(which, 1)] += squared(exact_[which][i]);
    of_nearest_[part][0] += squared(total.nearest_charge[i]) / squares[i];
    of_nearest_[part][1] += squared(total.nearest_charge[i]) / squared(squares[i]);
  }
}

std::vector<std::array<long double, 2>> DirectCheck::squared_misses(std::span<const double> results) const {
  const bool is_finite = std::ranges::all_of(results, [](double value) { return std::isfinite(value); });
  if (world_.first_rank_where(!is_finite) < world_.size()) return {};
  Matrix misses(4, sample_size());
  for (const auto& [i, target] : mine_) {
    for (int which = 0; which < 4; ++which) misses[which][i] = results[4 * target + which] - exact_[which][i];
  }
  world_.all_reduce(all_of(misses), Reduction::sum);
  std::vector<std::array<long double, 2>> of_misses(of_exact_.size());
  for (Index i = 0; i < 4 * sample_size(); ++i)
    of_misses[i / 4 % of_misses.size()][i % 4 == 0 ? 0 : 1] += squared(misses[i % 4][i / 4]);
  return of_misses;
}

DirectCheck::Errors DirectCheck::errors_of_field(std::span<const double> results) const {
  const auto of_misses = squared_misses(results);
  if (of_misses.empty()) return {HUGE_VAL, HUGE_VAL, HUGE_VAL};
  long double missed = 0;
  long double exact = 0;
  for (std::size_t part = 0; part < of_misses.size(); ++part) {
    missed += of_misses[part][0];
    exact += of_exact_[part][0];
  }
  // In units of the sample's, so that the squares stay within a double.
  std::array<double, 2> of_all{0, real(std::ssize(results) / 4)};
  for (std::size_t i = 0; exact > 0 && i < results.size(); i += 4)
    of_all[0] += static_cast<double>(squared(results[i]) / exact);
  world_.all_reduce(of_all, Reduction::sum);
  const double error =
      root_of_ratio(missed, exact * std::max(1.0, of_all[0] / of_all[1] * real(sample_size())));
  return {.potential = error, .strictest = error};
}

DirectCheck::Errors DirectCheck::errors(std::span<const double> results) const {
  const auto of_misses = squared_misses(results);
  if (of_misses.empty()) return {HUGE_VAL, HUGE_VAL, HUGE_VAL};
  Errors errors;
  for (int kind = 0; kind < 2; ++kind) {
    const auto whole = [kind](const auto& parts) {
      return std::accumulate(parts.begin(), parts.end(), 0.0L,
                             [kind](long double sum, const auto& part) { return sum + part[kind]; });
    };
    (kind == 0 ? errors.potential : errors.gradient) =
        root_of_ratio(whole(of_misses), std::max(whole(of_exact_), whole(of_nearest_)));
    for (std::size_t part = 0; part < of_misses.size(); ++part) {
      const bool vanishes = of_exact_[part][kind] < squared(vanishing_share) * of_nearest_[part][kind];
      errors.strictest =
          std::max(errors.strictest,
                   root_of_ratio(of_misses[part][kind], (vanishes ? of_nearest_ : of_exact_)[part][kind]));
    }
  }
  return errors;
}

}  // namespace roofbeam::fmm
