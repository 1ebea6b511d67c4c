#include "miniapps/fmm/cpu/rows.hpp"

#include <algorithm>

#include "common/parallel/loops.hpp"
#include "miniapps/fmm/cpu/point_store.hpp"
#include "miniapps/fmm/cpu/teams.hpp"
#include "miniapps/fmm/plan/tree/root.hpp"

namespace roofbeam::fmm::cpu {
namespace {

Extent fill_part(const Strided& rows, Range part, std::optional<double> period, Record* records) {
  Extent extent;
  for (Index i = part.begin; i < part.end; ++i) {
    records[i].origin = i;
    for (int axis = 0; axis < 3; ++axis) {
      const double given = rows[i][axis];
      if (!(std::abs(given) <= largest_magnitude)) extent.is_valid = false;
      records[i].at[axis] = period ? wrapped(given, *period, axis) : given;
      extent.low[axis] = std::min(extent.low[axis], given);
      extent.high[axis] = std::max(extent.high[axis], given);
    }
  }
  return extent;
}

}  // namespace

void copy_rows(const Strided& rows, Index width, double* to) {
  share_among_threads(rows.count, points_worth_a_thread, [&](Range mine, int /*thread*/) {
    if (rows.stride == width) {
      std::copy(rows[mine.begin], rows[mine.end], to + mine.begin * width);
    } else {
      for (Index i = mine.begin; i < mine.end; ++i) std::copy_n(rows[i], width, to + i * width);
    }
  });
}

Extent fill_records(const Region& region, const Strided& rows, std::optional<double> period,
                    Records& records) {
  records.count = rows.count;
  Record* first = records.sorted.hold(rows.count);
  const auto fill = [&](Range part, Worker& worker) {
    worker.count({.bytes = part.size() * 2 * Index{sizeof(Record)}});
    return fill_part(rows, part, period, first);
  };
  Extent extent;
  for (const Extent& part : from_points<Extent>(region, rows.count, fill)) extent.include(part);
  return extent;
}

void line_up(const Region& region, const Record* from, std::span<const Range> pieces, Record* to,
             Index* origins) {
  Index count = 0;
  for (const Range piece : pieces) count += piece.size();
  over_points(region, count, [&](Range mine, Worker& worker) {
    Index next = mine.begin;
    for_each_share(pieces, std::mem_fn(&Range::size), mine, [&](Range piece, Range its) {
      for (Index i = piece.begin + its.begin; i < piece.begin + its.end; ++i, ++next) {
        to[next] = from[i];
        origins[next] = from[i].origin;
      }
    });
    worker.count({.bytes = mine.size() * Index{2 * sizeof(Record) + double_bytes}});
  });
}

void renumber(const Region& region, std::span<Record> records) {
  over_points(region, std::ssize(records), [&](Range mine, Worker& worker) {
    for (Index i = mine.begin; i < mine.end; ++i) records[i].origin = i;
    worker.count({.bytes = mine.size() * Index{sizeof(Record) + double_bytes}});
  });
}

void gather(const Region& region, const Strided& charges, const Index* origins, double* to) {
  over_points(region, charges.count, [&](Range mine, Worker& worker) {
    for (Index i = mine.begin; i < mine.end; ++i) to[i] = *charges[origins[i]];
    worker.count({.bytes = mine.size() * 3 * double_bytes});
  });
}

void scatter(const Region& region, const double* rows, const Index* origins, const Results& results) {
  over_points(region, results.count, [&](Range mine, Worker& worker) {
    for (Index i = mine.begin; i < mine.end; ++i) {
      results.prefetch(origins[std::min(i + prefetch_distance, mine.end - 1)]);
      results.store(origins[i], {rows[4 * i], rows[4 * i + 1], rows[4 * i + 2], rows[4 * i + 3]});
    }
    worker.count({.bytes = mine.size() * 9 * double_bytes});
  });
}

Drawn draw(const Lottery& lottery) {
  std::vector<std::vector<Index>> by_thread(omp_get_max_threads());
  share_among_threads(lottery.own_targets.size(), points_worth_a_thread, [&](Range mine, int thread) {
    for (Index i = mine.begin; i < mine.end; ++i) {
      if (lottery.draws(i)) by_thread[thread].push_back(i);
    }
  });
  Drawn drawn;
  for (const auto& part : by_thread) drawn.targets.insert(drawn.targets.end(), part.begin(), part.end());
  for (const Index target : drawn.targets) drawn.chances.push_back(lottery.chance_of(target));
  return drawn;
}

std::vector<double> pick_rows(const Strided& rows, Index width, std::span<const Index> numbers) {
  std::vector<double> picked;
  for (const Index number : numbers) picked.insert(picked.end(), rows[number], rows[number] + width);
  return picked;
}

}  // namespace roofbeam::fmm::cpu
