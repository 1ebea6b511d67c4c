#include "miniapps/ci/plan/teams.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <queue>

#include "common/base/errors.hpp"

namespace roofbeam::ci {
namespace {

/// Counts into a square of blocks, in one pass over the intermediates.
class BlockCounter {
 public:
  BlockCounter(const Structure& structure, const std::vector<Range>& fragments)
      : structure_(structure),
        side_(structure.basis.side(rows)),
        fragments_(fragments),
        blocks_(fragments.size() * fragments.size()) {
    for (const Range& fragment : fragments) cuts_.push_back(fragment.end);
    count_within_rows();
    count_like_operations();
    count_like_entries();
    count_mixed();
    for (const Index single : structure.row_groups.singles) count_single(single);
    for (const RowGroup& group : structure.row_groups.groups) count_group(group);
  }

  std::vector<MatrixBlock> blocks_with_work() {
    for (Index i = 0; i < std::ssize(blocks_); ++i) {
      blocks_[i].output = i / std::ssize(cuts_);
      blocks_[i].input = i % std::ssize(cuts_);
    }
    std::erase_if(blocks_, [](const MatrixBlock& block) { return block.operations == ByTerm<Index>{}; });
    return std::move(blocks_);
  }

 private:
  MatrixBlock& block(Index output, Index input) { return blocks_[output * std::ssize(cuts_) + input]; }
  Index length(const LinkRun& run) const { return side_.sectors[run.sector].partners.size(); }

  void count_within_rows() {
    for (Index part = 0; part < std::ssize(fragments_); ++part) {
      MatrixBlock& own = block(part, part);
      for (Index row = fragments_[part].begin; row < fragments_[part].end; ++row)
        own.operations[columns_term] += structure_.column_jumps(side_.sector_of[row], side_.sector_of[row]);
      own.operations[diagonal_term] = own.reads[diagonal_term] =
          structure_.basis.states_of(fragments_[part]).size();
      if (own.operations[columns_term] > 0)
        own.reads[columns_term] = own.updates[columns_term] = own.reads[diagonal_term];
    }
  }

  void count_like_operations() {
    for (Index i = 0; i < structure_.like[rows].size(); ++i) {
      find_runs(side_, structure_.like[rows][i], cuts_, runs_);
      for (const LinkRun& to : runs_) {
        for (const LinkRun& from : runs_) {
          block(to.part, from.part).operations[rows_term] +=
              to.count * from.count * std::min(length(to), length(from));
          block(to.part, from.part).row_jumps += to.count * from.count;
        }
      }
    }
  }

  /// A tile is a few columns of one sector, over all the rows that have them.
  void count_like_entries() {
    for (const Sector& sector : structure_.basis.side(columns).sectors) {
      const Range parts{std::ranges::upper_bound(cuts_, sector.partners.begin) - cuts_.begin(),
                        std::ranges::lower_bound(cuts_, sector.partners.end) - cuts_.begin() + 1};
      const auto entries = [&](Index part) {
        return sector.determinants.size() * common_part(fragments_[part], sector.partners).size();
      };
      for (Index to = parts.begin; side_.particles > 0 && to < parts.end; ++to) {
        for (Index from = parts.begin; from < parts.end; ++from) {
          block(to, from).reads[rows_term] += entries(from);
          block(to, from).updates[rows_term] += entries(to);
        }
      }
    }
  }

  /// Each pair of runs, with whether they are the first of their parts.
  template <class Visit>
  void for_each_pair(std::span<const Removal> links, const Visit& visit) {
    find_runs(side_, links, cuts_, runs_);
    const auto opens_part = [&](std::size_t i) { return i == 0 || runs_[i - 1].part != runs_[i].part; };
    for (std::size_t t = 0; t < runs_.size(); ++t) {
      for (std::size_t f = 0; f < runs_.size(); ++f)
        visit(block(runs_[t].part, runs_[f].part), runs_[t], runs_[f], opens_part(t), opens_part(f));
    }
  }

  void count_mixed() {
    for (Index i = 0; i < structure_.mixed[rows].size(); ++i) {
      for_each_pair(structure_.mixed[rows][i],
                    [&](MatrixBlock& its, const LinkRun& to, const LinkRun& from, bool reads, bool updates) {
                      const Index of_columns = structure_.mixed_jumps(to.sector, from.sector);
                      its.operations[mixed_term] += to.count * from.count * of_columns;
                      if (of_columns > 0) its.row_jumps += to.count * from.count;
                      // An intermediate goes through each of its rows once in a block.
                      if (reads) its.reads[mixed_term] += from.count * length(from);
                      if (updates) its.updates[mixed_term] += to.count * length(to);
                    });
    }
  }

  void count_single(Index single) {
    for_each_pair(structure_.mixed[rows][single],
                  [&](MatrixBlock& its, const LinkRun& to, const LinkRun& from, bool reads, bool updates) {
                    const Index jumps = to.count * from.count;
                    its.dense_operations += jumps * structure_.dense_mixed_jumps(to.sector, from.sector);
                    its.issued_operations += jumps * structure_.issued_mixed_jumps(to.sector, from.sector);
                    if (reads) its.moved_lanes += from.count * structure_.row_moves[from.sector].lanes;
                    if (updates) its.moved_lanes += to.count * structure_.row_moves[to.sector].lanes;
                  });
  }

  void count_group(const RowGroup& group) {
    std::vector<Removal> slots;
    for (const Range& fragment : fragments_)
      std::ranges::copy(group.slots_within(fragment), std::back_inserter(slots));
    const Index width = round_up(group.members.size(), structure_.lanes);
    for_each_pair(
        slots, [&](MatrixBlock& its, const LinkRun& to, const LinkRun& from, bool reads, bool updates) {
          const Index jumps = to.count * from.count * structure_.mixed_jumps(to.sector, from.sector);
          its.dense_operations += jumps * group.members.size();
          its.issued_operations += jumps * width;
          if (reads) its.moved_lanes += from.count * length(from) * width;
          if (updates) its.moved_lanes += to.count * length(to) * width;
        });
  }

  const Structure& structure_;
  const Side& side_;
  const std::vector<Range>& fragments_;
  std::vector<Index> cuts_;
  std::vector<MatrixBlock> blocks_;
  std::vector<LinkRun> runs_;
};

double cost_of(const Basis& basis, const MatrixBlock& block, Algorithm algorithm) {
  double cost = 0;
  for (int term = 0; term < terms; ++term) {
    cost +=
        algorithm == Algorithm::blocked
            ? blocked_cost(basis, term, term == mixed_term ? block.dense_operations : block.operations[term],
                           block.reads[term] + block.updates[term])
            : assumed_weights[term] * real(block.operations[term]);
  }
  return cost;
}

constexpr Index least_nodes_in_a_team = 3;

/// Every rank holds the square of blocks. Beyond a few megabytes, it must not grow faster than the fragments
/// shrink.
Index most_useful_fragments(Index dimension, Index sharing) {
  constexpr Index always_allowed = 150;
  const double best = std::cbrt(real(double_bytes * dimension / sharing) / sizeof(MatrixBlock));
  return std::max(always_allowed, static_cast<Index>(best));
}

/// Those of the `parts` that `share` makes of `whole` that meet `some` of it.
Range parts_meeting(Range whole, Index parts, Range some) {
  if (some.empty()) return {};
  const Index least = whole.size() / parts;
  const Index larger = whole.size() % parts;
  const auto part_with = [&](Index at) {
    return at < larger * (least + 1) ? at / (least + 1) : (at - larger) / least;
  };
  return {part_with(some.begin - whole.begin), part_with(some.end - 1 - whole.begin) + 1};
}

}  // namespace

double blocked_cost(const Basis& basis, int term, Index multiply_adds, Index entries) {
  constexpr double gathered = 10;
  constexpr double copied = 3;
  const auto pairs = [&](int which) {
    return basis.side(which).particles * (basis.side(which).particles - 1) / 2.0;
  };
  const ByTerm<double> per_entry{copied, gathered + copied * pairs(rows), gathered + copied * pairs(columns),
                                 gathered * basis.side(columns).particles};
  return real(multiply_adds) + per_entry[term] * real(entries);
}

/// Larger teams are better balanced, and nodes with several ranks have the memory for their larger fragments.
Index usual_fragments(Index dimension, Index ranks, Index sharing) {
  const Index nodes_in_a_team = std::min<Index>(8, least_nodes_in_a_team * sharing);
  return std::clamp<Index>(static_cast<Index>(std::sqrt(real(ranks / sharing) / real(nodes_in_a_team))), 1,
                           most_useful_fragments(dimension, sharing));
}

Teams::Teams(const Structure& structure, Algorithm algorithm, Index ranks, std::optional<Index> fragments,
             Index sharing)
    : ranks_(ranks), sharing_(std::min(sharing, ranks)) {
  if (ranks < 1 || fragments.value_or(1) < 1)
    throw InputError("a product needs a rank and a fragment at least");
  const Basis& basis = structure.basis;
  const Index wanted = fragments.value_or(usual_fragments(basis.dimension(), ranks, sharing_));
  for (Index part = 0, first = 0; part < wanted; ++part) {
    const Index end =
        std::ranges::lower_bound(basis.row_starts(), share(basis.dimension(), wanted, part).end) -
        basis.row_starts().begin();
    if (end > first) fragments_.push_back({std::exchange(first, end), end});
  }
  for (const Range& fragment : fragments_) fragment_states_.push_back(basis.states_of(fragment));
  blocks_ = BlockCounter(structure, fragments_).blocks_with_work();
  if (std::ssize(blocks_) > ranks)
    throw InputError(fmt::format("--fragments {} makes {} blocks, which is more than the {} ranks", wanted,
                                 blocks_.size(), ranks));
  apportion_ranks(basis, algorithm);
}

void Teams::apportion_ranks(const Basis& basis, Algorithm algorithm) {
  // Teams take whole nodes if there are enough, since a small crew would hold as much as a large one.
  const Index step = ranks_ / sharing_ >= least_nodes_in_a_team * std::ssize(blocks_) ? sharing_ : 1;
  std::vector<Index> sizes(blocks_.size(), step);
  std::priority_queue<std::pair<double, std::size_t>> loads;
  for (std::size_t i = 0; i < blocks_.size(); ++i) loads.emplace(cost_of(basis, blocks_[i], algorithm), i);
  // Each further step goes to the team whose members have most to do.
  for (Index given = step * std::ssize(blocks_); given + step <= ranks_; given += step) {
    const auto [load, i] = loads.top();
    loads.pop();
    loads.emplace(load * real(sizes[i]) / real(sizes[i] + step), i);
    sizes[i] += step;
  }
  if (const std::size_t neediest = loads.top().second; ranks_ % step > 0) {
    sizes[neediest] += ranks_ % step;
    std::swap(sizes[neediest], sizes.back());
    std::swap(blocks_[neediest], blocks_.back());
  }
  Index first = 0;
  for (std::size_t i = 0; i < blocks_.size(); first += sizes[i++])
    blocks_[i].team = {first, first + sizes[i]};
}

Range Teams::owners_of(Range states) const {
  return parts_meeting({0, fragment_states_.back().end}, ranks_, states);
}

double Teams::operations() const {
  double sum = 0;
  for (const MatrixBlock& block : blocks_)
    sum = std::accumulate(block.operations.begin(), block.operations.end(), sum,
                          [](double before, Index of_term) { return before + real(of_term); });
  return sum;
}

TeamPlace Teams::place_in(const MatrixBlock& block, Index rank) const {
  const Index node = rank - rank % sharing_;
  const Range crew = common_part(block.team, {node, node + sharing_});
  return {fragments_[block.output],
          fragments_[block.input],
          block.team.size(),
          rank - block.team.begin,
          {crew.begin - block.team.begin, crew.end - block.team.begin},
          sharing_ > 1 && block.team.size() > 1};
}

TeamPlace Teams::assignment(Index rank) const {
  const auto block =
      std::ranges::upper_bound(blocks_, rank, {}, [](const MatrixBlock& each) { return each.team.end; });
  return block == blocks_.end() ? TeamPlace{} : place_in(*block, rank);
}

void Teams::for_each_slice(Index MatrixBlock::* fragment_of,
                           CallableRef<const TeamPlace&, const SliceTraffic&> visit) const {
  std::vector<std::map<Index, Index>> crews_by_size(fragments_.size());
  for (const MatrixBlock& block : blocks_) {
    for (Index rank = block.team.begin; rank < block.team.end;) {
      const Index size = place_in(block, rank).crew.size();
      ++crews_by_size[block.*fragment_of][size];
      rank += size;
    }
  }
  Index first_fragment = 0;
  for (const MatrixBlock& block : blocks_) {
    for (Index rank = block.team.begin; rank < block.team.end; ++rank) {
      const TeamPlace place = place_in(block, rank);
      const Range own = slice(rank);
      const Range part = place.part_of(states_in(block.*fragment_of));
      const Index kept = common_part(own, part).size();
      SliceTraffic its{own.size(), kept > 0 ? -1 : 0, -kept, kept, place.crew.size() > 1 ? part.size() : 0};
      while (!own.empty() && states_in(first_fragment).end <= own.begin) ++first_fragment;
      for (Index i = first_fragment;
           !own.empty() && i < std::ssize(fragments_) && states_in(i).begin < own.end; ++i) {
        const Range both = common_part(own, states_in(i));
        for (const auto& [size, crews] : crews_by_size[i]) {
          its.peers += crews * parts_meeting(states_in(i), size, both).size();
          its.values += crews * both.size();
        }
      }
      visit(place, its);
    }
  }
}

}  // namespace roofbeam::ci
