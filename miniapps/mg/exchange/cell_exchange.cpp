#include "miniapps/mg/exchange/cell_exchange.hpp"

#include <algorithm>

namespace roofbeam::mg {

PostedParcel CellExchange::PackedPieces::add(const CellParcel& parcel, Index peer, Index value_bytes) {
  const std::size_t number = starts.empty() ? 0 : starts.back().first + 1;
  Index bytes = 0;
  for (const CellPiece& piece : parcel.pieces) {
    pieces.push_back(piece);
    starts.emplace_back(number, bytes);
    bytes += volume(piece.held) * value_bytes;
  }
  places.resize(pieces.size());
  return {peer, bytes};
}

std::span<std::byte* const> CellExchange::PackedPieces::places_in(std::span<const PostedParcel> parcels) {
  std::ranges::transform(starts, places.begin(),
                         [&](const auto& start) { return parcels[start.first].values + start.second; });
  return places;
}

CellExchange::CellExchange(const RankContext& context, const std::vector<HaloRoute>& routes, bool in_place,
                           Index value_bytes)
    : context_(context) {
  const Shape me = context.position();
  for (const HaloRoute& route : routes) {
    for (const CellParcel& parcel : parcels_from(route, me)) {
      if (parcel.peer == me) {
        std::ranges::copy_if(parcel.pieces, std::back_inserter(kept_),
                             [&](const CellPiece& piece) { return !in_place || piece.held != piece.wanted; });
      } else {
        round_.sends.push_back(outgoing_.add(parcel, context.plan.rank_at(parcel.peer), value_bytes));
      }
    }
    for (const CellParcel& parcel : parcels_to(route, me)) {
      if (parcel.peer != me)
        round_.receives.push_back(incoming_.add(parcel, context.plan.rank_at(parcel.peer), value_bytes));
    }
  }
  context.post->expect(round_);
}

void CellExchange::run(const GridField& from, const GridField& to) {
  if (round_.sends.empty() && round_.receives.empty() && kept_.empty()) return;
  Profiler& profiler = context_.profiler;
  Operations& operations = context_.operations;
  const Region whole(profiler, "exchange");
  Exchange& messages = context_.post->begin(round_);
  if (!round_.sends.empty()) {
    operations.pack(Region(profiler, "pack", Activity::pack), outgoing_.pieces, from,
                    outgoing_.places_in(round_.sends));
  }
  messages.start(profiler);
  if (!kept_.empty()) operations.copy(Region(profiler, "copy", Activity::pack), kept_, from, to);
  messages.finish(profiler);
  if (!round_.receives.empty()) {
    operations.unpack(Region(profiler, "unpack", Activity::pack), incoming_.pieces,
                      incoming_.places_in(round_.receives), to);
  }
}

}  // namespace roofbeam::mg
