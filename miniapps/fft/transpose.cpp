#include "miniapps/fft/transpose.hpp"

namespace roofbeam::fft {

Transpose::Transpose(const Plan& plan, Communicator group, TransposeLayout layout, Profiler& profiler)
    : group_(std::move(group)),
      profiler_(profiler),
      kind_(plan.transpose()),
      outer_{.slots = std::move(layout.outer)},
      inner_{.slots = std::move(layout.inner)},
      receives_(plan.chunks()) {
  for (Side* side : {&outer_, &inner_}) {
    for (int peer = 0; peer < group_.size(); ++peer) {
      const Slot& slot = side->slots[peer];
      side->blocks.push_back({.pitch = slot.pitch, .y = slot.y, .z = slot.z});
      if (kind_ != TransposeKind::alltoall) continue;
      const bool stays = peer == group_.rank();
      side->parts.counts.push_back(stays ? 0 : to_int(slot.size()));
      side->parts.offsets.push_back(stays ? 0 : to_int(slot.offset));
    }
  }
}

void Transpose::bind(double* staging, double* pencil) {
  outer_.array = staging;
  inner_.array = pencil;
  for (int peer = 0; peer < group_.size(); ++peer) {
    outer_.blocks[peer].data = (peer == group_.rank() ? pencil : staging) + outer_.slots[peer].offset;
    inner_.blocks[peer].data = pencil + inner_.slots[peer].offset;
  }
}

std::span<double> Transpose::chunk_of(const Side& side, int peer, Index chunk) const {
  const Slot& slot = side.slots[peer];
  const Range part = share(slot.planes, std::ssize(receives_), chunk);
  return {side.blocks[peer].data + part.begin * slot.pitch,
          static_cast<std::size_t>(part.size() * slot.pitch)};
}

// Each rank starts with its neighbour, so that not all turn to the same peer at once.

void Transpose::send(const Side& side, Index chunk) {
  for (int step = 1; step < group_.size(); ++step) {
    const int peer = (group_.rank() + step) % group_.size();
    group_.send(chunk_of(side, peer, chunk), peer, sends_);
  }
}

void Transpose::receive(const Side& side, Index chunk) {
  for (int step = group_.size() - 1; step > 0; --step) {
    const int peer = (group_.rank() + step) % group_.size();
    group_.receive(chunk_of(side, peer, chunk), peer, receives_[chunk]);
  }
}

void Transpose::all_to_all(std::string_view region, const Side& from, const Side& to) {
  const Region whole(profiler_, region);
  const Region wait(profiler_, "wait", Activity::wait);
  group_.all_to_all(from.array, from.parts, to.array, to.parts);
}

void Transpose::forward(std::string_view region, const Pass& pass) {
  if (group_.size() == 1 || kind_ == TransposeKind::alltoall) {
    pass(planes());
    if (group_.size() > 1) all_to_all(region, outer_, inner_);
    return;
  }
  const Index chunks = std::ssize(receives_);
  for (Index chunk = 0; chunk < chunks; ++chunk) {
    pass(share(planes(), chunks, chunk));
    const Region whole(profiler_, region);
    {
      const Region post(profiler_, "post", Activity::post);
      receive(inner_, chunk);
      send(outer_, chunk);
    }
    const Region wait(profiler_, "wait", Activity::wait);
    sends_.progress();
    if (chunk + 1 < chunks) continue;
    for (Requests& receives : receives_) receives.wait();
    sends_.wait();
  }
}

void Transpose::backward(std::string_view region, const Pass& pass) {
  if (group_.size() == 1 || kind_ == TransposeKind::alltoall) {
    if (group_.size() > 1) all_to_all(region, inner_, outer_);
    pass(planes());
    return;
  }
  const Index chunks = std::ssize(receives_);
  for (Index chunk = 0; chunk < chunks; ++chunk) {
    {
      const Region whole(profiler_, region);
      if (chunk == 0) {
        const Region post(profiler_, "post", Activity::post);
        for (Index each = 0; each < chunks; ++each) {
          receive(outer_, each);
          send(inner_, each);
        }
      }
      const Region wait(profiler_, "wait", Activity::wait);
      receives_[chunk].wait();
      // Before the last pass: where MPI moves data only when called, peers would wait all through it.
      if (chunk + 1 == chunks) sends_.wait();
    }
    pass(share(planes(), chunks, chunk));
  }
}

}  // namespace roofbeam::fft
