#include "miniapps/mg/aggregates/exchange/graph_moves.hpp"

namespace roofbeam::mg::aggregates {
namespace {

template <class Visit>
void for_each_list(GraphPart& part, const Visit& visit) {
  visit(part.degrees);
  visit(part.walls);
  visit(part.links);
  visit(part.border.sent);
  visit(part.border.ghosts);
}

}  // namespace

Border exchange_labels(const Workplace& place, const Border& border, std::optional<Index> first_ghost,
                       const Aggregation& aggregation) {
  NodeIndex* const labels = aggregation.of();
  std::vector<RankNode> sent = border.sent;
  std::vector<NodeIndex> outgoing;
  outgoing.reserve(sent.size());
  for (RankNode& each : sent) outgoing.push_back(each.node = labels[each.node]);
  std::vector<NodeIndex> incoming(border.ghosts.size());
  Exchange exchange(place.world);
  for (const auto& [rank, nodes] : runs_of(border.sent))
    exchange.send(std::span(outgoing).subspan(nodes.begin, nodes.size()), rank);
  for (const auto& [rank, nodes] : runs_of(border.ghosts))
    exchange.receive(std::span(incoming).subspan(nodes.begin, nodes.size()), rank);
  exchange.run(place.profiler);

  std::vector<RankNode> received = border.ghosts;
  for (std::size_t i = 0; i < received.size(); ++i) received[i].node = incoming[i];
  Border next = label_ghosts(sent, received, place.world.rank(), aggregation.size(), incoming);
  for (Index i = 0; i < std::ssize(incoming); ++i)
    labels[first_ghost ? *first_ghost + i : border.ghosts[i].node] = incoming[i];
  return next;
}

std::vector<RankRun> move_to_holders(const Workplace& place, const Holders& from, const Holders& to,
                                     NodeGraph& graph) {
  using ListSizes = std::array<Index, 5>;
  const int rank = place.world.rank();
  const int holder = to.holder_of(rank);
  const bool gives = from.holder_of(rank) == rank && holder != no_rank;
  const std::vector<int> members = holder == rank ? to.members_of(rank, from) : std::vector<int>();
  GraphPart mine;
  place.world.agree([&] { mine = GraphPart(std::exchange(graph, {})); });

  ListSizes my_sizes{};
  Index* my_size = my_sizes.data();
  for_each_list(mine, [&](const auto& list) { *my_size++ = std::ssize(list); });
  std::vector<ListSizes> sizes(members.size());
  Exchange exchange(place.world);
  if (gives) exchange.send(std::span(&my_sizes, 1), holder);
  for (std::size_t m = 0; m < members.size(); ++m) exchange.receive(std::span(&sizes[m], 1), members[m]);
  exchange.run(place.profiler);

  std::vector<GraphPart> parts(members.size());
  exchange.clear();
  for_each_list(mine, [&](auto& list) { exchange.send(std::span(list), holder); });
  place.world.agree([&] {
    for (std::size_t m = 0; m < members.size(); ++m) {
      const Index* size = sizes[m].data();
      for_each_list(parts[m], [&](auto& list) {
        list.resize(*size++);
        exchange.receive(std::span(list), members[m]);
      });
    }
  });
  exchange.run(place.profiler);

  place.world.agree([&] {
    if (holder == rank) graph = merged(parts, members, [&](int other) { return to.holder_of(other); });
  });
  std::vector<RankRun> runs;
  runs.reserve(members.size());
  for (std::size_t m = 0; m < members.size(); ++m)
    runs.push_back({members[m], {graph.pieces[m], graph.pieces[m + 1]}});
  return runs;
}

}  // namespace roofbeam::mg::aggregates
