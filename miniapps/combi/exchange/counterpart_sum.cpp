#include "miniapps/combi/exchange/counterpart_sum.hpp"

#include <new>

#include "common/base/errors.hpp"

namespace roofbeam::combi {

CounterpartSum::CounterpartSum(const Membership& membership, const Target& target, Operations& operations,
                               Profiler& profiler)
    : leaders_(membership.leaders),
      counterparts_(membership.counterparts),
      target_(target),
      operations_(operations),
      profiler_(profiler),
      meeting_(counterparts_) {}

std::span<double> CounterpartSum::allocate(Index size) {
  // Where ranks may be lost, none must wait here for one that has left to recover.
  if (leaders_.exchange() == ExchangeKind::shared) {
    allocate_in_node(size);
    agree_on_shares();
  }
  if (values_ == nullptr) {
    private_ = Array(size, operations_.memory());
    values_ = private_.data();
  }
  return {values_, static_cast<std::size_t>(size)};
}

/// All parts lie in one window, since several windows would each count on the same free room.
void CounterpartSum::allocate_in_node(Index size) try {
  const std::vector<int> on_node = counterparts_.sharers();
  const bool is_alone = on_node.size() == 1;
  shared_ = NodeMemory(leaders_, is_alone ? 0 : size * double_bytes, operations_.memory());
  if (is_alone) return;
  values_ = shared_.mine();
  const Index parts = leaders_.size() / counterparts_.size();
  for (Index place = 0; place < std::ssize(on_node) && shared_.sharers().size() > 1; ++place) {
    const int rank = on_node[place];
    if (rank == counterparts_.rank()) {
      place_ = place;
    } else {
      mates_.push_back({rank, place, shared_.of(rank * parts + leaders_.rank() % parts)});
    }
  }
} catch (const InputError&) {
  throw std::bad_alloc();  // Only the leaders know of it, so it must not pass for an error of all ranks.
}

void CounterpartSum::agree_on_shares() {
  const Index sharers = 1 + std::ssize(mates_);
  std::array most{sharers, -sharers};
  counterparts_.all_reduce(most, Reduction::max);
  any_shares_ = most[0] > 1;
  shares_ = -most[1];
  if (any_shares_ && shares_ < counterparts_.size()) same_share_.emplace(counterparts_.split(place_));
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
  for (const Mate& mate : mates_) {
    meeting_.hand_over(values_for(mate.place) * double_bytes, mate.rank);
    meeting_.take_over(mate.rank);
  }
  meeting_.run(profiler_);
}

void CounterpartSum::sum_in_node(Range values, bool spreads) {
  // The sums go back while all their terms are in the cache.
  const Index terms = 1 + std::ssize(mates_);
  const Index at_once = spreads ? values_summed_in_place(target_, terms) : values.size();
  std::vector<Addition> additions;
  for (Index first = values.begin; first < values.end && terms > 1; first += at_once) {
    const Range piece{first, std::min(values.end, first + at_once)};
    additions.clear();
    for (const Mate& mate : mates_)
      additions.push_back({std::span(values_ + first, piece.size()), mate.values + first});
    operations_.add(Region(profiler_, "add", Activity::compute), additions);
    if (spreads) spread(piece);
  }
}

void CounterpartSum::spread(Range values) {
  const StridedBox sums{values_ + values.begin, 1, {values.size()}, {1}};
  std::vector<BoxCopy> copies;
  for (const Mate& mate : mates_) {
    if (!values.empty()) copies.push_back({sums, sums.packed_at(mate.values + values.begin)});
  }
  copy_boxes(copies, operations_, profiler_);
}

void CounterpartSum::sum_by_messages(const Communicator& ranks, Range values) {
  const MemorySpace& memory = operations_.memory();
  for (Index first = values.begin; first < values.end; first += allreduce_values) {
    const std::span piece(values_ + first, std::min(allreduce_values, values.end - first));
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
