#pragma once

#include "common/measure/profiler.hpp"
#include "miniapps/mg/backend.hpp"

namespace roofbeam::mg::cpu {

void pack_pieces(const Region& region, std::span<const CellPiece> pieces, const GridField& from,
                 std::span<std::byte* const> to);
void unpack_pieces(const Region& region, std::span<const CellPiece> pieces, std::span<std::byte* const> from,
                   const GridField& to);
void copy_pieces(const Region& region, std::span<const CellPiece> pieces, const GridField& from,
                 const GridField& to);

}  // namespace roofbeam::mg::cpu
