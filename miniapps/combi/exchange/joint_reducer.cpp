#include "miniapps/combi/exchange/reductions.hpp"

namespace roofbeam::combi {
namespace {

class JointReducer : public Reducer {
 public:
  JointReducer(const Plan& plan, const Membership& membership, const GridSet& set, Profiler& profiler)
      : ranks_(membership.all), profiler_(profiler) {
    const std::span subspaces = std::span(set.subspaces()).first(plan.exchanged());
    const std::vector<Portion> cells = cells_of(plan, set.seat().portion());
    Index total = 0;
    for (const Field& subspace : subspaces) total += subspace.within(set.seat().portion()).size();
    values_ = Array(total);
    Index next = 0;
    for (const Portion& cell : cells) {
      const Index first = next;
      for (const Field& subspace : subspaces) {
        const Block block = subspace.within(cell);
        if (block.size() == 0) continue;
        packs_.push_back({block, block.packed_at(values_.data() + std::exchange(next, next + block.size()))});
        unpacks_.push_back({packs_.back()[1], block});
      }
      share_out(plan, membership.group_number, cell, {first, next});
    }
    incoming_.hold(incoming_size_);
  }

  void reduce() override {
    const Region whole(profiler_, "allreduce");
    copy_blocks(packs_, profiler_);
    exchange([&](const Link& link) { return std::pair{part(link.theirs), incoming_.part(link.incoming)}; });
    {
      const Region region(profiler_, "add", Activity::compute);
      region.parallel([&](Worker& worker) {
        for (const Link& link : links_) {
          const Range mine = worker.share({0, link.mine.size()});
          for (Index i = mine.begin; i < mine.end; ++i)
            values_.data()[link.mine.begin + i] += incoming_[link.incoming.begin + i];
          worker.count(mine.size() * Work{1, 3 * double_bytes});
        }
      });
    }
    exchange([&](const Link& link) { return std::pair{part(link.mine), part(link.theirs)}; });
    copy_blocks(unpacks_, profiler_);
  }

 private:
  /// With another group's owner of a cell: the values that each of the two sums, and where the other's part
  /// of this rank's arrives.
  struct Link {
    int peer;
    Range mine;
    Range theirs;
    Range incoming;
  };

  /// In the same order on every rank that has them.
  static std::vector<Portion> cells_of(const Plan& plan, const Portion& portion) {
    std::vector<Portion> cells{{}};
    for (int axis = 0; axis < plan.scheme().dimensions(); ++axis) {
      const std::vector<Index> cuts = common_refinement(plan, axis);
      std::vector<Portion> longer;
      for (const Portion& cell : cells) {
        for (auto cut = std::ranges::lower_bound(cuts, portion[axis].begin); *cut < portion[axis].end; ++cut)
          longer.emplace_back(cell).push_back({cut[0], cut[1]});
      }
      cells = std::move(longer);
    }
    return cells;
  }

  /// Each group's share of a cell goes by its ranks, so that every rank sums about as much.
  void share_out(const Plan& plan, Index own_group, const Portion& cell, Range values) {
    const auto share_of = [&](Index group) {
      return Range{share(values, ranks_.size(), plan.first_rank(group)).begin,
                   share(values, ranks_.size(), plan.first_rank(group + 1) - 1).end};
    };
    for (Index group = 0; group < std::ssize(plan.groups()); ++group) {
      if (group == own_group) continue;
      const Decomposition& parts = plan.groups()[group].parts;
      Coordinates at(parts.size());
      for (std::size_t axis = 0; axis < at.size(); ++axis)
        at[axis] = plan.scheme().axes()[axis].owner(parts[axis], cell[axis].begin);
      const Range incoming{incoming_size_, incoming_size_ + share_of(own_group).size()};
      links_.push_back({to_int(plan.first_rank(group) + rank_at(parts, at)), share_of(own_group),
                        share_of(group), incoming});
      incoming_size_ = incoming.end;
    }
  }

  std::span<double> part(Range values) const { return values_.span().subspan(values.begin, values.size()); }

  template <class Ends>
  void exchange(const Ends& outgoing_and_incoming) {
    const Region region(profiler_, "wait", Activity::wait);
    for (const Link& link : links_) ranks_.receive(outgoing_and_incoming(link).second, link.peer, requests_);
    for (const Link& link : links_) ranks_.send(outgoing_and_incoming(link).first, link.peer, requests_);
    requests_.wait();
  }

  const Communicator& ranks_;
  Profiler& profiler_;
  Requests requests_;
  Array values_;  ///< Cell after cell.
  Buffer<double> incoming_;
  Index incoming_size_ = 0;
  std::vector<std::array<Block, 2>> packs_;
  std::vector<std::array<Block, 2>> unpacks_;
  std::vector<Link> links_;
};

}  // namespace

std::unique_ptr<Reducer> make_joint_reducer(const Plan& plan, const Membership& membership,
                                            const GridSet& set, Profiler& profiler) {
  return std::make_unique<JointReducer>(plan, membership, set, profiler);
}

}  // namespace roofbeam::combi
