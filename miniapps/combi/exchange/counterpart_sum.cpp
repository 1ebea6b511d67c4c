#include "miniapps/combi/exchange/counterpart_sum.hpp"

namespace roofbeam::combi {

CounterpartSum::CounterpartSum(const Communicator& counterparts, const Target& target, Operations& operations,
                               Profiler& profiler)
    : counterparts_(counterparts),
      target_(target),
      operations_(operations),
      profiler_(profiler),
      meeting_(counterparts) {}

std::span<double> CounterpartSum::allocate(Index size) {
  memory_ = NodeMemory(counterparts_, size * double_bytes, operations_.memory());
  const std::span sharers = memory_.sharers();
  std::array most{std::ssize(sharers), -std::ssize(sharers)};
  counterparts_.all_reduce(most, Reduction::max);
  any_shares_ = most[0] > 1;
  shares_ = -most[1];
  place_ = std::ranges::find(sharers, counterparts_.rank()) - sharers.begin();
  if (any_shares_ && shares_ < counterparts_.size()) same_share_.emplace(counterparts_.split(place_));
  return {memory_.mine(), static_cast<std::size_t>(size)};
}

void CounterpartSum::sum_first(Index count) {
  if (!any_shares_) {
    const Region region(profiler_, "allreduce", Activity::wait);
    sum_by_messages(counterparts_, {0, count});
    return;
  }
  const Region region(profiler_, "allreduce");
  const Range mine = share_of(place_, count);
  meet([&](Index place) { return share_of(place, count).size(); });
  sum_in_node(mine, !same_share_);
  if (same_share_) {
    {
      const Region waiting(profiler_, "wait", Activity::wait);
      sum_by_messages(*same_share_, mine);
    }
    spread(mine);
  }
  meet([&](Index /*place*/) { return mine.size(); });
}

Range CounterpartSum::share_of(Index place, Index count) const {
  return place < shares_ ? share_in_grains({0, count}, cache_line_doubles, shares_, place) : Range();
}

void CounterpartSum::meet(const std::function<Index(Index)>& values_for) {
  meeting_.clear();
  for (Index place = 0; place < std::ssize(memory_.sharers()); ++place) {
    if (place == place_) continue;
    meeting_.hand_over(values_for(place) * double_bytes, memory_.sharers()[place]);
    meeting_.take_over(memory_.sharers()[place]);
  }
  meeting_.run(profiler_);
}

void CounterpartSum::sum_in_node(Range values, bool spreads) {
  // The sums go back while all their terms are in the cache.
  const Index terms = std::ssize(memory_.sharers());
  const Index at_once = spreads ? values_summed_in_place(target_, terms) : values.size();
  std::vector<Addition> additions;
  for (Index first = values.begin; first < values.end && terms > 1; first += at_once) {
    const Range piece{first, std::min(values.end, first + at_once)};
    additions.clear();
    for (const int rank : memory_.sharers()) {
      if (rank != counterparts_.rank())
        additions.push_back({std::span(memory_.mine() + first, piece.size()), memory_.of(rank) + first});
    }
    operations_.add(Region(profiler_, "add", Activity::compute), additions);
    if (spreads) spread(piece);
  }
}

void CounterpartSum::spread(Range values) {
  const StridedBox sums{memory_.mine() + values.begin, 1, {values.size()}, {1}};
  std::vector<BoxCopy> copies;
  for (const int rank : memory_.sharers()) {
    if (rank != counterparts_.rank() && !values.empty())
      copies.push_back({sums, sums.packed_at(memory_.of(rank) + values.begin)});
  }
  copy_boxes(copies, operations_, profiler_);
}

void CounterpartSum::sum_by_messages(const Communicator& ranks, Range values) {
  const MemorySpace& memory = operations_.memory();
  for (Index first = values.begin; first < values.end; first += allreduce_values) {
    const std::span piece(memory_.mine() + first, std::min(allreduce_values, values.end - first));
    if (memory.is_open_to_mpi()) {
      ranks.all_reduce(piece, Reduction::sum);
      continue;
    }
    on_host_.resize(piece.size());
    memory.copy(piece.data(), on_host_.data(), std::ssize(piece) * double_bytes);
    ranks.all_reduce(on_host_, Reduction::sum);
    memory.copy(on_host_.data(), piece.data(), std::ssize(piece) * double_bytes);
  }
}

}  // namespace roofbeam::combi
