#include "miniapps/probe/messages.hpp"

#include <algorithm>
#include <array>

#include "common/parallel/exchange.hpp"
#include "miniapps/probe/timing.hpp"

namespace roofbeam::probe {
namespace {

constexpr Index longest_message = Index{1} << 21;  // Values.
constexpr Index burst = 16;                        // Short messages in flight at once.

int partner_in(const Communicator& team) { return (team.rank() + team.size() / 2) % team.size(); }

double one_way_trips_per_second(const Communicator& team) {
  double value = 0;
  Exchange exchange(team);
  return best_rate(team, [&](Index rounds) -> Index {
    if (team.rank() % (team.size() / 2) != 0) return 0;
    for (Index trip = 0; trip < 2 * rounds; ++trip) {
      if ((trip % 2 == 0) == team.is_root()) {
        exchange.send(std::span(&value, 1), partner_in(team));
      } else {
        exchange.receive(std::span(&value, 1), partner_in(team));
      }
      exchange.run();
      exchange.clear();
    }
    return rounds;
  });
}

/// Messages move on through large buffers: a solver seldom sends what it has just sent.
double bytes_per_second_from_each(const Communicator& team, const Array& from, const Array& to,
                                  Index length) {
  Exchange exchange(team);
  Index offset = 0;
  const double total = best_rate(team, [&](Index rounds) {
    for (Index round = 0; round < rounds; ++round, offset = (offset + length) % from.size()) {
      exchange.receive(to.span().subspan(offset, length), partner_in(team));
      exchange.send(from.span().subspan(offset, length), partner_in(team));
      exchange.run();
      exchange.clear();
    }
    return rounds * length * double_bytes;
  });
  return total / team.size();
}

double bursts_per_second(const Communicator& team) {
  std::array<double, 2 * burst> values{};
  Exchange exchange(team);
  for (Index i = 0; i < burst; ++i) {
    exchange.receive(std::span(&values[i], 1), partner_in(team));
    exchange.send(std::span(&values[burst + i], 1), partner_in(team));
  }
  const double total = best_rate(team, [&](Index rounds) {
    for (Index round = 0; round < rounds; ++round) exchange.run();
    return rounds;
  });
  return total / team.size();
}

}  // namespace

models::Link probe_link(const Communicator& world, bool takes_part) {
  Array from;
  Array to;
  world.agree([&] {
    from = Array(takes_part ? 2 * longest_message : 0);
    to = Array(from.size());
  });
  std::vector<Index> lengths;
  for (Index length = 1; length <= longest_message; length *= 8) lengths.push_back(length);
  models::Link link;
  for (const Index length : lengths)
    link.bandwidth.arguments.push_back(static_cast<double>(length * double_bytes));
  link.bandwidth.values.resize(lengths.size());

  double trips = 0;
  double bursts = 0;
  for (int pass = 0; pass < passes; ++pass) {
    trips = std::max(trips, measure_on(world, takes_part, one_way_trips_per_second));
    bursts = std::max(bursts, measure_on(world, takes_part, bursts_per_second));
    for (std::size_t i = 0; i < lengths.size(); ++i) {
      const auto measure = [&](const Communicator& team) {
        return bytes_per_second_from_each(team, from, to, lengths[i]);
      };
      link.bandwidth.values[i] = std::max(link.bandwidth.values[i], measure_on(world, takes_part, measure));
    }
  }
  link.latency = 1 / trips;
  link.seconds_per_message = std::max(0.0, 1 / bursts - link.latency) / (burst - 1);
  return link;
}

}  // namespace roofbeam::probe
