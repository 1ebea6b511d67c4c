#include "miniapps/fmm/exchange/team_reduction.hpp"

#include <algorithm>

namespace roofbeam::fmm {

TeamReduction::TeamReduction(const Communicator& world, Range team) : world_(&world) {
  const Index place = world.rank() - team.begin;
  if (place > 0) parent_ = team.begin + (place & (place - 1));
  for (Index step = 1; (place & step) == 0 && place + step < team.size(); step *= 2)
    children_.push_back(world.rank() + step);
}

template <class Value, class Take, class Give>
void TeamReduction::up_and_down(std::span<Value> up, std::span<Value> down, const Take& take,
                                const Give& give) const {
  Exchange exchange(*world_);
  const auto pass = [&](std::span<Value> sent, std::span<Value> received, Index peer) {
    exchange.clear();
    exchange.send(sent, peer);
    exchange.receive(received, peer);
    exchange.run();
  };
  std::vector<Value> of_child(up.size());
  for (const Index child : children_) {
    pass({}, of_child, child);
    take(of_child);
  }
  if (parent_) {
    pass(up, {}, *parent_);
    pass({}, down, *parent_);
  }
  for (Index child = std::ssize(children_) - 1; child >= 0; --child) pass(give(child), {}, children_[child]);
}

template <class Value, class Combine>
void TeamReduction::reduce(std::span<Value> values, const Combine& combine) const {
  up_and_down(
      values, values,
      [&](std::span<const Value> more) { std::ranges::transform(values, more, values.begin(), combine); },
      [&](Index /*child*/) { return values; });
}

void TeamReduction::sum(std::span<Index> values) const { reduce(values, std::plus()); }

void TeamReduction::max(std::span<double> values) const {
  reduce(values, [](double a, double b) { return std::max(a, b); });
}

std::vector<Index> TeamReduction::sum_and_scan(std::span<Index> values) const {
  const Index count = std::ssize(values);
  std::vector<Index> both(2 * count);  // The sums, and then those before this rank.
  const std::span sums = std::span(both).first(count);
  std::ranges::copy(values, sums.begin());
  std::vector<std::vector<Index>> for_children;
  up_and_down(
      sums, std::span(both),
      [&](std::span<const Index> more) {
        std::ranges::copy(sums, for_children.emplace_back(2 * count).begin() + count);
        std::ranges::transform(sums, more, sums.begin(), std::plus());
      },
      [&](Index child) {
        std::ranges::transform(for_children[child], both, for_children[child].begin(), std::plus());
        return std::span(for_children[child]);
      });
  std::ranges::copy(sums, values.begin());
  return {both.begin() + count, both.end()};
}

}  // namespace roofbeam::fmm
