#include "common/parallel/redistribution.hpp"

#include <algorithm>

#include "common/parallel/loops.hpp"

namespace roofbeam {
namespace {

/// The values of a box, in C order.
struct BoxValues {
  Box box;
  double* data;
};

struct BoxCopy {
  Box cells;
  BoxValues from;
  BoxValues to;
};

void copy_boxes(const std::vector<BoxCopy>& copies, Profiler& profiler, std::string_view name) {
  constexpr Index worth_a_thread = 10'000;
  Index values = 0;
  for (const BoxCopy& copy : copies) values += volume(copy.cells);
  if (values == 0) return;
  const Region region(profiler, name, Activity::pack);
  region.parallel(threads_worth_waking(values, worth_a_thread, region.threads()), [&](Worker& worker) {
    // A share of all the copies together, since each may be too small to share.
    Range mine = worker.share({0, values});
    for (const BoxCopy& copy : copies) {
      const Index cells = volume(copy.cells);
      if (const Range some = common_part(mine, {0, cells}); !some.empty()) {
        for_each_common_run(copy.cells, some, copy.from.box, copy.to.box,
                            [&](Index from, Index to, Index length) {
                              std::copy_n(copy.from.data + from, length, copy.to.data + to);
                            });
      }
      mine = {mine.begin - cells, mine.end - cells};
    }
  });
  profiler.count({.bytes = 2 * double_bytes * values});
}

bool lies_in_one_run(const Box& part, const Box& whole) {
  const Shape sides = shape_of(part);
  if (part[2] != whole[2]) return sides[0] * sides[1] == 1;
  return part[1] == whole[1] || sides[0] == 1;
}

Redistribution::Side side_among_all(const Communicator& world, const std::vector<Box>& boxes,
                                    const std::vector<Box>& others) {
  Redistribution::Side side{.box = boxes[world.rank()]};
  // Each rank starts with itself, so that not all turn to the same peer at once.
  for (int step = 0; step < world.size(); ++step) {
    const int peer = (world.rank() + step) % world.size();
    side.meet(peer, others[peer]);
  }
  return side;
}

}  // namespace

std::vector<Box> gather_boxes(const Communicator& world, const Box& mine) {
  const std::vector<Index> ends = world.all_gather(
      std::array{mine[0].begin, mine[0].end, mine[1].begin, mine[1].end, mine[2].begin, mine[2].end});
  std::vector<Box> boxes(world.size());
  for (std::size_t i = 0; i < ends.size(); i += 2) boxes[i / 6][i % 6 / 2] = {ends[i], ends[i + 1]};
  return boxes;
}

void Redistribution::Side::meet(int peer, const Box& theirs) {
  if (const Box cells = common_part(box, theirs); volume(cells) > 0) overlaps.push_back({peer, cells});
}

Redistribution::Redistribution(const Communicator& world, Profiler& profiler, Side caller, Side solver)
    : world_(world),
      profiler_(profiler),
      caller_(std::move(caller)),
      solver_(std::move(solver)),
      exchange_(world) {
  // Messages that lie in one run travel without a copy.
  world.agree([&] {
    for (Side* side : {&caller_, &solver_}) {
      Index values = 0;
      for (const auto& [peer, cells] : side->overlaps)
        values += peer == world.rank() || lies_in_one_run(cells, side->box) ? 0 : volume(cells);
      side->packed.hold(values);
    }
  });
}

Redistribution::Redistribution(const Communicator& world, Profiler& profiler, const std::vector<Box>& callers,
                               const std::vector<Box>& solvers)
    : Redistribution(world, profiler, side_among_all(world, callers, solvers),
                     side_among_all(world, solvers, callers)) {
  caller_has_all_ = std::ranges::count(callers, callers.front()) == world.size();
}

void Redistribution::to_solver(std::span<const double> from, std::span<double> to) {
  move(caller_, from.data(), solver_, to.data(), !caller_has_all_);
}

void Redistribution::to_caller(std::span<const double> from, std::span<double> to) {
  move(solver_, from.data(), caller_, to.data(), true);
}

void Redistribution::move(Side& source, const double* from, Side& destination, double* to,
                          bool communicates) {
  const BoxValues given{source.box, const_cast<double*>(from)};  // It is only read.
  const BoxValues wanted{destination.box, to};
  std::vector<BoxCopy> packs;
  std::vector<BoxCopy> unpacks;
  exchange_.clear();
  const auto list_messages = [&](const Side& side, const BoxValues& field, bool sends) {
    double* next = side.packed.data();
    for (const auto& [peer, cells] : side.overlaps) {
      if (peer == world_.rank() || !communicates) continue;
      std::span message(field.data + position_in(field.box, cell_at(cells, 0)), volume(cells));
      if (!lies_in_one_run(cells, side.box)) {
        message = {std::exchange(next, next + message.size()), message.size()};
        const BoxValues packed{cells, message.data()};
        sends ? packs.push_back({cells, field, packed}) : unpacks.push_back({cells, packed, field});
      }
      sends ? exchange_.send(message, peer) : exchange_.receive(message, peer);
    }
  };
  list_messages(source, given, true);
  list_messages(destination, wanted, false);

  const Region whole(profiler_, "redistribute");
  copy_boxes(packs, profiler_, "pack");
  exchange_.start(profiler_);
  if (const Box kept = common_part(source.box, destination.box); volume(kept) > 0)
    copy_boxes({{kept, given, wanted}}, profiler_, "copy");
  exchange_.finish(profiler_);
  copy_boxes(unpacks, profiler_, "unpack");
}

}  // namespace roofbeam
