#include "miniapps/ci/exchange/fragment_exchange.hpp"

#include <algorithm>

#include "common/parallel/sparse_exchange.hpp"

namespace roofbeam::ci {
namespace {

/// Of values that start at the state `first`.
template <class Value>
std::span<Value> values_of(Value* values, Index first, Range states) {
  return {values + (states.begin - first), static_cast<std::size_t>(states.size())};
}

}  // namespace

FragmentExchange::FragmentExchange(const Plan& plan, Operations& operations, NodeCrew& crew,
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
  input_owners_ = owners_of(plan.teams, crew.place().part_of(input_states_));
  readers_ = tell(input_owners_);
  const std::vector<Piece> output_owners = owners_of(plan.teams, crew.place().part_of(output_states_));
  list_reduction(tell(output_owners), output_owners);
}

std::vector<FragmentExchange::Piece> FragmentExchange::owners_of(const Teams& teams, Range states) {
  const Range owners = teams.owners_of(states);
  std::vector<Piece> pieces(owners.size());
  for (Index peer = owners.begin; peer < owners.end; ++peer)
    pieces[peer - owners.begin] = {peer, common_part(states, teams.slice(peer))};
  return pieces;
}

std::vector<FragmentExchange::Piece> FragmentExchange::tell(const std::vector<Piece>& owners) const {
  std::vector<Addressed<Piece>> notes;
  notes.reserve(owners.size());
  for (const auto& [owner, states] : owners) notes.push_back({owner, {world_.rank(), states}});
  std::vector<Piece> users = deliver(world_, std::move(notes), {0, world_.size()});
  std::ranges::sort(users, {}, &Piece::peer);
  return users;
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
