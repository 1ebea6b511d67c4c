#include "miniapps/mg/exchange/cell_exchange.hpp"

#include <algorithm>

namespace roofbeam::mg {

CellExchange::CellExchange(const RankContext& context, const std::vector<HaloRoute>& routes, bool in_place,
                           Index value_bytes)
    : context_(context), messages_(context.world, context.operations.memory()) {
  const Shape me = context.position();
  std::vector<CellParcel> sends;
  std::vector<CellParcel> receives;
  for (const HaloRoute& route : routes) {
    for (CellParcel& parcel : parcels_from(route, me)) {
      if (parcel.peer == me) {
        std::ranges::copy_if(parcel.pieces, std::back_inserter(kept_),
                             [&](const CellPiece& piece) { return !in_place || piece.held != piece.wanted; });
      } else {
        sends.push_back(std::move(parcel));
      }
    }
    for (CellParcel& parcel : parcels_to(route, me)) {
      if (parcel.peer != me) receives.push_back(std::move(parcel));
    }
  }
  const auto list = [&](const std::vector<CellParcel>& parcels, std::vector<CellPiece>& pieces, Array& buffer,
                        auto add_message) {
    for (const CellParcel& parcel : parcels) std::ranges::copy(parcel.pieces, std::back_inserter(pieces));
    buffer = array_of(cells_in(pieces), value_bytes, context.operations.memory());
    Index offset = 0;
    for (const CellParcel& parcel : parcels) {
      const Index bytes = parcel.values() * value_bytes;
      add_message(std::as_writable_bytes(buffer.span()).subspan(offset, bytes),
                  context.plan.rank_at(parcel.peer));
      offset += bytes;
    }
  };
  list(sends, outgoing_, sent_,
       [&](std::span<std::byte> values, Index peer) { messages_.send(values, peer); });
  list(receives, incoming_, received_,
       [&](std::span<std::byte> values, Index peer) { messages_.receive(values, peer); });
}

void CellExchange::run(const GridField& from, const GridField& to) {
  if (messages_.empty() && kept_.empty()) return;
  Profiler& profiler = context_.profiler;
  Operations& operations = context_.operations;
  const Region whole(profiler, "exchange");
  if (!outgoing_.empty()) operations.pack(Region(profiler, "pack", Activity::pack), outgoing_, from, sent_);
  messages_.start(profiler);
  if (!kept_.empty()) operations.copy(Region(profiler, "copy", Activity::pack), kept_, from, to);
  messages_.finish(profiler);
  if (!incoming_.empty())
    operations.unpack(Region(profiler, "unpack", Activity::pack), incoming_, received_, to);
}

}  // namespace roofbeam::mg
