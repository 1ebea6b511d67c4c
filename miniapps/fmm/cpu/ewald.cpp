#include "miniapps/fmm/cpu/ewald.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "miniapps/fmm/cpu/crowds.hpp"
#include "miniapps/fmm/cpu/teams.hpp"
#include "miniapps/fmm/cpu/thread_sums.hpp"

namespace roofbeam::fmm::cpu {

EwaldSum::EwaldSum(const Kernels& kernels, const EwaldSplit& split, double period)
    : kernels_(kernels),
      split_(split),
      period_(period),
      series_(split.smeared_series()),
      green_(3 * split.highest_wave * split.highest_wave + 1) {
  for (Index square = 1; square < std::ssize(green_); ++square)
    green_[square] = split.damping(std::sqrt(real(square))) / (std::numbers::pi * real(square) * period);
}

std::vector<ReferenceSum> EwaldSum::at(std::span<const Position> targets, const Strided& sources,
                                       const Strided& charges) const {
  const Index count = std::ssize(targets);
  const Index rounds = ceil_div(sources.count, CellOrder::most);
  const auto tasks_of = [&](Index round) {
    return ewald_tasks(share(sources.count, rounds, round).size(), count, omp_get_max_threads());
  };
  ChargeMesh mesh(kernels_, split_, period_, tasks_of(0).team() > 1);
  ThreadSums by_thread(count);
  for (Index round = 0; round < rounds; ++round) {
    const CellOrder order(sources, charges, share(sources.count, rounds, round), period_);
    in_tasks(tasks_of(round),
             [&](Range part, int thread) { add_near(targets, order, part, mesh, by_thread.of(thread)); });
  }
  std::vector<ReferenceSum> sums = by_thread.totals();
  const Matrix structure = mesh.structure_factors();
  constexpr Index at_once = 64;
  for_each_item(ceil_div(count, at_once), 30 * cubed(real(split_.waves())), [&](Index group) {
    const Index first = group * at_once;
    const Index size = std::min(at_once, count - first);
    add_waves(targets.subspan(first, size), structure, std::span(sums).subspan(first, size));
  });
  return sums;
}

void EwaldSum::add_near(std::span<const Position> targets, const CellOrder& sources, Range part,
                        ChargeMesh& mesh, std::span<ReferenceSum> sums) const {
  SortedSources sorted(period_);
  Buffer<double> room;
  const auto add = [&](std::span<const double> rows, std::span<ReferenceSum> to) {
    for (Index first = 0; first < std::ssize(rows); first += 4 * SortedSources::most) {
      sorted.take(rows.subspan(first, std::min(4 * SortedSources::most, std::ssize(rows) - first)));
      mesh.add(sorted, room);
      add_pairs(targets, sorted, to);
    }
  };
  Crowds crowds(kernels_, split_, period_, targets, sources, part);
  for (Index first = part.begin; first < part.end; first += SortedSources::most) {
    const std::vector<double> rows = sources.rows({first, std::min(part.end, first + SortedSources::most)});
    add_totals(rows, sums);
    if (crowds.empty()) {
      add(rows, sums);
    } else {
      add(crowds.take(rows, sums), sums);
    }
  }
  if (crowds.empty()) return;
  // Apart, since a proxy must not count as the nearest source.
  std::vector<ReferenceSum> of_proxies(sums.size());
  add(crowds.finish(sums, of_proxies), of_proxies);
  for (Index i = 0; i < 4 * std::ssize(sums); ++i) sums[i / 4].field[i % 4] += of_proxies[i / 4].field[i % 4];
}

void EwaldSum::add_pairs(std::span<const Position> targets, const SortedSources& sorted,
                         std::span<ReferenceSum> sums) const {
  const Screening screening{period_, 1 / (split_.cutoff * period_), series_.data(), std::ssize(series_)};
  const bool reaches_all = split_.cutoff == 0.5;
  for (Index rod = 0; rod < (reaches_all ? 1 : SortedSources::rods); ++rod) {
    if (!reaches_all && sorted.in_rod(rod).count == 0) continue;
    for (std::size_t i = 0; i < targets.size(); ++i) {
      for (const Points& run :
           reaches_all ? std::array<Points, 2>{sorted.all()} : sorted.near(targets[i], split_.cutoff, rod)) {
        if (run.count > 0) kernels_.sum_reference(targets[i], run, &screening, sums[i]);
      }
    }
  }
}

/// Each source has an image within a period, which counts among the parts. In their sum, that also stands for
/// the sources that a short cutoff has passed over.
void EwaldSum::add_totals(std::span<const double> rows, std::span<ReferenceSum> sums) const {
  long double charge = 0;
  double magnitudes = 0;
  double largest = 0;
  for (std::size_t i = 3; i < rows.size(); i += 4) {
    charge += rows[i];
    magnitudes += std::abs(rows[i]);
    largest = std::max(largest, std::abs(rows[i]));
  }
  const long double background = charge * split_.near_integral() / period_;
  for (ReferenceSum& sum : sums) sum.field[0] -= background;
  for (int kind = 0; kind < 2; ++kind) {
    largest /= period_;
    magnitudes /= 2 * split_.cutoff * period_;
    for (ReferenceSum& sum : sums) {
      sum.largest_part[kind] = std::max(sum.largest_part[kind], largest);
      sum.sum_of_parts[kind] += magnitudes;
    }
  }
}

Matrix EwaldSum::waves_at(std::span<const Position> targets, int axis) const {
  Matrix waves(split_.waves(), std::ssize(targets));
  for (Index i = 0; i < waves.columns(); ++i) {
    const double angle = 2 * std::numbers::pi * (targets[i][axis] / period_);
    waves[0][i] = 1;
    waves[1][i] = std::cos(angle);
    waves[2][i] = std::sin(angle);
  }
  for (Index wave = 3; wave < waves.rows(); wave += 2) {
    for (Index i = 0; i < waves.columns(); ++i) {
      waves[wave][i] = waves[wave - 2][i] * waves[1][i] - waves[wave - 1][i] * waves[2][i];
      waves[wave + 1][i] = waves[wave - 1][i] * waves[1][i] + waves[wave - 2][i] * waves[2][i];
    }
  }
  return waves;
}

Matrix EwaldSum::slopes_of(const Matrix& waves) const {
  return {waves.rows(), waves.columns(), [&](Index wave, Index i) {
            const double rate = 2 * std::numbers::pi * real(wave_number(wave)) / period_;
            return wave == 0 ? 0 : rate * (wave % 2 == 0 ? waves[wave - 1][i] : -waves[wave + 1][i]);
          }};
}

Matrix EwaldSum::amplitudes(const Matrix& structure, Index along_z) const {
  const Index waves = split_.waves();
  return {waves, waves, [&](Index along_y, Index along_x) {
            Index square = 0;
            double signs = 1;
            for (const Index wave : {along_x, along_y, along_z}) {
              square += wave_number(wave) * wave_number(wave);
              signs *= wave == 0 ? 1 : 2;
            }
            return structure[along_z][along_y * waves + along_x] * signs * green_[square];
          }};
}

void EwaldSum::add_waves(std::span<const Position> targets, const Matrix& structure,
                         std::span<ReferenceSum> sums) const {
  const Index count = std::ssize(targets);
  const std::array values{waves_at(targets, 0), waves_at(targets, 1), waves_at(targets, 2)};
  const std::array slopes{slopes_of(values[0]), slopes_of(values[1]), slopes_of(values[2])};
  const Packed<double> values_along_x(kernels_.double_products, values[0]);
  const Packed<double> slopes_along_x(kernels_.double_products, slopes[0]);
  Matrix field(4, count);
  for (Index z = split_.waves() - 1; z >= 0; --z) {
    const Matrix of_plane = amplitudes(structure, z);
    const Matrix plain = of_plane * values_along_x;
    const Matrix sloped = of_plane * slopes_along_x;
    for (Index y = split_.waves() - 1; y >= 0; --y) {
#pragma omp simd
      for (Index i = 0; i < count; ++i) {
        field[0][i] += values[2][z][i] * values[1][y][i] * plain[y][i];
        field[1][i] += values[2][z][i] * values[1][y][i] * sloped[y][i];
        field[2][i] += values[2][z][i] * slopes[1][y][i] * plain[y][i];
        field[3][i] += slopes[2][z][i] * values[1][y][i] * plain[y][i];
      }
    }
  }
  for (Index i = 0; i < 4 * count; ++i) sums[i / 4].field[i % 4] += field[i % 4][i / 4];
}

}  // namespace roofbeam::fmm::cpu
