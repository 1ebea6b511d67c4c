#include "miniapps/ci/plan/like_tasks.hpp"

#include <cmath>
#include <map>

namespace roofbeam::ci {
namespace {

/// A rough time for one strip.
double strip_cycles(const Side& side, Index spectators, Index lanes, double jumps, double determinants) {
  constexpr double of_a_link = 4;
  constexpr double of_a_loaded_vector = 0.7;
  constexpr double of_a_linked_vector = 1.5;
  const Index vectors = ceil_div(spectators, lanes);
  const double of_a_jump =
      spectators == 1 ? of_a_loaded_vector / (unblocked_part(side) * real(lanes)) : multiply_cycles(vectors);
  return of_a_jump * jumps +
         determinants * (real(like_links(side)) * (of_a_link + of_a_linked_vector * real(vectors)) +
                         real(spectators) + of_a_link);
}

/// Counts the determinants that the current piece reaches.
class ReachCounter {
 public:
  explicit ReachCounter(Range determinants)
      : first_(determinants.begin),
        last_pieces_(determinants.size() > most_lines ? determinants.size() : 0) {}

  bool has_room_for(std::span<const Removal> links) const { return count_ + std::ssize(links) <= most_lines; }

  void add(std::span<const Removal> links) {
    if (last_pieces_.empty()) return;
    for (const Removal& link : links)
      count_ += std::exchange(last_pieces_[link.determinant - first_], piece_) == piece_ ? 0 : 1;
  }

  void start_piece() {
    ++piece_;
    count_ = 0;
  }

 private:
  Index first_;
  std::vector<std::int32_t> last_pieces_;  ///< Empty if all determinants fit.
  std::int32_t piece_ = 1;
  Index count_ = 0;
};

class LikePlanner {
 public:
  LikePlanner(const Structure& structure, int which, const TeamPlace& assignment, int threads, Index lanes)
      : structure_(structure),
        which_(which),
        like_(structure.like[which]),
        assignment_(assignment),
        threads_(threads),
        lanes_(lanes) {}

  LikeTasks plan() {
    std::vector<SectorWork> sectors;
    for (const Sector& sector : structure_.basis.side(1 - which_).sectors) add_sector(sector, sectors);
    const double of_a_rank = total_cost(sectors) / real(assignment_.team_size);
    threads_ = threads_for_cycles(of_a_rank, threads_);
    for (const SectorWork& sector : sectors) add_tasks(sector, of_a_rank / threads_);

    const Index in_a_wave = threads_ * strips_of_a_thread();
    LikeTasks own{.threads = threads_,
                  .whole = own_whole_tasks(),
                  .cut = waves_of_crew(deal(std::move(cut_), assignment_.team_size), assignment_, in_a_wave)};
    std::map<Index, Index> kept;
    const auto keep_piece = [&](LikeTask& task) {
      const auto [place, is_new] = kept.try_emplace(task.piece, std::ssize(own.pieces));
      if (is_new) own.pieces.push_back(pieces_[task.piece]);
      task.piece = place->second;
    };
    std::ranges::for_each(own.whole, keep_piece);
    for (Wave<LikeTask>& wave : own.cut) std::ranges::for_each(wave.tasks, keep_piece);
    return own;
  }

 private:
  struct SectorWork {
    Range spectators;
    Index width;
    LikePiece whole;
    double jumps = 0;
    double cost = 0;

    Index strips() const { return ceil_div(spectators.size(), width); }
  };

  struct WeighedPiece {
    LikePiece piece;
    double share;
  };

  void add_sector(const Sector& sector, std::vector<SectorWork>& sectors) const {
    SectorWork work{sector.determinants,
                    strip_width(structure_, which_, sector, lanes_),
                    {sector.partners, sector.partners}};
    LikePiece& whole = work.whole;
    if (which_ == rows) {
      whole.input = common_part(whole.input, assignment_.input);
      whole.output = common_part(whole.output, assignment_.output);
    } else {
      work.spectators = common_part(work.spectators, common_part(assignment_.input, assignment_.output));
    }
    if (work.spectators.empty() || whole.input.empty() || whole.output.empty()) return;
    whole.intermediates = {like_.first_from(sector.partners.begin),
                           like_.first_from(std::min(whole.input.end, whole.output.end))};
    const double part =
        real(whole.input.size()) * real(whole.output.size()) / std::pow(sector.partners.size(), 2);
    work.jumps = part * real(jumps_beside(structure_.like_jumps[which_], sector));
    work.cost = cycles_of(work, work.spectators.size());
    sectors.push_back(work);
  }

  /// For so many of its spectators, in strips of even width.
  double cycles_of(const SectorWork& work, Index spectators) const {
    const Index strips = ceil_div(spectators, work.width);
    return real(strips) * strip_cycles(structure_.basis.side(which_), ceil_div(spectators, strips), lanes_,
                                       work.jumps,
                                       real(work.whole.input.size() + work.whole.output.size()) / 2);
  }

  Index grain_of(const SectorWork& work) const { return std::min(work.width, lanes_); }

  /// `fair` is the cost that each thread should get.
  void add_tasks(const SectorWork& work, double fair) {
    constexpr double tasks_of_a_thread = 32;
    // Narrower strips cost less than pieces do.
    const bool can_stay_whole =
        cycles_of(work, std::min(grain_of(work), work.spectators.size())) < 0.75 * fair;
    const std::vector<WeighedPiece> pieces =
        cut(work.whole, can_stay_whole ? 1 : pieces_for(work.cost / real(work.strips()) / fair));
    const bool is_cut = pieces.front().piece.is_cut;
    // A short strip is not worth a task of its own.
    const Index most_tasks = std::max<Index>(1, std::llround(tasks_of_a_thread * work.cost / fair));
    const bool joins_strips = !is_cut && most_tasks < work.strips();
    const Index tasks = joins_strips ? most_tasks : work.strips();
    for (const auto& [piece, part] : pieces) {
      for (Index task = 0; task < tasks; ++task) {
        const Range some =
            share_in_grains(work.spectators, joins_strips ? work.width : grain_of(work), tasks, task);
        (is_cut ? cut_ : whole_)
            .push_back({some, work.width, std::ssize(pieces_), part * cycles_of(work, some.size())});
        if (!is_cut) sectors_of_whole_.push_back(&work);
      }
      pieces_.push_back(piece);
    }
  }

  /// In one wave.
  Index strips_of_a_thread() const {
    Index largest = 1;
    for (const LikeTask& task : cut_)
      largest =
          std::max(largest, std::min(most_lines, pieces_[task.piece].output.size()) *
                                std::clamp<Index>(task.width, 2, round_up(task.spectators.size(), lanes_)));
    return strips_in_a_wave(structure_, largest, threads_);
  }

  std::vector<LikeTask> own_whole_tasks() const {
    if (std::ssize(whole_) >= tasks_that_even_out * assignment_.team_size * threads_)
      return deal(whole_, assignment_.team_size)[assignment_.member];
    const auto spectators_in = [&](Index task, Range grains) {
      const Range all = whole_[task].spectators;
      const Index grain = grain_of(*sectors_of_whole_[task]);
      return common_part(all, {all.begin + grains.begin * grain, all.begin + grains.end * grain});
    };
    std::vector<Index> grains(whole_.size());
    for (std::size_t task = 0; task < whole_.size(); ++task)
      grains[task] = ceil_div(whole_[task].spectators.size(), grain_of(*sectors_of_whole_[task]));
    const auto cost_of = [&](Index task, Range some) {
      return cycles_of(*sectors_of_whole_[task], spectators_in(task, some).size());
    };
    // Narrower strips cost little more, and fill many threads more evenly.
    const auto dealt =
        cut_and_deal(grains, assignment_.team_size, threads_, cost_of, threads_ >= many_threads ? 0.5 : 1);
    std::vector<LikeTask> own;
    for (const auto& [task, some, cost] : dealt[assignment_.member])
      own.push_back({spectators_in(task, some), whole_[task].width, whole_[task].piece, cost});
    return own;
  }

  /// For a strip that is so many threads' share. A wave waits for its slowest, so each thread gets several.
  Index pieces_for(double shares) const {
    constexpr double waves = 4;
    const Index workers = assignment_.team_size * threads_;
    if (workers == 1) return 1;
    const Index pieces = std::llround(std::ceil(waves * shares));
    return 2 * pieces > workers ? workers : pieces;
  }

  std::vector<WeighedPiece> cut(const LikePiece& whole, Index wanted) const {
    if (wanted == 1 && std::max(whole.input.size(), whole.output.size()) <= most_lines) return {{whole, 1}};
    std::vector<WeighedPiece> pieces = cut_within_reach(whole, wanted);
    // Those that were ended by their reach are uneven. A few more, of equal work, fill whole waves.
    const Index in_a_wave = threads_ * (assignment_.may_have_crews ? assignment_.team_size : 1);
    if (const Index count = std::ssize(pieces); count > wanted && in_a_wave > 1)
      pieces = cut_within_reach(whole, round_up(count + count / 2, in_a_wave));
    for (WeighedPiece& each : pieces) {
      each.piece.is_cut = true;
      each.piece.is_first = &each == pieces.data();
    }
    return pieces;
  }

  /// Into pieces of equal work, and further where one would reach too many determinants.
  std::vector<WeighedPiece> cut_within_reach(const LikePiece& whole, Index wanted) const {
    const auto work_of = [&](Index i) {
      constexpr Index of_a_link = 10;
      const Index depth = std::ssize(links_within(like_[i], whole.input));
      const Index height = std::ssize(links_within(like_[i], whole.output));
      return depth * height == 0 ? 0 : depth * height + of_a_link * (depth + height);
    };
    Index total = 0;
    for (Index i = whole.intermediates.begin; i < whole.intermediates.end; ++i) total += work_of(i);
    const auto from = [&](Index i) { return WeighedPiece{{whole.input, whole.output, {i, i}}, 0}; };
    std::vector pieces{from(whole.intermediates.begin)};
    ReachCounter inputs(whole.input);
    ReachCounter outputs(whole.output);
    for (Index i = whole.intermediates.begin; i < whole.intermediates.end; ++i) {
      const Index work = work_of(i);
      if (work == 0) continue;
      const std::span<const Removal> origins = links_within(like_[i], whole.input);
      const std::span<const Removal> ends = links_within(like_[i], whole.output);
      if (pieces.back().share * real(wanted) >= 1 || !inputs.has_room_for(origins) ||
          !outputs.has_room_for(ends)) {
        pieces.push_back(from(i));
        inputs.start_piece();
        outputs.start_piece();
      }
      inputs.add(origins);
      outputs.add(ends);
      pieces.back().piece.intermediates.end = i + 1;
      pieces.back().share += real(work) / real(total);
    }
    return pieces;
  }

  const Structure& structure_;
  int which_;
  const Intermediates& like_;
  TeamPlace assignment_;
  int threads_;
  Index lanes_;
  std::vector<LikePiece> pieces_;
  std::vector<LikeTask> whole_;
  std::vector<const SectorWork*> sectors_of_whole_;
  std::vector<LikeTask> cut_;
};

}  // namespace

LikeTasks plan_like_tasks(const Structure& structure, int which, const TeamPlace& assignment, int threads,
                          Index lanes) {
  if (structure.like[which].size() == 0) return {};
  return LikePlanner(structure, which, assignment, threads, lanes).plan();
}

Index strips_in_a_wave(const Structure& structure, Index entries, int threads) {
  return threads < many_threads ? 1 : std::max<Index>(1, structure.row_groups.usual_patch / entries);
}

Index strip_width(const Structure& structure, int which, const Sector& spectators, Index lanes) {
  const Index count = spectators.determinants.size();
  const auto cycles = [&](Index together) {
    return strip_cycles(structure.basis.side(which), together, lanes,
                        real(jumps_beside(structure.like_jumps[which], spectators)),
                        real(spectators.partners.size()));
  };
  return count <= lanes && real(count) * cycles(1) <= cycles(count) ? 1 : panel_vectors * lanes;
}

Index jumps_beside(const SectorTable& jumps, const Sector& spectators) {
  Index sum = 0;
  for (Index to = spectators.partner_sectors.begin; to < spectators.partner_sectors.end; ++to) {
    for (Index from = spectators.partner_sectors.begin; from < spectators.partner_sectors.end; ++from)
      sum += jumps(to, from);
  }
  return sum;
}

double unblocked_part(const Side& side) {
  const Index held = side.particles - like_bodies(side);
  const Index states = std::ssize(side.states);
  return held == 0 ? 1 : real((states - held) * (states - held - 1)) / real(states * (states - 1));
}

}  // namespace roofbeam::ci
