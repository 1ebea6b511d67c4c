#include "miniapps/fmm/cuda/rows.hpp"

#include "common/gpu/loops.hpp"
#include "miniapps/fmm/plan/tree/root.hpp"

namespace roofbeam::fmm::cuda {

using gpu::Joining;

LinedUpRuns::View LinedUpRuns::assign(std::span<const Range> runs) {
  std::vector<Index> starts{0};
  for (const Range run : runs) starts.push_back(starts.back() + run.size());
  starts_.assign(starts);
  runs_.assign(runs);
  return {starts_.data(), runs_.data(), std::ssize(runs), starts.back()};
}

void copy_rows(const Strided& rows, Index width, double* to) {
  gpu::for_each(rows.count * width, [=] ROOFBEAM_ON_GPU(Index i) { to[i] = rows[i / width][i % width]; });
}

Extent fill_records(const Strided& rows, std::optional<double> period, Record* records,
                    gpu::Room<double>& room) {
  const double side = period.value_or(0);
  const auto greatest = gpu::reduce<7>(rows.count, Joining::greatest, room, [=] ROOFBEAM_ON_GPU(Index i) {
    Record record{{}, i};
    std::array<double, 7> bounds{};
    for (int axis = 0; axis < 3; ++axis) {
      const double given = rows[i][axis];
      if (!(std::abs(given) <= largest_magnitude)) bounds.back() = 1;
      record.at[axis] = side > 0 ? wrapped(given, side, axis) : given;
      bounds[axis] = -given;
      bounds[3 + axis] = given;
    }
    records[i] = record;
    return bounds;
  });
  if (rows.count == 0) return {};
  return {{-greatest[0], -greatest[1], -greatest[2]},
          {greatest[3], greatest[4], greatest[5]},
          greatest.back() == 0};
}

void copy_runs(const Record* from, const LinedUpRuns::View& runs, Record* to, Index* origins) {
  gpu::for_each(runs.items, [=] ROOFBEAM_ON_GPU(Index i) {
    const Index run = gpu::run_holding(runs.starts, runs.count, i);
    const Index place = runs.runs[run].begin + i - runs.starts[run];
    to[origins != nullptr ? i : place] = from[place];
    if (origins != nullptr) origins[i] = from[place].origin;
  });
}

void renumber(std::span<Record> records) {
  Record* const first = records.data();
  gpu::for_each(std::ssize(records), [=] ROOFBEAM_ON_GPU(Index i) { first[i].origin = i; });
}

void gather(const Strided& rows, Index width, const Index* numbers, Index count, double* to) {
  gpu::for_each(count * width, [=] ROOFBEAM_ON_GPU(Index i) { to[i] = rows[numbers[i / width]][i % width]; });
}

void scatter(const double* rows, const Index* origins, const Results& results) {
  gpu::for_each(results.count, [=] ROOFBEAM_ON_GPU(Index i) {
    results.store(origins[i], {rows[4 * i], rows[4 * i + 1], rows[4 * i + 2], rows[4 * i + 3]});
  });
}

double sum_of(const Strided& values, gpu::Room<double>& room) {
  return gpu::reduce<1>(values.count, Joining::sum, room,
                        [=] ROOFBEAM_ON_GPU(Index i) { return std::array{*values[i]}; })[0];
}

Norms even_powers_of(const Strided& rows, Index width, gpu::Room<double>& room) {
  const double largest = gpu::reduce<1>(rows.count, Joining::greatest, room, [=] ROOFBEAM_ON_GPU(Index i) {
    double most = 0;
    for (Index j = 0; j < width; ++j)
      most = std::isnan(rows[i][j]) ? HUGE_VAL : std::max(most, std::abs(rows[i][j]));
    return std::array{most};
  })[0];
  if (largest <= 0) return {};
  if (std::isinf(largest)) return {HUGE_VAL, HUGE_VAL};
  const auto sums = gpu::reduce<2>(rows.count, Joining::sum, room, [=] ROOFBEAM_ON_GPU(Index i) {
    std::array<double, 2> powers{};
    for (Index j = 0; j < width; ++j) {
      const double share = rows[i][j] / largest;
      powers[0] += share * share;
      powers[1] += share * share * share * share;
    }
    return powers;
  });
  return {sums[0] * squared(largest), sums[1] * squared(squared(largest))};
}

}  // namespace roofbeam::fmm::cuda
