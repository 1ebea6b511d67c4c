#include "miniapps/fmm/exchange/courier.hpp"

namespace roofbeam::fmm {

Courier::Courier(const Communicator& world, Profiler& profiler, Operations& operations, Cargo cargo,
                 std::string_view name)
    : profiler_(profiler),
      operations_(operations),
      cargo_(cargo),
      name_(name),
      exchange_(world, operations.memory()),
      outgoing_(operations.memory()),
      incoming_(operations.memory()) {}

void Courier::start(const HaloRoute& route) {
  if (route.empty()) return;
  const Region whole(profiler_, name_);
  operations_.pack(Region(profiler_, "pack", Activity::pack), cargo_, route.sent,
                   outgoing_.hold(route.sent.size()));
  incoming_.hold(route.received.size());
  exchange_.clear();
  for (const auto& message : route.received.messages())
    exchange_.receive(incoming_.part(message.values), message.peer);
  for (const auto& message : route.sent.messages())
    exchange_.send(outgoing_.part(message.values), message.peer);
  exchange_.start(profiler_);
}

void Courier::finish(const HaloRoute& route) {
  if (route.empty()) return;
  const Region whole(profiler_, name_);
  exchange_.finish(profiler_);
  operations_.unpack(Region(profiler_, "pack", Activity::pack), cargo_, route.received, incoming_.data());
}

void Courier::carry(const HaloRoute& route) {
  start(route);
  finish(route);
}

}  // namespace roofbeam::fmm
