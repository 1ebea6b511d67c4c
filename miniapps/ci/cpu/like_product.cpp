#include "miniapps/ci/cpu/like_product.hpp"

#include <algorithm>
#include <map>

#include "miniapps/ci/plan/panels.hpp"
#include "miniapps/ci/plan/side_by_side.hpp"

namespace roofbeam::ci::cpu {
namespace {

/// Intermediates are sorted into batches only among so many neighbours, whose lines stay in the cache.
constexpr Index batching_window = 4096;

struct Jumps {
  std::span<const Removal> from;
  std::span<const Removal> to;
};

Jumps jumps_through(const Intermediates& like, Index i, const LikePiece& piece) {
  const Jumps jumps{links_within(like[i], piece.input), links_within(like[i], piece.output)};
  return jumps.from.empty() || jumps.to.empty() ? Jumps{} : jumps;
}

/// The intermediates with jumps, by their matrix, depth and height. Each list keeps its order.
std::map<std::uint64_t, std::vector<Jumps>> sort_by_shape(const Intermediates& like, const Place* places,
                                                          const LikePiece& piece, Range intermediates) {
  std::map<std::uint64_t, std::vector<Jumps>> shapes;
  for (Index i = intermediates.begin; i < intermediates.end; ++i) {
    const Jumps jumps = jumps_through(like, i, piece);
    if (jumps.from.empty()) continue;
    const std::uint64_t matrix = places[jumps.from.front().taken].matrix();
    shapes[matrix << 32 | jumps.from.size() << 16 | jumps.to.size()].push_back(jumps);
  }
  return shapes;
}

ReachedDeterminants reached_by(const Intermediates& like, const LikePiece& piece, Range all,
                               std::span<const Removal> Jumps::* end) {
  ReachedDeterminants reached(all);
  for (Index determinant = all.begin; !piece.is_cut && determinant < all.end; ++determinant)
    reached.mark(determinant);
  for (Index i = piece.intermediates.begin; piece.is_cut && i < piece.intermediates.end; ++i) {
    const Jumps jumps = jumps_through(like, i, piece);
    for (const Removal& link : jumps.*end) reached.mark(link.determinant);
  }
  return reached;
}

}  // namespace

LikeProduct::LikeProduct(const Structure& structure, int which, const TeamPlace& assignment,
                         const Kernels& kernels, int threads)
    : structure_(structure),
      which_(which),
      first_input_(structure.basis.states_of(assignment.input).begin),
      first_output_(structure.basis.states_of(assignment.output).begin),
      kernels_(kernels),
      tasks_(plan_like_tasks(structure, which, assignment, threads, kernels.lanes)),
      sheets_(tasks_.pieces.size()),
      scratch_(threads) {
  make_side_by_side(std::ssize(sheets_), std::ssize(structure.like[which].links),
                    [&](Index piece) { sheets_[piece] = make_sheet(tasks_.pieces[piece]); });
  Index largest = 0;
  for (const std::vector<LikeTask>* some : {&tasks_.whole, &tasks_.cut}) {
    for (const LikeTask& task : *some) {
      const Sheet& sheet = sheets_[task.piece];
      largest =
          std::max(largest, std::max(std::ssize(sheet.inputs), std::ssize(sheet.outputs)) *
                                line_width(std::min(task.width, task.spectators.size()), kernels.lanes));
    }
  }
  const Index sums = largest_matrix(structure);
  for (Scratch& scratch : scratch_) {
    scratch.input.hold(largest);
    scratch.output.hold(largest);
    scratch.sums.hold(sums);
  }
}

LikeProduct::Sheet LikeProduct::make_sheet(const LikePiece& piece) const {
  const Intermediates& like = structure_.like[which_];
  const Place* const places = structure_.places[rows_term + which_].places.data();
  const bool is_square = piece.input == piece.output;
  ReachedDeterminants inputs = reached_by(like, piece, piece.input, &Jumps::from);
  ReachedDeterminants outputs = is_square ? inputs : reached_by(like, piece, piece.output, &Jumps::to);
  Sheet sheet{inputs.list(), outputs.list()};
  const Index each = like_links(structure_.basis.side(which_));
  sheet.links.reserve(std::min(like.starts[piece.intermediates.end] - like.starts[piece.intermediates.begin],
                               each * std::ssize(sheet.inputs)) +
                      (is_square ? 0 : each * std::ssize(sheet.outputs)));
  const auto append = [&](std::span<const Removal> links, const ReachedDeterminants& lines) {
    std::int32_t columns_reached = 0;
    for (const Removal& link : links) {
      const std::int32_t column = places[link.taken].column;
      sheet.links.push_back(line_link(lines.number_of(link.determinant), link.sign < 0, column));
      columns_reached = std::max(columns_reached, column + 1);
    }
    return columns_reached;
  };
  for (Index first = piece.intermediates.begin; first < piece.intermediates.end; first += batching_window) {
    const Range window{first, std::min(first + batching_window, piece.intermediates.end)};
    for (const auto& [shape, alike] : sort_by_shape(like, places, piece, window)) {
      const Place place = places[alike.front().from.front().taken];
      LinkBatch batch{place.matrix(),
                      place.stride,
                      0,
                      to_int(alike.front().from.size()),
                      to_int(alike.front().to.size()),
                      to_int(alike.size())};
      for (const Jumps& jumps : alike) {
        if (!is_square) append(jumps.from, inputs);
        batch.columns = std::max(batch.columns, append(jumps.to, outputs));
      }
      sheet.batches.push_back(batch);
    }
  }
  return sheet;
}

void LikeProduct::add(Worker& worker, BusySeconds& busy, const double* elements, const double* x, double* y) {
  const Scratch& own = scratch_[worker.index()];
  for (std::span<const LikeTask> left = tasks_.cut; !left.empty();) {
    const std::span<const LikeTask> wave = left.first(std::min(left.size(), scratch_.size()));
    if (worker.index() < std::ssize(wave))
      worker.count(multiply(wave[worker.index()].piece, wave[worker.index()].spectators, elements, x, own));
    busy.wait_for_all();
    for (std::size_t thread = 0; thread < wave.size(); ++thread)
      add_own_parts(worker, wave[thread], scratch_[thread], y);
    busy.wait_for_all();
    left = left.subspan(wave.size());
  }
#pragma omp for schedule(dynamic) nowait
  for (const LikeTask& task : tasks_.whole) {
    for (Index first = task.spectators.begin; first < task.spectators.end; first += task.width) {
      const Range spectators{first, std::min(first + task.width, task.spectators.end)};
      worker.count(multiply(task.piece, spectators, elements, x, own));
      kernels_.unpack(strip_of(spectators, sheets_[task.piece].outputs, first_output_), own.output.data(), y);
    }
  }
}

Strip LikeProduct::strip_of(Range spectators, std::span<const std::int32_t> determinants,
                            Index first_state) const {
  const Basis& basis = structure_.basis;
  const Side& other = basis.side(1 - which_);
  const Sector& sector = other.sector(spectators.begin);
  if (which_ == rows)
    return {determinants, basis.row_starts().data(),
            spectators.begin - other.family_start(sector) - first_state, 1, spectators.size()};
  return {determinants, nullptr, basis.row_starts()[spectators.begin] - sector.partners.begin - first_state,
          sector.partners.size(), spectators.size()};
}

Work LikeProduct::multiply(Index piece, Range spectators, const double* elements, const double* x,
                           const Scratch& scratch) const {
  const LikePiece& its = tasks_.pieces[piece];
  const Sheet& sheet = sheets_[piece];
  const Index count = spectators.size();
  kernels_.pack(strip_of(spectators, sheet.inputs, first_input_), x, scratch.input.data());
  std::fill_n(scratch.output.data(), std::ssize(sheet.outputs) * line_width(count, kernels_.lanes), 0.0);
  const Index jumps = kernels_.like(
      {sheet.batches, sheet.links.data(), its.input == its.output, elements, count, scratch.sums.data()},
      scratch.input.data(), scratch.output.data());
  return {2 * jumps * count,
          its.is_first ? double_bytes * count * (its.input.size() + 2 * its.output.size()) : 0};
}

void LikeProduct::add_own_parts(const Worker& worker, const LikeTask& task, const Scratch& scratch,
                                double* y) const {
  const std::vector<std::int32_t>& lines = sheets_[task.piece].outputs;
  const Index width = line_width(task.spectators.size(), kernels_.lanes);
  for_each_own_part(worker, std::ssize(scratch_), tasks_.pieces[task.piece].output, [&](Range part) {
    const auto first = std::ranges::lower_bound(lines, part.begin);
    kernels_.unpack(
        strip_of(task.spectators, {first, std::ranges::lower_bound(lines, part.end)}, first_output_),
        scratch.output.data() + (first - lines.begin()) * width, y);
  });
}

}  // namespace roofbeam::ci::cpu
