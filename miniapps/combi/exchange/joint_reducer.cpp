#include "miniapps/combi/exchange/reductions.hpp"

namespace roofbeam::combi {
namespace {

class JointReducer : public Reducer {
 public:
  JointReducer(const Plan& plan, const Membership& membership, std::span<const FieldPart> subspaces,
               Operations& operations, Profiler& profiler)
      : operations_(operations),
        profiler_(profiler),
        incoming_(operations.memory()),
        parts_(membership.all, operations.memory()),
        sums_(membership.all, operations.memory()) {
    const Portion portion = membership.portion_of(plan, membership.team.rank());
    Index total = 0;
    for (const FieldPart& subspace : subspaces) total += subspace.within(portion).size();
    values_ = Array(total, operations.memory());
    Index next = 0;
    std::vector<Link> links;
    for (const Portion& cell : cells_of(plan, portion)) {
      const Index first = next;
      for (const FieldPart& subspace : subspaces) {
        const StridedBox box = subspace.within(cell);
        if (box.size() == 0) continue;
        packs_.push_back({box, box.packed_at(values_.data() + std::exchange(next, next + box.size()))});
        unpacks_.push_back({packs_.back().to, box});
      }
      share_out(plan, membership, cell, values_.span().subspan(first, next - first), links);
    }
    list_messages(links);
  }

  void reduce() override {
    const Region whole(profiler_, "allreduce");
    copy_boxes(packs_, operations_, profiler_);
    parts_.run(profiler_);
    operations_.add(Region(profiler_, "add", Activity::compute), additions_);
    sums_.run(profiler_);
    copy_boxes(unpacks_, operations_, profiler_);
  }

 private:
  /// With another group's owner of a cell: the values that each of the two sums.
  struct Link {
    Index peer;
    std::span<double> mine;
    std::span<double> theirs;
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
  static void share_out(const Plan& plan, const Membership& membership, const Portion& cell,
                        std::span<double> values, std::vector<Link>& links) {
    const auto share_of = [&](Index group) {
      const Index begin = share(std::ssize(values), membership.all.size(), plan.first_rank(group)).begin;
      const Index end = share(std::ssize(values), membership.all.size(), plan.first_rank(group + 1) - 1).end;
      return values.subspan(begin, end - begin);
    };
    const Index own_group = membership.group_number;
    for (Index group = 0; group < std::ssize(plan.groups()); ++group) {
      if (group == own_group) continue;
      const Decomposition& parts = plan.groups()[group].parts;
      Coordinates at(parts.size());
      for (std::size_t axis = 0; axis < at.size(); ++axis)
        at[axis] = plan.scheme().axes()[axis].owner(parts[axis], cell[axis].begin);
      links.push_back({plan.first_rank(group) + rank_at(parts, at), share_of(own_group), share_of(group)});
    }
  }

  void list_messages(const std::vector<Link>& links) {
    Index total = 0;
    for (const Link& link : links) total += std::ssize(link.mine);
    double* next = incoming_.hold(total);
    for (const auto& [peer, mine, theirs] : links) {
      const std::span incoming(std::exchange(next, next + mine.size()), mine.size());
      parts_.send(theirs, peer);
      parts_.receive(incoming, peer);
      additions_.push_back({mine, incoming.data()});
      sums_.send(mine, peer);
      sums_.receive(theirs, peer);
    }
  }

  Operations& operations_;
  Profiler& profiler_;
  Array values_;  ///< Cell after cell.
  Buffer<double> incoming_;
  std::vector<BoxCopy> packs_;
  Exchange parts_;
  std::vector<Addition> additions_;
  Exchange sums_;
  std::vector<BoxCopy> unpacks_;
};

}  // namespace

std::unique_ptr<Reducer> make_joint_reducer(const Plan& plan, const Membership& membership,
                                            std::span<const FieldPart> own, Operations& operations,
                                            Profiler& profiler) {
  return std::make_unique<JointReducer>(plan, membership, own, operations, profiler);
}

}  // namespace roofbeam::combi
