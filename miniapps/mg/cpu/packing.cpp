#include "miniapps/mg/cpu/packing.hpp"

#include <algorithm>

#include "miniapps/mg/plan/tiling.hpp"

namespace roofbeam::mg::cpu {
namespace {

/// Calls `copy(x, y, z, count, offset)` for this worker's part of a box. Each call stands for `count`
/// contiguous values: the cells z, z + 2, ... of a row. All count from the box's corner, since a shift
/// around an odd ring swaps the halves of a row.
template <class Copy>
void for_each_run(const Shape& shape, Index value_bytes, Worker& worker, Copy copy) {
  const Range rows = worker.share({0, shape[0] * shape[1]});
  const Index first_count = ceil_div(shape[2], 2);
  for (Index row = rows.begin, x = row / shape[1], y = row % shape[1]; row < rows.end; ++row) {
    copy(x, y, 0, first_count, row * shape[2]);
    copy(x, y, 1, shape[2] - first_count, row * shape[2] + first_count);
    if (++y == shape[1]) {
      y = 0;
      ++x;
    }
  }
  worker.count({.bytes = 2 * value_bytes * rows.size() * shape[2]});
}

template <class Real>
Real* corner_plus(const GridField& field, const Box& box, Index x, Index y, Index z) {
  return &field.at<Real>({box[0].begin + x, box[1].begin + y, box[2].begin + z});
}

/// Runs along z are often two or three values, for which a call of memmove costs more than the copy.
template <class Real>
void copy_run(const Real* from, Index count, Real* to) {
  if (count > 4) {
    std::copy_n(from, count, to);
    return;
  }
  for (Index i = 0; i < 4; ++i) {
    if (i < count) to[i] = from[i];
  }
}

/// Calls `copy(the piece's number, x, y, z, count, offset)` for all runs, on the region's threads.
template <class Real, class Copy>
void for_each_run_of(const Region& region, std::span<const CellPiece> pieces, Copy copy) {
  region.parallel(threads_for_halo(cells_in(pieces), region.threads()), [&](Worker& worker) {
    for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
      for_each_run(
          shape_of(pieces[piece].held), sizeof(Real), worker,
          [&](Index x, Index y, Index z, Index count, Index offset) { copy(piece, x, y, z, count, offset); });
    }
  });
}

}  // namespace

void pack_pieces(const Region& region, std::span<const CellPiece> pieces, const GridField& from,
                 std::span<std::byte* const> to) {
  with_value_type(from.value_bytes, [&]<class Real>(Real /*zero*/) {
    for_each_run_of<Real>(region, pieces,
                          [&](std::size_t piece, Index x, Index y, Index z, Index count, Index offset) {
                            copy_run(corner_plus<Real>(from, pieces[piece].held, x, y, z), count,
                                     reinterpret_cast<Real*>(to[piece]) + offset);
                          });
  });
}

void unpack_pieces(const Region& region, std::span<const CellPiece> pieces, std::span<std::byte* const> from,
                   const GridField& to) {
  with_value_type(to.value_bytes, [&]<class Real>(Real /*zero*/) {
    for_each_run_of<Real>(region, pieces,
                          [&](std::size_t piece, Index x, Index y, Index z, Index count, Index offset) {
                            copy_run(reinterpret_cast<Real*>(from[piece]) + offset, count,
                                     corner_plus<Real>(to, pieces[piece].wanted, x, y, z));
                          });
  });
}

void copy_pieces(const Region& region, std::span<const CellPiece> pieces, const GridField& from,
                 const GridField& to) {
  with_value_type(to.value_bytes, [&]<class Real>(Real /*zero*/) {
    for_each_run_of<Real>(region, pieces,
                          [&](std::size_t piece, Index x, Index y, Index z, Index count, Index /*offset*/) {
                            copy_run(corner_plus<Real>(from, pieces[piece].held, x, y, z), count,
                                     corner_plus<Real>(to, pieces[piece].wanted, x, y, z));
                          });
  });
}

}  // namespace roofbeam::mg::cpu
