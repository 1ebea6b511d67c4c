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
      scratch_(tasks_.threads) {
  std::vector<char> is_own(sheets_.size());
  for (const LikeTask& task : tasks_.whole) is_own[task.piece] = 1;
  for (const Wave<LikeTask>& wave : tasks_.cut) {
    for (Index task = wave.own.begin; task < wave.own.end; ++task) is_own[wave.tasks[task].piece] = 1;
  }
  make_side_by_side(std::ssize(sheets_), std::ssize(structure.like[which].links), [&](Index piece) {
    sheets_[piece] = make_sheet(tasks_.pieces[piece], is_own[piece] != 0, assignment);
  });
  for (const Wave<LikeTask>& wave : tasks_.cut) lay_out(wave);
  make_scratch();
}

void LikeProduct::lay_out(const Wave<LikeTask>& wave) {
  WaveLayout& layout = waves_.emplace_back();
  layout.additions.resize(OutputParts::of_a_rank(tasks_.threads));
  Index start = 0;
  for (const LikeTask& task : wave.tasks) {
    const Sheet& sheet = sheets_[task.piece];
    const Index width = line_width(task.spectators.size(), kernels_.lanes);
    for (const auto& [part, first, some] : sheet.own_lines)
      layout.additions[part].push_back(
          {task.spectators, std::span(sheet.added).subspan(some.begin, some.size()), start + first * width});
    layout.starts.push_back(start);
    start += round_up(sheet.output_lines * width, cache_line_doubles);
  }
  room_ = std::max(room_, start);
}

void LikeProduct::make_scratch() {
  Index largest = 0;
  const auto make_room_for = [&](const LikeTask& task) {
    const Sheet& sheet = sheets_[task.piece];
    largest = std::max(largest, std::max(std::ssize(sheet.inputs), std::ssize(sheet.outputs)) *
                                    line_width(std::min(task.width, task.spectators.size()), kernels_.lanes));
  };
  std::ranges::for_each(tasks_.whole, make_room_for);
  const Index of_whole = largest;
  for (const Wave<LikeTask>& wave : tasks_.cut) std::ranges::for_each(wave.tasks, make_room_for);
  const Index sums = largest_matrix(structure_);
  for (Scratch& scratch : scratch_) {
    scratch.input.hold(largest);
    scratch.output.hold(of_whole);
    scratch.sums.hold(sums);
  }
}

LikeProduct::Sheet LikeProduct::make_sheet(const LikePiece& piece, bool is_own,
                                           const TeamPlace& assignment) const {
  ReachedDeterminants outputs = reached_by(structure_.like[which_], piece, piece.output, &Jumps::to);
  Sheet sheet;
  std::vector<std::int32_t> lines = outputs.list();
  sheet.output_lines = std::ssize(lines);
  const OutputParts parts(piece.output, assignment, tasks_.threads);
  for (auto first = lines.begin(); piece.is_cut && first != lines.end();) {
    const auto [part_end, part] = parts.part_with(*first);
    const auto end = std::lower_bound(first, lines.end(), part_end);
    if (const Index before = std::ssize(sheet.added); part != OutputParts::of_another_rank) {
      sheet.added.insert(sheet.added.end(), first, end);
      sheet.own_lines.push_back({part, first - lines.begin(), {before, std::ssize(sheet.added)}});
    }
    first = end;
  }
  if (!is_own) return sheet;
  sheet.outputs = std::move(lines);
  list_links(piece, outputs, sheet);
  return sheet;
}

void LikeProduct::list_links(const LikePiece& piece, const ReachedDeterminants& outputs, Sheet& sheet) const {
  const Intermediates& like = structure_.like[which_];
  const Place* const places = structure_.places[rows_term + which_].places.data();
  const bool is_square = piece.input == piece.output;
  ReachedDeterminants inputs = is_square ? outputs : reached_by(like, piece, piece.input, &Jumps::from);
  sheet.inputs = inputs.list();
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
}

void LikeProduct::add(Hand& hand, const double* elements, const BlockArrays& arrays) const {
  Worker& worker = hand.worker();
  const Scratch& own = scratch_[worker.index()];
  for (std::size_t wave = 0; wave < waves_.size(); ++wave) {
    hand.take_tasks(tasks_.cut[wave].own, [&](Index i) {
      const LikeTask& task = tasks_.cut[wave].tasks[i];
      worker.count(multiply(task.piece, task.spectators, elements, arrays.x, own,
                            arrays.room + waves_[wave].starts[i]));
    });
    hand.wait_for_all();
    hand.take_tasks({0, std::ssize(waves_[wave].additions)}, [&](Index part) {
      for (const auto& [spectators, determinants, start] : waves_[wave].additions[part])
        kernels_.unpack(strip_of(spectators, determinants, first_output_), arrays.room + start, arrays.y);
    });
    hand.wait_for_all();
  }
  hand.take_tasks({0, std::ssize(tasks_.whole)}, [&](Index i) {
    const LikeTask& task = tasks_.whole[i];
    for (Index first = task.spectators.begin; first < task.spectators.end; first += task.width) {
      const Range spectators{first, std::min(first + task.width, task.spectators.end)};
      worker.count(multiply(task.piece, spectators, elements, arrays.x, own, own.output.data()));
      kernels_.unpack(strip_of(spectators, sheets_[task.piece].outputs, first_output_), own.output.data(),
                      arrays.y);
    }
  });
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
                           const Scratch& scratch, double* output) const {
  const LikePiece& its = tasks_.pieces[piece];
  const Sheet& sheet = sheets_[piece];
  const Index count = spectators.size();
  kernels_.pack(strip_of(spectators, sheet.inputs, first_input_), x, scratch.input.data());
  std::fill_n(output, std::ssize(sheet.outputs) * line_width(count, kernels_.lanes), 0.0);
  const Index jumps = kernels_.like(
      {sheet.batches, sheet.links.data(), its.input == its.output, elements, count, scratch.sums.data()},
      scratch.input.data(), output);
  return {2 * jumps * count,
          its.is_first ? double_bytes * count * (its.input.size() + 2 * its.output.size()) : 0};
}

}  // namespace roofbeam::ci::cpu
