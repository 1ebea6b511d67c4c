// Arranges a graph for its sweeps. Each window is coloured, and sorted by colour and by its nodes' numbers of
// links, so that the nodes of a slice are unlinked and alike.

#include <bit>
#include <numeric>

#include "miniapps/mg/aggregates/cpu/tasks.hpp"

namespace roofbeam::mg::aggregates::cpu {
namespace {

constexpr int last_colour = 62;  // Nodes that need more share it, and are relaxed at the same time.
constexpr Index sorted_degrees = 16;

/// The two ends of a link between windows are relaxed at the same time, and would swap their values if it
/// were most of what they have. Such a node is also tied to its own last value, by this conductance.
float damping_of(float diagonal, float between_windows) {
  constexpr float least_ratio = 2;
  return std::max(0.0F, least_ratio * between_windows - diagonal);
}

/// Nodes that are close in a piece's order are close in space, so a large piece can be cut anywhere.
std::vector<Index> cut_into_windows(const NodeGraph& graph, Index cells) {
  const Index least = nodes_in_window(graph.size(), cells);
  const std::vector<Index> pieces = coalesced(graph.pieces, fewest_nodes_in_window);
  std::vector<Index> starts{0};
  for (std::size_t p = 1; p < pieces.size(); ++p) {
    const Range piece{pieces[p - 1], pieces[p]};
    const Index parts = std::max<Index>(1, piece.size() / least);
    for (Index part = 0; part < parts; ++part) starts.push_back(share(piece, parts, part).end);
  }
  return starts;
}

struct WindowPlan {
  Range nodes;
  std::vector<std::uint8_t> colours;
  std::vector<float> damping;
  std::vector<std::array<NodeIndex, 2>> widths;  ///< Of each slice, in earlier and in later links.
  std::array<Index, 2> rows{};                   ///< Their sums, and then where those begin.

  /// One of another window counts as having the colour `own`.
  int colour_of(NodeIndex node, int own) const {
    const auto inner = static_cast<std::size_t>(node - nodes.begin);
    return inner < colours.size() ? colours[inner] : own;
  }
};

struct SlicingScratch {
  std::vector<std::array<NodeIndex, 2>> degrees;
  std::vector<NodeIndex> keys;
  std::vector<NodeIndex> places;
};

/// Returns how many it used.
int colour_window(const NodeGraph& graph, WindowPlan& window) {
  constexpr std::uint8_t unset = last_colour + 1;
  window.colours.assign(window.nodes.size(), unset);
  int highest = 0;
  for (Index i = 0; i < window.nodes.size(); ++i) {
    std::uint64_t taken = 0;
    for (const NodeLink link : graph.nodes[window.nodes.begin + i].links())
      taken |= std::uint64_t{1} << window.colour_of(link.to, unset);
    const int colour = std::min(std::countr_one(taken), last_colour);
    window.colours[i] = static_cast<std::uint8_t>(colour);
    highest = std::max(highest, colour);
  }
  return highest + 1;
}

/// Gives each node its slot within the window.
void plan_window(const NodeGraph& graph, WindowPlan& window, NodeIndex* slots, SlicingScratch& scratch) {
  constexpr Index keys_of_colour = sorted_degrees * sorted_degrees;
  const Index size = window.nodes.size();
  const int colours = colour_window(graph, window);
  auto& [degrees, keys, places] = scratch;
  degrees.resize(size);
  keys.resize(size);
  places.assign(colours * keys_of_colour, 0);
  window.damping.resize(size);
  for (Index i = 0; i < size; ++i) {
    const GraphNode& node = graph.nodes[window.nodes.begin + i];
    const int own = window.colours[i];
    NodeIndex earlier = 0;
    float diagonal = node.wall;
    float at_once = 0;
    for (const auto [to, conductance] : node.links()) {
      const int other = window.colour_of(to, own);
      earlier += other < own ? 1 : 0;
      diagonal += conductance;
      if (other == own) at_once += conductance;
    }
    window.damping[i] = damping_of(diagonal, at_once);
    degrees[i] = {earlier, node.degree - earlier + (window.damping[i] > 0 ? 1 : 0)};
    const Index major = std::min<Index>(degrees[i][0], sorted_degrees - 1);
    const Index minor = std::min<Index>(degrees[i][1], sorted_degrees - 1);
    // Back and forth, so that a slice which spans two majors is still even.
    keys[i] = static_cast<NodeIndex>(own * keys_of_colour + major * sorted_degrees +
                                     (major % 2 == 0 ? minor : sorted_degrees - 1 - minor));
    ++places[keys[i]];
  }
  Index end = 0;
  for (Index key = 0; key < std::ssize(places); ++key) {
    end += std::exchange(places[key], static_cast<NodeIndex>(end));
    if ((key + 1) % keys_of_colour == 0) end = round_up(end, slice_nodes);
  }
  window.widths.assign(end / slice_nodes, {});
  for (Index i = 0; i < size; ++i) {
    slots[i] = places[keys[i]]++;
    auto& widths = window.widths[slots[i] / slice_nodes];
    widths = {std::max(widths[0], degrees[i][0]), std::max(widths[1], degrees[i][1])};
  }
  for (const auto& [earlier, later] : window.widths)
    window.rows = {window.rows[0] + earlier, window.rows[1] + later};
}

void allocate_arrays(SlicedGraph& sliced, const std::array<Index, 2>& rows, Index ghosts) {
  const Index slices = sliced.slots() / slice_nodes;
  for (const auto& [links, count] :
       {std::pair(&sliced.earlier, rows[0]), std::pair(&sliced.later, rows[1])}) {
    links->size = count;
    links->rows.hold(count);
    links->first.hold(slices + 1)[slices] = count;
  }
  const Index values = sliced.first_ghost() + ghosts;
  sliced.stale = std::bit_ceil(static_cast<std::uint32_t>(to_int(values)));
  for (Buffer<float>* each : {&sliced.wall, &sliced.inverse_diagonal, &sliced.b, &sliced.product})
    each->hold(sliced.slots());
  for (Buffer<float>* each : {&sliced.x, &sliced.y}) {
    each->hold(sliced.stale + values);
    for (const Index half : {Index{0}, Index{sliced.stale}})
      std::fill(each->data() + half + sliced.slots(), each->data() + half + values, 0.0F);
  }
}

void place_window(const WindowPlan& window, Range slots, const SlicedGraph& sliced) {
  for (NodeIndex& slot : sliced.slot_of.part(window.nodes)) slot += static_cast<NodeIndex>(slots.begin);
  std::array<Index, 2> row = window.rows;
  for (Index i = 0; i < std::ssize(window.widths); ++i) {
    sliced.earlier.first[slots.begin / slice_nodes + i] = std::exchange(row[0], row[0] + window.widths[i][0]);
    sliced.later.first[slots.begin / slice_nodes + i] = std::exchange(row[1], row[1] + window.widths[i][1]);
  }
}

void fill_window(const NodeGraph& graph, const WindowPlan& window, Range slots, const SlicedGraph& sliced) {
  for (const Buffer<float>* each : {&sliced.wall, &sliced.inverse_diagonal, &sliced.b, &sliced.x, &sliced.y})
    std::ranges::fill(each->part(slots), 0.0F);
  SliceLinks padding{};
  padding.to.fill(static_cast<std::uint32_t>(sliced.slots()));
  for (const SliceRows<SliceLinks>* links : {&sliced.earlier, &sliced.later}) {
    const Range rows{links->first[slots.begin / slice_nodes], links->first[slots.end / slice_nodes]};
    std::ranges::fill(links->rows.part(rows), padding);
  }
  const NodeIndex* const slot_of = sliced.slot_of.data();
  const auto nodes = static_cast<NodeIndex>(sliced.nodes);
  const auto ghost_shift = static_cast<NodeIndex>(sliced.first_ghost() - nodes);
  const std::uint32_t stale = sliced.stale;
  for (Index i = 0; i < window.nodes.size(); ++i) {
    const GraphNode& node = graph.nodes[window.nodes.begin + i];
    const auto slot = static_cast<std::size_t>(slot_of[window.nodes.begin + i]);
    const std::size_t lane = slot % slice_nodes;
    SliceLinks* earlier = sliced.earlier.rows.data() + sliced.earlier.first.data()[slot / slice_nodes];
    SliceLinks* later = sliced.later.rows.data() + sliced.later.first.data()[slot / slice_nodes];
    const int own = window.colours[i];
    float diagonal = node.wall + window.damping[i];
    for (const auto [to, conductance] : node.links()) {
      const int other = window.colour_of(to, own);
      const int is_earlier = other < own ? 1 : 0;
      SliceLinks* const row = std::array{later, earlier}[is_earlier];
      earlier += is_earlier;
      later += 1 - is_earlier;
      row->to[lane] = (to < nodes ? slot_of[to] : to + ghost_shift) + (other == own ? stale : 0);
      row->conductance[lane] = conductance;
      diagonal += conductance;
    }
    if (window.damping[i] > 0) {
      later->to[lane] = static_cast<std::uint32_t>(slot) + stale;
      later->conductance[lane] = window.damping[i];
    }
    sliced.wall.data()[slot] = node.wall;
    sliced.inverse_diagonal.data()[slot] = diagonal > 0 ? 1 / diagonal : 0;
  }
}

}  // namespace

Yield perform(const Crew& crew, const task::Slice& task) {
  const NodeGraph& graph = task.graph;
  SlicedGraph& sliced = task.sliced;
  const std::vector<Index> starts = cut_into_windows(graph, task.grid.layout.cells());
  std::vector<WindowPlan> windows(starts.size() - 1);
  sliced.nodes = graph.size();
  NodeIndex* const slot_of = sliced.slot_of.hold(graph.size());
  crew.deal<SlicingScratch>(std::ssize(windows), [&](Index w, SlicingScratch& scratch, Worker& /*worker*/) {
    windows[w].nodes = {starts[w], starts[w + 1]};
    plan_window(graph, windows[w], slot_of + starts[w], scratch);
  });
  std::array<Index, 2> rows{};
  for (WindowPlan& window : windows) {
    sliced.windows.push_back(sliced.slots() + slice_nodes * std::ssize(window.widths));
    for (int kind = 0; kind < 2; ++kind) rows[kind] += std::exchange(window.rows[kind], rows[kind]);
  }
  allocate_arrays(sliced, rows, std::ssize(graph.border.ghosts));
  crew.deal(std::ssize(windows), [&](Index w) { place_window(windows[w], sliced.slots_of(w), sliced); });
  // A thread first touches what it will sweep.
  crew.region.parallel(team_for_slots(sliced.slots(), crew.region.threads()), [&](Worker& worker) {
    const Range mine = sliced.windows_in(worker.share({0, sliced.slots()}));
    for (Index w = mine.begin; w < mine.end; ++w)
      fill_window(graph, std::exchange(windows[w], {}), sliced.slots_of(w), sliced);
  });
  const Index words =
      11 * graph.size() + 4 * graph.links + 5 * sliced.slots() + 2 * slice_nodes * (rows[0] + rows[1]);
  crew.count({.bytes = words * single_bytes});
  return {};
}

}  // namespace roofbeam::mg::aggregates::cpu
