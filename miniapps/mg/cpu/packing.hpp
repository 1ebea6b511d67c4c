#pragma once

#include "common/measure/profiler.hpp"
#include "miniapps/mg/backend.hpp"

namespace roofbeam::mg::cpu {

void pack_pieces(const Region& region, std::span<const CellPiece> pieces, const GridField& from,
                 const Array& to);
void unpack_pieces(const Region& region, std::span<const CellPiece> pieces, const Array& from,
                   const GridField& to);
void copy_pieces(const Region& region, std::span<const CellPiece> pieces, const GridField& from,
                 const GridField& to);

}  // namespace roofbeam::mg::cpu
