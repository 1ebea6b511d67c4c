#include "miniapps/fmm/exchange/halo.hpp"

#include <algorithm>

#include "common/parallel/sparse_exchange.hpp"

namespace roofbeam::fmm {
namespace {

struct Wish {
  Index name;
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
    for (std::size_t level = 0; level < tree_.by_level.size(); ++level) link_level(level);
    ListsByRank<Wish> requests;
    ask_for(sources_wanted(), true, requests);
    ask_for(multipoles_wanted(), false, requests);
    for (const auto& [peer, wishes] : exchange_sparsely(world, requests)) {
      for (const Wish& wish : wishes) add(&HaloRoute::sent, peer, tree_.named[wish.name], wish.sources);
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

  /// A node whose expansion goes to or comes from a peer.
  struct SharedLink {
    PackingList* list;
    int peer;
    int node;
  };

  /// Both sides must find one message between them, although a peer's children need not follow each other.
  void link_level(std::size_t level) {
    std::vector<SharedLink> links;
    for (const int number : tree_.by_level[level])
      link_shared(number, halo_.upward[level], halo_.downward[level], links);
    std::ranges::stable_sort(links, {}, &SharedLink::peer);
    for (const auto& [list, peer, node] : links) list->add(peer, 0, node, terms_);
  }

  void link_shared(int number, HaloRoute& upward, HaloRoute& downward, std::vector<SharedLink>& links) {
    const Node& box = tree_.nodes[number];
    std::vector<int> served;
    for (int child = box.first_child; box.is_shared() && child < box.end_of_children(); ++child) {
      const int owner = tree_.nodes[child].owner;
      if (owner == box.owner || (!tree_.owns(box) && owner != tree_.rank)) continue;
      const int peer = tree_.owns(box) ? owner : box.owner;
      if (tree_.nodes[child].count[source_set] > 0) {
        give_slot(child);
        links.push_back({tree_.owns(box) ? &upward.received : &upward.sent, peer, child});
      }
      if (box.count[target_set] == 0 || std::ranges::count(served, owner) > 0) continue;
      served.push_back(owner);
      links.push_back({tree_.owns(box) ? &downward.sent : &downward.received, peer, number});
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

  void ask_for(std::vector<int> numbers, bool for_sources, ListsByRank<Wish>& requests) {
    std::ranges::sort(numbers, {}, [&](int number) {
      return std::array<int, 3>{tree_.nodes[number].owner, tree_.nodes[number].level, number};
    });
    for (const int number : numbers) {
      const Node& node = tree_.nodes[number];
      const Index sources = for_sources ? node.distinct(source_set) : 0;
      add(&HaloRoute::received, node.owner, number, sources);
      requests[node.owner].push_back({node.name, sources});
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

void pass_down_to_sharers(const Communicator& world, const Tree& tree, const Halo& halo,
                          std::span<double> of_nodes) {
  for (Index level = 0; level < std::ssize(halo.downward); ++level) {
    // A box's owner has the values of its ancestors by now, and sends them along.
    const auto ancestry_of = [&](const PackingList& list) {
      std::vector<int> numbers;
      for (const int box : list.nodes()) {
        for (int number = box; number != no_node; number = tree.nodes[number].parent)
          numbers.push_back(number);
      }
      return numbers;
    };
    const auto part_for = [&](const PackingList& list, const PackingList::Message& message,
                              std::vector<double>& values) {
      const Index terms = list.values_of(0).size();
      return std::span(values).subspan(message.values.begin / terms * (level + 1),
                                       message.values.size() / terms * (level + 1));
    };
    const auto& [sent, received] = halo.downward[level];
    std::vector<double> outgoing;
    for (const int number : ancestry_of(sent)) outgoing.push_back(of_nodes[number]);
    const std::vector<int> arriving = ancestry_of(received);
    std::vector<double> incoming(arriving.size());
    Exchange exchange(world);
    for (const auto& message : sent.messages())
      exchange.send(part_for(sent, message, outgoing), message.peer);
    for (const auto& message : received.messages())
      exchange.receive(part_for(received, message, incoming), message.peer);
    exchange.run();
    for (std::size_t i = 0; i < arriving.size(); ++i) of_nodes[arriving[i]] = incoming[i];
  }
}

}  // namespace roofbeam::fmm
