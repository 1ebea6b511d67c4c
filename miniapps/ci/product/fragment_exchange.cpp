#include "miniapps/ci/product/fragment_exchange.hpp"

#include <algorithm>

namespace roofbeam::ci {
namespace {

/// Of values that start at the state `first`.
template <class Value>
std::span<Value> values_of(Value* values, Index first, Range states) {
  return {values + (states.begin - first), static_cast<std::size_t>(states.size())};
}

}  // namespace

FragmentExchange::FragmentExchange(const Basis& basis, const Teams& teams, const Communicator& world,
                                   Profiler& profiler)
    : world_(world),
      profiler_(profiler),
      slice_(share(basis.dimension(), world.size(), world.rank())),
      input_states_(basis.states_of(teams.assignment(world.rank()).input)),
      output_states_(basis.states_of(teams.assignment(world.rank()).output)) {
  Index arriving = 0;
  for (int peer = 0; peer < world.size(); ++peer) {
    const auto add = [&](std::vector<Piece>& pieces, Range a, Range b) {
      if (!common_part(a, b).empty()) pieces.push_back({peer, common_part(a, b)});
    };
    const Assignment its = teams.assignment(peer);
    add(input_owners_, input_states_, share(basis.dimension(), world.size(), peer));
    add(output_owners_, output_states_, share(basis.dimension(), world.size(), peer));
    add(readers_, slice_, basis.states_of(its.input));
    add(writers_, slice_, basis.states_of(its.output));
    if (peer != world.rank()) arriving += common_part(slice_, basis.states_of(its.output)).size();
  }
  input_ = Array(std::max(input_states_.size(), arriving));
  output_ = Array(output_states_.size());
}

const double* FragmentExchange::gather(const double* slice) {
  const Region region(profiler_, "gather", Activity::wait);
  for (const auto& [peer, states] : input_owners_) {
    if (peer != world_.rank())
      world_.receive(values_of(input_.data(), input_states_.begin, states), peer, requests_);
  }
  for (const auto& [peer, states] : readers_) {
    if (peer != world_.rank()) world_.send(values_of(slice, slice_.begin, states), peer, requests_);
  }
  if (const Range kept = common_part(slice_, input_states_); !kept.empty()) {
    std::ranges::copy(values_of(slice, slice_.begin, kept),
                      input_.data() + (kept.begin - input_states_.begin));
    profiler_.count({.bytes = 2 * double_bytes * kept.size()});
  }
  requests_.wait();
  return input_.data();
}

void FragmentExchange::reduce(double* slice) {
  const Region whole(profiler_, "reduce");
  {
    const Region region(profiler_, "wait", Activity::wait);
    double* next = input_.data();
    for (const auto& [peer, states] : writers_) {
      if (peer != world_.rank())
        world_.receive(values_of(std::exchange(next, next + states.size()), states.begin, states), peer,
                       requests_);
    }
    for (const auto& [peer, states] : output_owners_) {
      if (peer != world_.rank())
        world_.send(values_of(output_.data(), output_states_.begin, states), peer, requests_);
    }
    requests_.wait();
  }
  Region(profiler_, "sum", Activity::compute).parallel([&](Worker& worker) {
    constexpr Index cached_values = 2048;
    const Range own = worker.share(slice_);
    Index sums = 0;
    for (Index first = own.begin; first < own.end; first += cached_values) {
      const Range some{first, std::min(own.end, first + cached_values)};
      std::ranges::fill(values_of(slice, slice_.begin, some), 0.0);
      const double* next = input_.data();
      for (const auto& [peer, states] : writers_) {
        const double* const values = peer == world_.rank()
                                         ? output_.data() + (states.begin - output_states_.begin)
                                         : std::exchange(next, next + states.size());
        const Range both = common_part(some, states);
        for (Index at = both.begin; at < both.end; ++at)
          slice[at - slice_.begin] += values[at - states.begin];
        sums += both.size();
      }
    }
    worker.count({sums, double_bytes * (sums + own.size())});
  });
}

}  // namespace roofbeam::ci
