#include "miniapps/fmm/exchange/migration.hpp"

#include <map>

namespace roofbeam::fmm {

Migration::Migration(const Communicator& world, Profiler& profiler, Operations& operations)
    : world_(world),
      profiler_(profiler),
      operations_(operations),
      exchange_(world, operations.memory()),
      origins_(operations.memory()),
      charges_(operations.memory()) {}

void Migration::transfer(const std::vector<Part>& outgoing, const void* from,
                         const std::vector<Part>& incoming, void* to, Index point_bytes) {
  const Region region(profiler_, "migrate", Activity::wait);
  const auto bytes_of = [point_bytes](auto* first, const Part& part) {
    return std::span(first + part.points.begin * point_bytes, part.points.size() * point_bytes);
  };
  const int me = world_.rank();
  const auto turn_of = [&](int sender, int receiver) {
    return (receiver - sender + world_.size()) % world_.size() / migration_peers_at_once;
  };
  std::map<int, std::array<std::vector<Part>, 2>> turns;
  for (const Part& part : incoming) turns[turn_of(part.peer, me)][0].push_back(part);
  for (const Part& part : outgoing) turns[turn_of(me, part.peer)][1].push_back(part);
  for (const auto& [turn, parts] : turns) {
    exchange_.clear();
    for (const Part& part : parts[0])
      exchange_.receive(bytes_of(static_cast<std::byte*>(to), part), part.peer);
    for (const Part& part : parts[1])
      exchange_.send(bytes_of(static_cast<const std::byte*>(from), part), part.peer);
    exchange_.run();
  }
}

void Migration::move(const Tree& tree, Set set, Records& records) {
  given_ = records.count;
  sent_.clear();
  tree.for_each_leaf(0, [&](int block) {
    const Node& node = tree.nodes[block];
    if (!sent_.empty() && sent_.back().peer == node.first_rank) return;
    if (!sent_.empty()) sent_.back().points.end = node.first[set];
    sent_.push_back({node.first_rank, {node.first[set], given_}});
  });
  std::vector<Index> counts(world_.size());
  for (const Part& part : sent_) counts[part.peer] = part.points.size();
  {
    const Region region(profiler_, "migrate", Activity::wait);
    counts = world_.all_to_all(counts);
  }
  received_.clear();
  arrived_ = 0;
  for (int peer = 0; peer < world_.size(); arrived_ += counts[peer++]) {
    if (counts[peer] > 0) received_.push_back({peer, {arrived_, arrived_ + counts[peer]}});
  }
  transfer(sent_, records.sorted.data(), received_, records.spare.hold(arrived_), sizeof(Record));

  operations_.renumber(Region(profiler_, "reorder", Activity::pack), records.sorted.part({0, given_}),
                       origins_.hold(given_), records.spare.part({0, arrived_}));
  std::swap(records.sorted, records.spare);
  records.count = arrived_;
}

Strided Migration::forward(const Strided& charges) {
  double* leaving = charges_.hold(given_ + arrived_);
  operations_.gather(Region(profiler_, "reorder", Activity::pack), charges, origins_.data(), leaving);
  transfer(sent_, leaving, received_, leaving + given_, double_bytes);
  return {leaving + given_, arrived_};
}

void Migration::back(const double* arrived, double* room, const Results& results) {
  transfer(received_, arrived, sent_, room, 4 * double_bytes);
  operations_.scatter(Region(profiler_, "reorder", Activity::pack), room, origins_.data(), results);
}

}  // namespace roofbeam::fmm
