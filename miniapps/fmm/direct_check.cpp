#include "miniapps/fmm/direct_check.hpp"

#include <algorithm>

#include "miniapps/fmm/built_in.hpp"
#include "miniapps/fmm/ewald.hpp"

namespace roofbeam::fmm {
namespace {

constexpr Index block_sources = 512;

std::span<double> all_of(Matrix& matrix) { return {matrix[0], static_cast<std::size_t>(matrix.rows() * row_stride(matrix.columns()))}; }
Points points_of(const Matrix& columns, Index count) { return {{columns[0], columns[1], columns[2]}, columns[3], count}; }

/// What some of the sources give at the sample.
struct PartialSums {
  Matrix field;
  std::vector<double> nearest_square;
  std::vector<double> nearest_charge;

  explicit PartialSums(Index count) : field(4, count), nearest_square(count, HUGE_VAL), nearest_charge(count) {}

  void consider(Index i, double square, double charge) {
    if (square > nearest_square[i] || square == 0 || charge == 0) return;
    nearest_charge[i] = std::max(std::abs(charge), square == nearest_square[i] ? nearest_charge[i] : 0);
    nearest_square[i] = square;
  }

  void find_nearest(const Points& targets, const Points& sources, std::optional<double> period) {
    std::array<double, block_sources> squares{};
    for (Index i = 0; i < targets.count; ++i) {
      squares.fill(0);
      for (int axis = 0; axis < 3; ++axis) {
        const double* from = sources.at[axis];
        const double to = targets.at[axis][i];
        const double wrap = period.value_or(HUGE_VAL);
        for (Index j = 0; j < sources.count; ++j) {
          const double apart = std::min(std::abs(from[j] - to), wrap - std::abs(from[j] - to));
          squares[j] += apart * apart;
        }
      }
      // A source at the target's own place has an image one period away.
      for (Index j = 0; j < sources.count; ++j) {
        if (squares[j] <= nearest_square[i]) consider(i, period && squares[j] == 0 ? *period * *period : squares[j], sources.charge[j]);
      }
    }
  }
};

PartialSums sum_directly(const Kernels& kernels, const Settings& settings, Index all_sources, const Points& sample, const Strided& sources, Range part) {
  PartialSums sums(sample.count);
  if (part.empty()) return sums;
  const Sums field{sums.field[0], sums.field[1], sums.field[2], sums.field[3]};
  std::optional<EwaldSum> ewald;
  // Many charges of one sign leave out terms that add up, while their field cancels.
  if (settings.period) ewald.emplace(kernels, *settings.period, std::max(1e-17, settings.tolerance / 300 / std::pow(all_sources, 2.0 / 3)));
  Matrix block(4, block_sources);
  for (Index first = part.begin; first < part.end; first += block_sources) {
    const Index count = std::min(block_sources, part.end - first);
    for (Index j = 0; j < count; ++j) {
      const double* row = sources[first + j];
      for (int column = 0; column < 4; ++column) block[column][j] = settings.period && column < 3 ? wrapped(row[column], *settings.period) : row[column];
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

}  // namespace

/// One from each of some equal runs of the targets.
Matrix DirectCheck::choose_sample(const Strided& targets, std::optional<double> period) {
  const Index all = world_.reduced(targets.count, Reduction::sum);
  const Index first = world_.sum_before(targets.count);
  Matrix sample(4, std::min<Index>(all, period ? 256 : 512));
  for (Index i = 0; i < sample.columns(); ++i) {
    const Range run = share(all, sample.columns(), i);
    const Index target = run.begin + static_cast<Index>(uniform_at(~i) * static_cast<double>(run.size())) - first;
    if (target < 0 || target >= targets.count) continue;
    mine_.emplace_back(i, target);
    for (int axis = 0; axis < 3; ++axis) sample[axis][i] = period ? wrapped(targets[target][axis], *period) : targets[target][axis];
  }
  world_.all_reduce(all_of(sample), Reduction::sum);
  return sample;
}

DirectCheck::DirectCheck(const Communicator& world, const Kernels& kernels, const Settings& settings, const Strided& sources, const Strided& targets)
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

  std::array<long double, 2> of_nearest{};
  for (Index i = 0; i < count; ++i) {
    for (int which = 0; which < 4; ++which) norms_[which == 0 ? 0 : 1] += squared(exact_[which][i]);
    of_nearest[0] += squared(total.nearest_charge[i]) / squares[i];
    of_nearest[1] += squared(total.nearest_charge[i]) / squared(squares[i]);
  }
  for (int kind = 0; kind < 2; ++kind) norms_[kind] = std::sqrt(std::max(norms_[kind], of_nearest[kind]));
}

std::array<double, 2> DirectCheck::errors(std::span<const double> results) const {
  std::array<double, 2> sums{};
  for (const auto& [i, target] : mine_) {
    for (int which = 0; which < 4; ++which) {
      const double miss = results[4 * target + which] - exact_[which][i];
      if (miss != 0) sums[which == 0 ? 0 : 1] += static_cast<double>(squared(miss / norms_[which == 0 ? 0 : 1]));
    }
  }
  // Outside the sample too, a value that is not finite is wrong.
  if (!std::ranges::all_of(results, [](double value) { return std::isfinite(value); })) sums.fill(HUGE_VAL);
  world_.all_reduce(sums, Reduction::sum);
  for (double& sum : sums) sum = std::isnan(sum) ? HUGE_VAL : std::sqrt(sum);
  return sums;
}

}  // namespace roofbeam::fmm
