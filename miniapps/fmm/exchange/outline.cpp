#include "miniapps/fmm/exchange/outline.hpp"

#include <unordered_map>

#include "common/parallel/exchange.hpp"

namespace roofbeam::fmm {
namespace {

/// One child of a box, or with no child the news that the box is coincident. Numbers are the sender's.
struct Entry {
  int box;
  int child;
  Index octant;
  std::array<Index, 2> count;
};

void describe(const Tree& tree, int number, std::vector<Entry>& entries) {
  const Node& node = tree.nodes[number];
  if (node.coincident) entries.push_back({number, no_node, 0, {}});
  for (int child = node.first_child; child < node.end_of_children(); ++child)
    entries.push_back({number, child, tree.nodes[child].octant, tree.nodes[child].count});
}

void tell_neighbours(const Tree& tree, int number, const Around& around,
                     std::vector<std::vector<Entry>>& outlines) {
  for (const int beside : around) {
    if (beside == no_node) continue;
    for (int peer = tree.nodes[beside].first_rank; peer <= tree.nodes[beside].last_rank; ++peer) {
      const bool is_told = !outlines[peer].empty() && outlines[peer].back().box == number;
      if (peer != tree.rank && !is_told) describe(tree, number, outlines[peer]);
    }
  }
}

void graft(Tree& tree, const std::vector<Entry>& entries, int global_nodes) {
  std::unordered_map<int, int> numbers_here;
  for (const Entry& entry : entries) {
    const int box = entry.box < global_nodes ? entry.box : numbers_here.at(entry.box);
    if (entry.child == no_node) {
      tree.nodes[box].coincident = true;
      continue;
    }
    const int child = numbers_here[entry.child] = tree.add_child(box, to_int(entry.octant), entry.count);
    tree.nodes[child].number_on_owner = entry.child;
  }
}

}  // namespace

void exchange_outlines(const Communicator& world, EssentialTree& tree, int global_nodes) {
  std::vector<std::vector<Entry>> outlines(world.size());
  for (const std::vector<int>& level : tree.by_level) {
    for (const int number : level) {
      const Node& node = tree.nodes[number];
      const bool is_news =
          node.is_leaf() ? node.coincident && tree.owns(node) : node.first_child >= global_nodes;
      if (is_news) tell_neighbours(tree, number, tree.neighbours.around(number), outlines);
    }
  }
  for (const std::vector<Entry>& entries : exchange_lists(world, outlines))
    graft(tree, entries, global_nodes);
}

}  // namespace roofbeam::fmm
