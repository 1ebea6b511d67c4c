#include "miniapps/fmm/exchange/migration.hpp"

#include <map>

#include "miniapps/fmm/model/regions.hpp"

namespace roofbeam::fmm {

void Migration::transfer(const std::vector<Part>& outgoing, const void* from,
                         const std::vector<Part>& incoming, void* to, Index point_bytes) {
  const Region region(profiler_, "migrate", Activity::wait);
  const auto bytes_of = [point_bytes](auto* first, const Part& part) {
    return std::span(first + part.points.begin * point_bytes, part.points.size() * point_bytes);
  };
  const int me = world_.rank();
  const auto turn_of = [&](int sender, int receiver) {
    return (receiver - sender + world_.size()) % world_.size() / models::migration_peers_at_once;
  };
  std::map<int, std::array<std::vector<Part>, 2>> turns;
  std::span<const std::byte> staying;
  std::byte* kept = nullptr;
  for (const Part& part : incoming) {
    if (part.peer == me) kept = bytes_of(static_cast<std::byte*>(to), part).data();
    if (part.peer != me) turns[turn_of(part.peer, me)][0].push_back(part);
  }
  for (const Part& part : outgoing) {
    if (part.peer == me) staying = bytes_of(static_cast<const std::byte*>(from), part);
    if (part.peer != me) turns[turn_of(me, part.peer)][1].push_back(part);
  }
  std::ranges::copy(staying, kept);
  for (const auto& [turn, parts] : turns) {
    for (const Part& part : parts[0])
      world_.receive(bytes_of(static_cast<std::byte*>(to), part), part.peer, requests_);
    for (const Part& part : parts[1])
      world_.send(bytes_of(static_cast<const std::byte*>(from), part), part.peer, requests_);
    requests_.wait();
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

  const Region region(profiler_, "reorder", Activity::pack);
  origins_.hold(given_);
  region.parallel([&](Worker& worker) {
    const Range left = worker.share({0, given_});
    for (Index i = left.begin; i < left.end; ++i) origins_[i] = records.sorted[i].origin;
    const Range came = worker.share({0, arrived_});
    for (Index i = came.begin; i < came.end; ++i) records.spare[i].origin = i;
    worker.count({.bytes = (left.size() + came.size()) * Index{sizeof(Record) + double_bytes}});
  });
  std::swap(records.sorted, records.spare);
  records.count = arrived_;
}

Strided Migration::forward(const Strided& charges) {
  double* leaving = charges_.hold(given_ + arrived_);
  Region(profiler_, "reorder", Activity::pack).parallel([&](Worker& worker) {
    const Range mine = worker.share({0, given_});
    for (Index i = mine.begin; i < mine.end; ++i) leaving[i] = *charges[origins_[i]];
    worker.count({.bytes = mine.size() * 3 * double_bytes});
  });
  transfer(sent_, leaving, received_, leaving + given_, double_bytes);
  return {leaving + given_, arrived_};
}

void Migration::back(const double* arrived, double* room, const Results& results) {
  transfer(received_, arrived, sent_, room, 4 * double_bytes);
  Region(profiler_, "reorder", Activity::pack).parallel([&](Worker& worker) {
    const Range mine = worker.share({0, given_});
    for (Index i = mine.begin; i < mine.end; ++i) {
      results.prefetch(origins_[std::min(i + 24, mine.end - 1)]);
      results.store(origins_[i], {room[4 * i], room[4 * i + 1], room[4 * i + 2], room[4 * i + 3]});
    }
    worker.count({.bytes = mine.size() * 9 * double_bytes});
  });
}

}  // namespace roofbeam::fmm
