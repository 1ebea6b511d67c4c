#include "miniapps/ci/exchange/fragment_exchange.hpp"

#include <algorithm>

namespace roofbeam::ci {
namespace {

/// Of values that start at the state `first`.
template <class Value>
std::span<Value> values_of(Value* values, Index first, Range states) {
  return {values + (states.begin - first), static_cast<std::size_t>(states.size())};
}

}  // namespace

FragmentExchange::FragmentExchange(const Plan& plan, Operations& operations, Crew& crew,
                                   const Communicator& world, Profiler& profiler)
    : operations_(operations),
      crew_(crew),
      world_(world),
      profiler_(profiler),
      slice_(plan.teams.slice(world.rank())),
      input_states_(plan.structure.basis.states_of(crew.place().input)),
      output_states_(plan.structure.basis.states_of(crew.place().output)),
      gathering_(world, operations.memory()),
      reduction_(world, operations.memory()) {
  const Range filled = crew.place().part_of(input_states_);
  const Range emptied = crew.place().part_of(output_states_);
  const std::array own{filled.begin, filled.end, emptied.begin, emptied.end};
  const std::vector<Index> all = world.all_gather(own);
  const auto slice_of = [&](int rank) { return plan.teams.slice(rank); };
  const auto parts_at = [&](std::size_t at) {
    return [&, at](int rank) { return Range{all[rank * own.size() + at], all[rank * own.size() + at + 1]}; };
  };
  input_owners_ = pieces_of(filled, slice_of);
  readers_ = pieces_of(slice_, parts_at(0));
  list_reduction(pieces_of(slice_, parts_at(2)), pieces_of(emptied, slice_of));
}

std::vector<FragmentExchange::Piece> FragmentExchange::pieces_of(
    Range states, const std::function<Range(int)>& of_rank) const {
  std::vector<Piece> pieces;
  for (int peer = 0; peer < world_.size(); ++peer) {
    if (const Range both = common_part(states, of_rank(peer)); !both.empty()) pieces.push_back({peer, both});
  }
  return pieces;
}

void FragmentExchange::list_reduction(const std::vector<Piece>& writers, const std::vector<Piece>& owners) {
  Index arriving = 0;
  for (const auto& [peer, states] : writers) arriving += peer == world_.rank() ? 0 : states.size();
  double* next = crew_.make_room_to_receive(arriving);
  for (const auto& [peer, states] : writers) {
    if (peer == world_.rank()) {
      summands_.push_back({states, values_of(crew_.arrays().y, output_states_.begin, states).data()});
      continue;
    }
    summands_.push_back({states, next});
    reduction_.receive(std::span(next, states.size()), peer);
    next += states.size();
  }
  for (const auto& [peer, states] : owners) {
    if (peer != world_.rank())
      reduction_.send(values_of(crew_.arrays().y, output_states_.begin, states), peer);
  }
}

void FragmentExchange::count_handed(Range fragment) const {
  if (crew_.place().crew.size() > 1)
    profiler_.count({.shared_bytes = double_bytes * crew_.place().part_of(fragment).size()});
}

void FragmentExchange::gather(const double* slice) {
  const Region region(profiler_, "gather", Activity::wait);
  const auto in_input = [&](Range states) { return values_of(crew_.input(), input_states_.begin, states); };
  const auto in_slice = [&](Range states) { return values_of(slice, slice_.begin, states); };
  gathering_.clear();  // Each call may bring another vector.
  for (const auto& [peer, states] : input_owners_) {
    if (peer != world_.rank()) gathering_.receive(in_input(states), peer);
  }
  for (const auto& [peer, states] : readers_) {
    if (peer != world_.rank()) gathering_.send(in_slice(states), peer);
  }
  gathering_.start();
  if (const Range kept = common_part(slice_, crew_.place().part_of(input_states_)); !kept.empty())
    operations_.copy(region, in_slice(kept).data(), in_input(kept).data(), kept.size());
  gathering_.finish();
  count_handed(input_states_);
  crew_.meet();
}

void FragmentExchange::reduce(double* slice) {
  const Region whole(profiler_, "reduce");
  {
    const Region region(profiler_, "wait", Activity::wait);
    count_handed(output_states_);
    reduction_.run();
  }
  operations_.sum(Region(profiler_, "sum", Activity::compute), summands_, slice);
}

}  // namespace roofbeam::ci
