#include "miniapps/fmm/exchange/halo.hpp"

#include <algorithm>

namespace roofbeam::fmm {
namespace {

struct Wish {
  Index node;     ///< The owner's number.
  Index sources;  ///< How many, or none for its multipole.
};

class HaloPlanner {
 public:
  HaloPlanner(EssentialTree& tree, Index terms) : tree_(tree), terms_(terms) {}

  Halo plan(const Communicator& world, Index own_sources) {
    give_own_slots();
    tree_.all_sources = own_sources;
    halo_.upward.resize(tree_.by_level.size());
    halo_.downward.resize(tree_.by_level.size());
    if (world.size() == 1) return std::move(halo_);
    for (std::size_t level = 0; level < tree_.by_level.size(); ++level) {
      for (const int number : tree_.by_level[level])
        link_shared(number, halo_.upward[level], halo_.downward[level]);
    }
    std::vector<std::vector<Wish>> requests(world.size());
    ask_for(sources_wanted(), true, requests);
    ask_for(multipoles_wanted(), false, requests);
    requests = exchange_lists(world, requests);
    for (int peer = 0; peer < world.size(); ++peer) {
      for (const Wish& request : requests[peer])
        add(&HaloRoute::sent, peer, to_int(request.node), request.sources);
    }
    return std::move(halo_);
  }

 private:
  void give_slot(int number) {
    if (tree_.nodes[number].slot != no_node) return;
    tree_.nodes[number].slot = to_int(tree_.slots.size());
    tree_.slots.push_back(number);
  }

  void give_own_slots() {
    tree_.slots.clear();
    for (const std::vector<int>& level : tree_.by_level) {
      for (const int number : level) {
        if (tree_.owns(tree_.nodes[number])) give_slot(number);
      }
    }
    tree_.own_slots = std::ssize(tree_.slots);
    for (Index slot = 0; slot < tree_.own_slots; ++slot) {
      if (const int parent = tree_.nodes[tree_.slots[slot]].parent; parent != no_node) give_slot(parent);
    }
  }

  void link_shared(int number, HaloRoute& upward, HaloRoute& downward) {
    const Node& box = tree_.nodes[number];
    int last_owner = box.first_rank;
    for (int child = box.first_child; box.is_shared() && child < box.end_of_children(); ++child) {
      const int owner = tree_.nodes[child].first_rank;
      if (owner == box.first_rank || (!tree_.owns(box) && owner != tree_.rank)) continue;
      const int peer = tree_.owns(box) ? owner : box.first_rank;
      if (tree_.nodes[child].count[source_set] > 0) {
        give_slot(child);
        (tree_.owns(box) ? upward.received : upward.sent).add(peer, 0, child, terms_);
      }
      if (std::exchange(last_owner, owner) != owner && box.count[target_set] > 0)
        (tree_.owns(box) ? downward.sent : downward.received).add(peer, 0, number, terms_);
    }
  }

  void mark(std::vector<bool>& wanted, const SourceLists& lists) const {
    for (const Source& source : lists.all_sources()) {
      if (!source.mutual && !tree_.owns(tree_.nodes[source.node])) wanted[source.node] = true;
    }
  }

  /// A box inside another that is wanted comes with it.
  std::vector<int> sources_wanted() {
    std::vector<bool> wanted(tree_.nodes.size());
    mark(wanted, tree_.lists.p2p);
    mark(wanted, tree_.lists.p2l);
    std::vector<int> outermost;
    for (int number = 0; number < std::ssize(wanted); ++number) {
      Node& node = tree_.nodes[number];
      const bool is_inside = node.parent != no_node && wanted[node.parent];
      if (is_inside) {
        const Node& before =
            tree_.nodes[number == tree_.nodes[node.parent].first_child ? node.parent : number - 1];
        node.first[source_set] =
            before.first[source_set] + (before.level == node.level ? before.count[source_set] : 0);
        wanted[number] = true;
      } else if (wanted[number]) {
        node.first[source_set] =
            std::exchange(tree_.all_sources, tree_.all_sources + node.distinct(source_set));
        outermost.push_back(number);
      }
    }
    return outermost;
  }

  std::vector<int> multipoles_wanted() {
    std::vector<bool> wanted(tree_.nodes.size());
    mark(wanted, tree_.lists.m2p);
    const auto is_foreign = [&](int number) {
      return number != no_node && (!tree_.owns(tree_.nodes[number]) || tree_.nodes[number].is_shared());
    };
    for (Index slot = 0; slot < tree_.own_slots; ++slot) {
      const Node& node = tree_.nodes[tree_.slots[slot]];
      if (node.parent == no_node || node.count[target_set] == 0) continue;
      if (std::ranges::none_of(tree_.neighbours.around(node.parent), is_foreign)) continue;
      tree_.neighbours.for_each_well_separated(
          tree_, node, [&](int, int source) { wanted[source] = !tree_.owns(tree_.nodes[source]); });
    }
    std::vector<int> numbers;
    for (int number = 0; number < std::ssize(wanted); ++number) {
      if (!wanted[number]) continue;
      give_slot(number);
      numbers.push_back(number);
    }
    return numbers;
  }

  void add(PackingList HaloRoute::* side, int peer, int number, Index sources) {
    if (sources > 0) {
      (halo_.sources.*side).add(peer, 0, number, 4 * sources);
    } else {
      (halo_.multipoles.*side).add(peer, tree_.nodes[number].level, number, terms_);
    }
  }

  void ask_for(std::vector<int> numbers, bool for_sources, std::vector<std::vector<Wish>>& requests) {
    std::ranges::sort(numbers, {}, [&](int number) {
      return std::array<int, 3>{tree_.nodes[number].first_rank, tree_.nodes[number].level, number};
    });
    for (const int number : numbers) {
      const Node& node = tree_.nodes[number];
      const Index sources = for_sources ? node.distinct(source_set) : 0;
      add(&HaloRoute::received, node.first_rank, number, sources);
      requests[node.first_rank].push_back({node.number_on_owner, sources});
    }
  }

  EssentialTree& tree_;
  Index terms_;
  Halo halo_;
};

}  // namespace

Halo plan_halo(const Communicator& world, EssentialTree& tree, Index own_sources, Index terms) {
  return HaloPlanner(tree, terms).plan(world, own_sources);
}

}  // namespace roofbeam::fmm
