#pragma once

#include <vector>

#include "common/parallel/exchange.hpp"
#include "miniapps/mg/backend.hpp"

namespace roofbeam::mg {

/// What every part of the solver works with.
struct RankContext {
  const Plan& plan;
  const Communicator& world;
  Profiler& profiler;
  Operations& operations;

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
  const RankContext& context_;
  std::vector<CellPiece> outgoing_;
  std::vector<CellPiece> incoming_;
  std::vector<CellPiece> kept_;
  Array sent_;
  Array received_;
  Exchange messages_;
};

}  // namespace roofbeam::mg
