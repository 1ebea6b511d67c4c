#include "miniapps/ci/cpu/bundles.hpp"

#include <algorithm>

namespace roofbeam::ci::cpu {
namespace {

static_assert(sizeof(LikeJump) == jump_bytes && sizeof(OneBodyJump) == sizeof(LikeJump));

template <class Jump>
std::span<const Jump> jumps_to(std::span<const Jump> jumps, Range ends) {
  return {std::ranges::lower_bound(jumps, ends.begin, {}, &Jump::to),
          std::ranges::lower_bound(jumps, ends.end, {}, &Jump::to)};
}

/// About an equal number for each thread, but all those to one determinant for the same thread.
template <class Jump>
std::span<const Jump> jumps_of_thread(std::span<const Jump> jumps, const Worker& worker) {
  const Range even = worker.share({0, std::ssize(jumps)});
  const auto end_at = [&](Index i) { return i < std::ssize(jumps) ? jumps[i].to : INT32_MAX; };
  return jumps_to(jumps, {end_at(even.begin), end_at(even.end)});
}

template <class Jump, class Visit>
void for_each_block(std::span<const Jump> jumps, std::size_t length, const Visit& visit) {
  for (std::size_t first = 0; first < jumps.size(); first += length)
    visit(jumps.subspan(first, std::min(length, jumps.size() - first)));
}

/// The lists from sectors in one range to those in another.
template <class Jump, class Visit>
void for_each_list(const JumpLists<Jump>& lists, Range to, Range from, const Visit& visit) {
  for (int sector = to_int(to.begin); sector < to.end; ++sector) {
    const auto end = lists.lower_bound({sector, to_int(from.end)});
    for (auto list = lists.lower_bound({sector, to_int(from.begin)}); list != end; ++list)
      visit(list->first, list->second);
  }
}

}  // namespace

BundleProduct::BundleProduct(const Plan& plan, const OperatorTables& hamiltonian, const TeamPlace& assignment,
                             int threads)
    : structure_(plan.structure),
      hamiltonian_(hamiltonian),
      row_starts_(structure_.basis.row_starts().data()),
      algorithm_(plan.choices.algorithm),
      threads_(threads),
      block_jumps_(algorithm_ == Algorithm::original ? INT64_MAX : plan.cached.jumps),
      input_rows_(assignment.input),
      input_states_(structure_.basis.states_of(assignment.input)),
      output_states_(structure_.basis.states_of(assignment.output)) {
  const std::vector<ByTerm<Index>> writes = writes_to_rows(structure_, assignment.output, assignment.input);
  const std::vector<Range> cut = cut_by_writes(writes, assumed_weights, assignment.team_size);
  const auto rows_of = [&](Range members) {
    return Range{assignment.output.begin + cut[members.begin].begin,
                 assignment.output.begin + cut[members.end - 1].end};
  };
  const Range own = cut[assignment.member];
  own_rows_ = rows_of({assignment.member, assignment.member + 1});
  const Range of_crew = structure_.basis.states_of(rows_of(assignment.crew));
  zeroed_ = {assignment.part_of({output_states_.begin, of_crew.begin}), structure_.basis.states_of(own_rows_),
             assignment.part_of({of_crew.end, output_states_.end})};
  fragment_bytes_ = double_bytes * (assignment.part_of(input_states_).size() +
                                    2 * assignment.part_of(output_states_).size());
  writes_.assign(writes.begin() + own.begin, writes.begin() + own.end);
  make_jumps();
  bundle_within_rows();
  bundle_across_rows();
  cut_regions(assumed_weights);
}

void BundleProduct::make_jumps() {
  const Side& side = structure_.basis.side(rows);
  like_[rows] =
      like_jumps(structure_, hamiltonian_, {rows, own_rows_, input_rows_, [](int, int) { return true; }});
  one_body_[rows] = one_body_jumps(structure_, {rows, own_rows_, input_rows_, [&](int to, int from) {
                                                  return structure_.mixed_jumps(to, from) > 0;
                                                }});

  SectorTable needs_like(structure_.basis.side(columns));
  SectorTable needs_one_body = needs_like;
  const auto mark = [&](SectorTable& needs, int to_row, int from_row) {
    const Range to = side.sectors[to_row].partner_sectors;
    const Range from = side.sectors[from_row].partner_sectors;
    for (Index i = 0; i < to.size() * from.size(); ++i)
      needs(to.begin + i / from.size(), from.begin + i % from.size()) = 1;
  };
  for (int sector = 0; sector < std::ssize(side.sectors); ++sector) {
    if (!common_part(side.sectors[sector].determinants, common_part(own_rows_, input_rows_)).empty())
      mark(needs_like, sector, sector);
  }
  for (const auto& [sectors, jumps] : one_body_[rows]) mark(needs_one_body, sectors.first, sectors.second);
  const Range all{0, structure_.basis.side(columns).size()};
  like_[columns] =
      like_jumps(structure_, hamiltonian_,
                 {columns, all, all, [&](int to, int from) { return needs_like(to, from) > 0; }});
  one_body_[columns] = one_body_jumps(
      structure_, {columns, all, all, [&](int to, int from) { return needs_one_body(to, from) > 0; }});
}

void BundleProduct::bundle_within_rows() {
  for (const Sector& sector : structure_.basis.side(rows).sectors) {
    const Range some = common_part(sector.determinants, common_part(own_rows_, input_rows_));
    if (some.empty()) continue;
    bundles_.push_back({.term = diagonal_term, .rows = some, .columns = sector.partners.size()});
    for_each_list(like_[columns], sector.partner_sectors, sector.partner_sectors,
                  [&](SectorPair, const std::vector<LikeJump>& jumps) {
                    bundles_.push_back({.term = columns_term, .rows = some, .like = jumps});
                  });
  }
}

void BundleProduct::bundle_across_rows() {
  const std::vector<Sector>& sectors = structure_.basis.side(rows).sectors;
  for (const auto& [pair, jumps] : like_[rows]) {
    bundles_.push_back(
        {.term = rows_term,
         .columns = std::min(sectors[pair.first].partners.size(), sectors[pair.second].partners.size()),
         .like = jumps});
    row_jumps_ += std::ssize(jumps);
  }
  for (const auto& list : one_body_[rows]) {
    const SectorPair pair = list.first;
    for_each_list(one_body_[columns], sectors[pair.first].partner_sectors,
                  sectors[pair.second].partner_sectors,
                  [&](SectorPair of_columns, const std::vector<OneBodyJump>& jumps) {
                    bundles_.push_back({.term = mixed_term,
                                        .one_body = {list.second, jumps},
                                        .is_backward = std::pair(pair.first, of_columns.first) <
                                                       std::pair(pair.second, of_columns.second)});
                  });
    row_jumps_ += std::ssize(list.second);
  }
}

BundleProduct::Bundle BundleProduct::part_of_thread(Bundle bundle, const Worker& worker) {
  bundle.rows = worker.share(bundle.rows);
  if (bundle.term == rows_term) bundle.like = jumps_of_thread(bundle.like, worker);
  auto& shared = bundle.one_body[bundle.is_backward ? columns : rows];
  shared = jumps_of_thread(shared, worker);
  return bundle;
}

BundleProduct::Bundle BundleProduct::part_in_rows(Bundle bundle, Range region) {
  bundle.rows = common_part(bundle.rows, region);
  if (bundle.term == rows_term) bundle.like = jumps_to(bundle.like, region);
  bundle.one_body[rows] = jumps_to(bundle.one_body[rows], region);
  return bundle;
}

void BundleProduct::apply(const Region& region, const double* x, double* y, ProductTimes& times) {
  const bool owns_rows = algorithm_ == Algorithm::balanced;
  region.parallel([&](Worker& worker) {
    for (const Range& states : zeroed_) {
      const Range some = worker.share(states);
      std::fill_n(y + (some.begin - output_states_.begin), some.size(), 0.0);
    }
    const std::span<const Range> own_runs =
        owns_rows ? regions_[worker.index()].runs : std::span<const Range>();
    ByTerm<double> seconds{};
    Index operations = 0;
    for (const Bundle& bundle : bundles_) {
      if (!owns_rows || &bundle == bundles_.data()) worker.barrier();
      const double start = omp_get_wtime();
      Index done = owns_rows ? 0 : run(part_of_thread(bundle, worker), x, y);
      for (const Range& some_rows : own_runs) done += run(part_in_rows(bundle, some_rows), x, y);
      if (done > 0) seconds[bundle.term] += omp_get_wtime() - start;
      operations += done;
    }
    times.thread_seconds[worker.index()] = seconds;
    worker.count({.flops = 2 * operations});
    if (worker.index() == 0) worker.count({.bytes = fragment_bytes_ + row_jumps_ * Index{sizeof(LikeJump)}});
  });
  if (!owns_rows || times.seconds_per_operation) return;
  // An entry gets its terms in the same order whoever owns it, so no result changes.
  times.seconds_per_operation = weights_from(times.thread_seconds);
  cut_regions(*times.seconds_per_operation);
}

Index BundleProduct::run(const Bundle& bundle, const double* x, double* y) const {
  if (bundle.term == mixed_term) {
    if (!bundle.one_body[rows].empty()) run_mixed(bundle, x, y);
    return std::ssize(bundle.one_body[rows]) * std::ssize(bundle.one_body[columns]);
  }
  if (bundle.term == rows_term) {
    for (const LikeJump& jump : bundle.like) {
      const double* const from = x + input_at(jump.from);
      double* const to = y + output_at(jump.to);
      for (Index i = 0; i < bundle.columns; ++i) to[i] += jump.element * from[i];
    }
    return std::ssize(bundle.like) * bundle.columns;
  }
  if (bundle.term == columns_term) {
    for_each_block(bundle.like, block_jumps_, [&](std::span<const LikeJump> block) {
      for (Index row = bundle.rows.begin; row < bundle.rows.end; ++row) {
        const double* const from = x + input_at(row);
        double* const to = y + output_at(row);
        for (const LikeJump& jump : block) to[jump.to] += jump.element * from[jump.from];
      }
    });
    return std::ssize(bundle.like) * bundle.rows.size();
  }
  for (Index row = bundle.rows.begin; row < bundle.rows.end; ++row) {
    const double* const energies =
        &hamiltonian_.energies[columns][structure_.basis.side(rows).sector(row).partners.begin];
    for (Index i = 0; i < bundle.columns; ++i)
      y[output_at(row) + i] += (hamiltonian_.energies[rows][row] + energies[i]) * x[input_at(row) + i];
  }
  return bundle.columns * bundle.rows.size();
}

void BundleProduct::run_mixed(const Bundle& bundle, const double* x, double* y) const {
  const Place* const places = structure_.places[mixed_term].places.data();
  const Index states = std::ssize(structure_.basis.side(columns).states);
  const double* const elements = hamiltonian_.elements[mixed_term].data();
  const auto operate = [&](const OneBodyJump& row, const OneBodyJump& column) {
    const double element = elements[places[row.added * states + column.added].row +
                                    places[row.taken * states + column.taken].column];
    y[output_at(row.to) + column.to] +=
        row.sign * column.sign * element * x[input_at(row.from) + column.from];
  };
  if (algorithm_ == Algorithm::original && bundle.is_backward) {
    for (const OneBodyJump column : bundle.one_body[columns]) {
      for (const OneBodyJump& row : bundle.one_body[rows]) operate(row, column);
    }
    return;
  }
  for_each_block(bundle.one_body[columns], block_jumps_, [&](std::span<const OneBodyJump> block) {
    for (const OneBodyJump row : bundle.one_body[rows]) {
      for (const OneBodyJump& column : block) operate(row, column);
    }
  });
}

void BundleProduct::cut_regions(const ByTerm<double>& weights) {
  regions_ = regions_by_writes(writes_, weights, threads_);
  for (ThreadRegion& region : regions_) {
    for (Range& run : region.runs) run = {own_rows_.begin + run.begin, own_rows_.begin + run.end};
  }
}

ByTerm<double> BundleProduct::weights_from(std::span<const ByTerm<double>> thread_seconds) const {
  ByTerm<double> weights{};
  for (int term = 0; term < terms; ++term) {
    Index operations = 0;
    for (const ByTerm<Index>& row : writes_) operations += row[term];
    for (const ByTerm<double>& thread : thread_seconds)
      weights[term] += thread[term] / real(std::max<Index>(1, operations));
  }
  return weights;
}

}  // namespace roofbeam::ci::cpu
