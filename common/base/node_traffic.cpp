#include "common/base/node_traffic.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/base/rounds.hpp"

namespace roofbeam::models {
namespace {

/// Of all ranks together.
struct NodeTraffic {
  struct Amount {
    double messages = 0;
    double bytes = 0;
  };
  Amount all;
  Amount staying;

  void add(double messages, double bytes, double share_staying) {
    all = {all.messages + messages, all.bytes + bytes};
    staying = {staying.messages + share_staying * messages, staying.bytes + share_staying * bytes};
  }
};

/// The rising ranks along the axes on which messages go, or along the others.
std::vector<Index> ranks_along(const Pattern& pattern, bool with_reach) {
  std::vector<Index> ranks{0};
  for (const RankAxis& axis : pattern.axes) {
    if ((axis.reach > 0) != with_reach) continue;
    const Index before = std::ssize(ranks);
    for (Index place = 1; place < axis.members; ++place) {
      for (Index i = 0; i < before; ++i) ranks.push_back(ranks[i] + place * axis.stride);
    }
  }
  return ranks;
}

/// Its pairs are too many to list, and a sample would miss the few that share a node.
void add_all_to_all(NodeTraffic& traffic, const Pattern& pattern, Index ranks_per_node) {
  const std::vector<Index> members = ranks_along(pattern, true);
  const std::vector<Index> groups = ranks_along(pattern, false);
  if (members.size() == 1) return;
  Index staying_pairs = 0;
  for (const Index first : groups) {
    Index node = -1;
    Index mates = 0;
    for (const Index member : members) {
      const Index its_node = (first + member) / ranks_per_node;
      mates = std::exchange(node, its_node) == its_node ? mates + 1 : 0;
      staying_pairs += 2 * mates;
    }
  }
  const double senders = real(std::ssize(groups) * std::ssize(members));
  const double pairs = senders * real(std::ssize(members) - 1);
  traffic.add(pattern.times * pairs, pattern.times * senders * pattern.bytes, real(staying_pairs) / pairs);
}

void add_by_rounds(NodeTraffic& traffic, const Pattern& pattern, const Layout& layout) {
  constexpr Index half_of_the_listed_senders = 1024;
  const Sampling sampling{.ranks = layout.ranks, .window = half_of_the_listed_senders, .is_scattered = true};
  for_each_round(pattern, sampling, [&](const Round& round) {
    const double times = round.times * round.senders_for_each;
    for (const Message& message : round.messages) {
      const bool stays = message.from / layout.ranks_per_node == message.to / layout.ranks_per_node;
      traffic.add(times * message.count, times * message.bytes, stays ? 1 : 0);
    }
  });
}

/// The shares of the messages and of the bytes.
NodeTraffic::Amount shares_staying(const std::vector<Pattern>& patterns, const Layout& layout) {
  if (layout.nodes() == 1) return {1, 1};
  NodeTraffic traffic;
  for (const Pattern& pattern : patterns) {
    if (pattern.passage == Passage::mpi) continue;
    if (pattern.traffic == Traffic::all_to_all) {
      add_all_to_all(traffic, pattern, layout.ranks_per_node);
    } else {
      add_by_rounds(traffic, pattern, layout);
    }
  }
  const auto [all, staying] = traffic;
  return {all.messages > 0 ? staying.messages / all.messages : 0,
          all.bytes > 0 ? staying.bytes / all.bytes : 0};
}

void mark_patterns(RegionModel& model, Index ranks) {
  const Work collective = model.busiest + -1 * model.exchanged_by_busiest;
  if (model.patterns.empty()) {
    Work exchanged = model.exchanged_by_busiest;
    exchanged.message_bytes += model.busiest.shared_bytes;
    if (exchanged.messages == 0) exchanged.messages = std::max<Index>(1, model.calls);
    model.patterns.push_back(to_distant_ranks(exchanged, ranks));
    model.patterns.back().passage = model.passage;
    if (collective.messages > 0) model.patterns.push_back(to_distant_ranks(collective, ranks));
    return;
  }
  for (Pattern& pattern : model.patterns) {
    const bool is_collective = collective.messages > 0 && (pattern.traffic == Traffic::allreduce ||
                                                           pattern.traffic == Traffic::butterfly);
    if (!is_collective && pattern.passage == Passage::mpi) pattern.passage = model.passage;
  }
}

}  // namespace

Pattern to_distant_ranks(const Work& of_busiest, Index ranks) {
  const double messages = real(of_busiest.messages);
  return {Traffic::all_to_all, messages, real(of_busiest.message_bytes) / messages,
          groups_of(2, std::max<Index>(1, ranks / 2), ranks)};
}

void share_within_nodes(RegionModel& model, const Layout& layout) {
  if (layout.ranks_per_node == 1 || (model.exchanged == Work() && model.total.shared_bytes == 0)) return;
  mark_patterns(model, layout.ranks);
  const NodeTraffic::Amount shares = shares_staying(model.patterns, layout);
  const auto part = [](Index whole, double share) -> Index {
    return share == 1 ? whole : std::llround(share * real(whole));
  };
  const auto move = [&](Work& work, Work& exchanged) {
    const Index bytes = part(exchanged.message_bytes, shares.bytes);
    work += {.messages = -part(exchanged.messages, shares.messages),
             .message_bytes = -bytes,
             .shared_bytes = bytes};
    exchanged = {};
  };
  move(model.total, model.exchanged);
  move(model.busiest, model.exchanged_by_busiest);
}

}  // namespace roofbeam::models
