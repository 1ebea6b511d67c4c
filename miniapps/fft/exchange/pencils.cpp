#include "miniapps/fft/exchange/pencils.hpp"

namespace roofbeam::fft {
namespace {

bool is_shared(const Plan& plan, Home home) {
  return (home == Home::y_pencil && plan.shares_y_pencil()) ||
         (home == Home::x_pencil && plan.shares_x_pencil());
}

/// Where a shared pencil lies in its rank's part of the node's memory. The x pencil is the last.
Range place_in_node(const Plan& plan, const PencilStorage& storage, Home home) {
  const auto length = [&](Home of) { return is_shared(plan, of) ? storage.lengths[of] : 0; };
  const Index begin = home == Home::x_pencil ? round_up(length(Home::y_pencil), cache_line_doubles) : 0;
  return {begin, begin + length(home)};
}

/// The slots that follow one another from the start of an array, among some that lie elsewhere.
const std::vector<PartSlot>& slots_filling(const Plan& plan, const PencilStorage& storage, Home home) {
  if (home == Home::y_pencil) return storage.zy.inner;
  if (home == Home::x_pencil) return storage.yx.inner;
  return plan.grid().rows > 1 ? storage.yx.outer : storage.zy.outer;
}

}  // namespace

void first_touch(const Plan& plan, const MemorySpace& space, double* data, Index planes, Index pitch) {
  for (Index chunk = 0; chunk < plan.chunks(); ++chunk) {
    const Range some = share(planes, plan.chunks(), chunk);
    space.fill_with_zeros({data + some.begin * pitch, static_cast<std::size_t>(some.size() * pitch)});
  }
}

Pencils::Pencils(const Plan& plan, const Communicator& world, const MemorySpace& space) {
  if (plan.shares_y_pencil() || plan.shares_x_pencil()) {
    const Index values = place_in_node(plan, storage_of(plan, world.rank()), Home::x_pencil).end;
    shared_ = NodeMemory(world, values * double_bytes, space);
  }
  world.agree([&] {
    storage_ = storage_of(plan, world.rank(), shared_.sharers());
    allocate_own(plan, space);
  });
}

void Pencils::allocate_own(const Plan& plan, const MemorySpace& space) {
  for (const Home home : {Home::y_pencil, Home::x_pencil, Home::staging}) {
    if (is_shared(plan, home)) {
      starts_[home] = shared_.mine() + place_in_node(plan, storage_, home).begin;
      continue;
    }
    own_[home] = Buffer<double>(space);
    starts_[home] = own_[home].hold(storage_.lengths[home]);
    if (storage_.lengths[home] == 0) continue;
    Index touched = 0;
    for (const PartSlot& slot : slots_filling(plan, storage_, home)) {
      if (slot.home != home) continue;
      first_touch(plan, space, starts_[home] + slot.offset, slot.planes, slot.pitch);
      touched = slot.offset + slot.size();
    }
    space.fill_with_zeros(own_[home].part({touched, storage_.lengths[home]}));
  }
}

std::vector<double*> Pencils::parts_in_peers(const Plan& plan, TransposeLayout PencilStorage::* which) const {
  const TransposeLayout& mine = storage_.*which;
  std::vector<double*> parts(mine.outer.size());
  for (Index member = 0; member < std::ssize(parts); ++member) {
    if (mine.outer[member].home != Home::peer) continue;
    const PencilStorage theirs = storage_of(plan, mine.rank_of(member));
    const PartSlot& slot = (theirs.*which).inner[mine.me];
    parts[member] =
        shared_.of(mine.rank_of(member)) + place_in_node(plan, theirs, slot.home).begin + slot.offset;
  }
  return parts;
}

}  // namespace roofbeam::fft
