#pragma once

#include <vector>

#include "miniapps/mg/backend.hpp"
#include "miniapps/mg/exchange/parcel_post.hpp"

namespace roofbeam::mg {

/// What every part of the solver works with.
struct RankContext {
  const Plan& plan;
  const Communicator& world;
  Profiler& profiler;
  Operations& operations;
  /// It is opened once every `CellExchange` has been made.
  std::unique_ptr<ParcelPost> post = std::make_unique<ParcelPost>(world, operations.memory());

  Shape position() const { return plan.position_of(world.rank()); }
  GridField make_field(const FieldLayout& layout, Index value_bytes = double_bytes) const {
    return {layout, operations.memory(), value_bytes};
  }
};

/// Moves cells of one precision along some routes, in the region `exchange`.
class CellExchange {
 public:
  /// `in_place` means that source and destination are one field, so that a rank's own cells need no copy.
  CellExchange(const RankContext& context, const std::vector<HaloRoute>& routes, bool in_place,
               Index value_bytes);

  /// Collective among the ranks that the routes join.
  void run(const GridField& from, const GridField& to);
  void run(const GridField& field) { run(field, field); }

 private:
  /// The pieces of one parcel after another.
  struct PackedPieces {
    PostedParcel add(const CellParcel& parcel, Index peer, Index value_bytes);
    std::span<std::byte* const> places_in(std::span<const PostedParcel> parcels);

    std::vector<CellPiece> pieces;
    std::vector<std::pair<std::size_t, Index>> starts;  ///< Each one's parcel, and the bytes before it there.
    std::vector<std::byte*> places;
  };

  const RankContext& context_;
  PackedPieces outgoing_;
  PackedPieces incoming_;
  std::vector<CellPiece> kept_;
  PostRound round_;
};

}  // namespace roofbeam::mg
