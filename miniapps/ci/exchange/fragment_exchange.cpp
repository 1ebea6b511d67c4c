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

FragmentExchange::FragmentExchange(const Plan& plan, Operations& operations, const Communicator& world,
                                   Profiler& profiler)
    : operations_(operations),
      world_(world),
      profiler_(profiler),
      slice_(plan.teams.slice(world.rank())),
      gathering_(world, operations.memory()),
      reduction_(world, operations.memory()) {
  const Basis& basis = plan.structure.basis;
  const auto slice_of = [&](int rank) { return plan.teams.slice(rank); };
  const auto input_of = [&](int rank) { return basis.states_of(plan.teams.assignment(rank).input); };
  const auto output_of = [&](int rank) { return basis.states_of(plan.teams.assignment(rank).output); };
  input_states_ = input_of(world.rank());
  output_states_ = output_of(world.rank());
  input_owners_ = pieces_of(input_states_, slice_of);
  readers_ = pieces_of(slice_, input_of);

  const std::vector<Piece> writers = pieces_of(slice_, output_of);
  Index arriving = 0;
  for (const auto& [peer, states] : writers) arriving += peer == world.rank() ? 0 : states.size();
  input_ = Array(std::max(input_states_.size(), arriving), operations.memory());
  output_ = Array(output_states_.size(), operations.memory());
  list_reduction(writers, pieces_of(output_states_, slice_of));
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
  double* next = input_.data();
  for (const auto& [peer, states] : writers) {
    if (peer == world_.rank()) {
      summands_.push_back({states, values_of(output_.data(), output_states_.begin, states).data()});
      continue;
    }
    summands_.push_back({states, next});
    reduction_.receive(std::span(next, states.size()), peer);
    next += states.size();
  }
  for (const auto& [peer, states] : owners) {
    if (peer != world_.rank()) reduction_.send(values_of(output_.data(), output_states_.begin, states), peer);
  }
}

const double* FragmentExchange::gather(const double* slice) {
  const Region region(profiler_, "gather", Activity::wait);
  gathering_.clear();  // Each call may bring another vector.
  for (const auto& [peer, states] : input_owners_)
    gathering_.receive(values_of(input_.data(), input_states_.begin, states), peer);
  for (const auto& [peer, states] : readers_) {
    gathering_.send(values_of(slice, slice_.begin, states), peer);
    if (peer == world_.rank()) profiler_.count({.bytes = 2 * double_bytes * states.size()});
  }
  gathering_.run();
  return input_.data();
}

void FragmentExchange::reduce(double* slice) {
  const Region whole(profiler_, "reduce");
  {
    const Region region(profiler_, "wait", Activity::wait);
    reduction_.run();
  }
  operations_.sum(Region(profiler_, "sum", Activity::compute), summands_, slice);
}

}  // namespace roofbeam::ci
