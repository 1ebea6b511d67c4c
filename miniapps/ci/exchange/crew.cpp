#include "miniapps/ci/exchange/crew.hpp"

#include <algorithm>

#include "common/system/memory.hpp"

namespace roofbeam::ci {

NodeCrew::NodeCrew(const Plan& plan, Operations& operations, const Communicator& world)
    : world_(world), memory_(operations.memory()), place_(plan.teams.assignment(world.rank())) {
  const auto values_in = [&](Range some_rows) {
    return world.size() == 1 ? 0
                             : round_up(plan.structure.basis.states_of(some_rows).size(), cache_line_doubles);
  };
  input_values_ = values_in(place_.input);
  output_values_ = values_in(place_.output);
  const bool is_planned_to_share = world.size() > 1 && plan.target.sharing_ranks() > 1;
  if (is_planned_to_share && world.exchange() == ExchangeKind::shared && &memory_ == &host_memory())
    share_arrays(operations);
  const bool is_alone = !arrays_.meet;
  if (is_planned_to_share)
    require_memory(world, is_alone ? (input_values_ + output_values_) * double_bytes : 0);
  world.agree([&] {
    if (!is_alone) return;
    place_.crew = {place_.member, place_.member + 1};
    const Index room = operations.take_place(place_);
    private_ = Array(output_values_ + room, memory_);
    arrays_.y = private_.data();
    arrays_.room = arrays_.y + output_values_;
  });
}

void NodeCrew::share_arrays(Operations& operations) {
  const int first_of_team = world_.rank() - to_int(place_.member);
  const Communicator team = world_.split(first_of_team);
  const Communicator crew = team.split_by_sharing();
  const std::vector<int> mates = team.sharers();
  // Members are numbered crew by crew, however the ranks lie on the nodes.
  const std::vector<Index> leaders = team.all_gather(std::array<Index, 1>{mates.front()});
  const Index first = std::ranges::count_if(leaders, [&](Index leader) { return leader < mates.front(); });
  place_.crew = {first, first + crew.size()};
  place_.member = first + crew.rank();
  Index room = 0;
  world_.agree([&] {
    if (crew.size() > 1) room = operations.take_place(place_);
  });
  // Its collective calls are the crew's alone, and have ended on all of its ranks if one throws.
  world_.agree([&] {
    if (crew.size() == 1) return;
    // A table, unlike a NodeMemory, is one array whose pages all its ranks touch first.
    shared_ = NodeTable(crew, (input_values_ + output_values_ + room) * double_bytes,
                        [&](std::span<std::byte> bytes, int /*part*/, int parts) {
                          if (parts > 1) input_ = reinterpret_cast<double*>(bytes.data());
                        });
  });
  if (input_ == nullptr) {
    shared_ = {};
    return;
  }
  arrays_ = {input_, input_ + input_values_, input_ + input_values_ + output_values_, [this] { meet(); }};
  for (int distance = 1; distance < crew.size(); distance *= 2) {
    Exchange& round = meetings_.emplace_back(world_);
    round.hand_over(0, first_of_team + mates[(crew.rank() + distance) % crew.size()]);
    round.take_over(first_of_team + mates[(crew.rank() + crew.size() - distance) % crew.size()]);
  }
}

double* NodeCrew::make_room_to_receive(Index arriving) {
  const bool is_alone = meetings_.empty();
  world_.agree([&] { received_ = Array(std::max(arriving, is_alone ? input_values_ : 0), memory_); });
  if (is_alone) arrays_.x = input_ = received_.data();
  return received_.data();
}

void NodeCrew::meet() {
  for (Exchange& round : meetings_) round.run();
}

}  // namespace roofbeam::ci
