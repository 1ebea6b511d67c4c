#include "miniapps/fmm/cuda/boxes.hpp"

#include "common/gpu/loops.hpp"

namespace roofbeam::fmm::cuda {
namespace {

/// In Morton order.
void add_own_boxes(const Tree& tree, int number, std::vector<int>& boxes) {
  const Node& node = tree.nodes[number];
  if (!tree.has_part_in(node)) return;
  if (tree.owns(node)) boxes.push_back(number);
  for (int child = node.first_child; child < node.end_of_children(); ++child)
    add_own_boxes(tree, child, boxes);
}

}  // namespace

/// Moves each box's cursors on, and writes its sources there if there is room for any.
void run_list_rules(const ListRules& rules, const int* boxes, Index count, std::array<int, 3>* cursors,
                    const std::array<Source*, 3>& sources) {
  gpu::for_each(count, [=] ROOFBEAM_ON_GPU(Index i) {
    std::array<int, 3> mine = cursors[i];
    rules.list_sources_of(boxes[i], [&](ListKind kind, const Source& source) {
      if (sources[kind] != nullptr) sources[kind][mine[kind]] = source;
      ++mine[kind];
    });
    cursors[i] = mine;
  });
}

void Boxes::take_nodes(const Tree& tree) {
  nodes_.assign(tree.nodes);
  view_.nodes = nodes_.data();
  view_.side = tree.side;
}

void Boxes::find_neighbours(const Tree& tree, const NodesByLevel& levels, Neighbours& neighbours) {
  neighbours.hold(tree, levels);
  take_nodes(tree);
  std::vector<int> by_place;
  for (const std::vector<int>& level : levels) by_place.insert(by_place.end(), level.begin(), level.end());
  const NeighbourView on_host = neighbours.view(tree);
  numbers_.assign(by_place);
  places_.assign({on_host.places, tree.nodes.size()});
  view_.places = places_.data();
  view_.table = around_.hold(numbers_.size() + 1);
  around_.space().copy(on_host.table, around_.data(), sizeof(Around));

  const NeighbourView view = view_;
  for (Index level = 1, first = 1; level < std::ssize(levels); first += std::ssize(levels[level++])) {
    const int* const numbers = numbers_.data() + first;
    Around* const found = around_.data() + first;
    gpu::for_each(27 * std::ssize(levels[level]), [=] ROOFBEAM_ON_GPU(Index i) {
      const Node& node = view.nodes[numbers[i / 27]];
      found[i / 27][i % 27] =
          view.neighbour_of_child(node.parent, cousin_of(node.octant, static_cast<int>(i % 27)));
    });
  }
  around_.space().copy(around_.data(), on_host.table, numbers_.size() * Index{sizeof(Around)});
}

Index Boxes::make_lists(const Plan& plan, EssentialTree& tree) {
  std::vector<int> boxes;
  add_own_boxes(tree, 0, boxes);
  tree.lists.leaves.clear();
  std::ranges::copy_if(boxes, std::back_inserter(tree.lists.leaves),
                       [&](int number) { return tree.nodes[number].is_leaf(); });
  numbers_.assign(boxes);
  const Index count = numbers_.size();
  const Index cursor_bytes = count * Index{sizeof(std::array<int, 3>)};
  const ListRules rules(view_, tree.rank, plan.mutual, plan.direct_limit);
  gpu::clear(cursors_.hold(count), cursor_bytes);
  run_list_rules(rules, numbers_.data(), count, cursors_.data(), {});

  std::vector<std::array<int, 3>> cursors = gpu::fetch(cursors_.data(), count);
  std::array<std::vector<int>, 3> targets;
  std::array<std::vector<Index>, 3> starts;
  std::array<Source*, 3> sources{};
  for (int kind = 0; kind < 3; ++kind) {
    starts[kind] = {0};
    for (Index i = 0; i < count; ++i) {
      const int length = std::exchange(cursors[i][kind], to_int(starts[kind].back()));
      if (length == 0) continue;
      targets[kind].push_back(boxes[i]);
      starts[kind].push_back(starts[kind].back() + length);
    }
    ListTables& tables = lists_[kind];
    tables.targets.assign(targets[kind]);
    tables.starts.assign(starts[kind]);
    sources[kind] = tables.sources.hold(to_int(starts[kind].back()));
    view_.lists[kind] = {tables.targets.data(), tables.starts.data(), sources[kind], tables.targets.size()};
  }
  cursors_.space().copy(cursors.data(), cursors_.data(), cursor_bytes);
  run_list_rules(rules, numbers_.data(), count, cursors_.data(), sources);
  for (int kind = 0; kind < 3; ++kind) {
    (tree.lists.*all_lists[kind])
        .assign(std::move(targets[kind]), std::span(starts[kind]).subspan(1),
                gpu::fetch(sources[kind], starts[kind].back()));
  }
  return count;
}

}  // namespace roofbeam::fmm::cuda
