#pragma once

// Where one rank's blocks lie in its arrays: no MPI and no data.

#include <vector>

#include "miniapps/fft/plan.hpp"

namespace roofbeam::fft {

/// A block's place in an array.
struct Slot {
  Index offset = 0;
  Index planes = 0;
  Index pitch = 0;
  Range y;
  Range z;

  Index size() const { return planes * pitch; }
};

/// One transpose, by member of its group. On the way in, data go from the outer slots of one rank to the
/// inner slots of the others; on the way back, the reverse. The inner slots make up the next pencil. The
/// outer slots lie in a staging array, but for the rank's own, which is its inner slot and never moves.
struct TransposeLayout {
  Index me = 0;
  std::vector<Slot> outer;
  std::vector<Slot> inner;
  Index staging_size = 0;
  Index pencil_size = 0;
};

TransposeLayout layout_zy(const Plan& plan, Index rank);
TransposeLayout layout_yx(const Plan& plan, Index rank);

/// The lengths of a rank's arrays.
struct Storage {
  Index field = 0;
  /// u, which also holds the x pencil where the passes are not fused: they write u only after its end.
  Index solution = 0;
  Index pencil = 0;  ///< The x pencil if the passes are fused, else the y pencil.
  Index staging = 0;
  Index planes_per_thread = 0;
  Index tile_per_thread = 0;
  Index tables = 0;  ///< Eigenvalues, twiddle factors and the like.

  Index bytes(int threads) const {
    return (field + solution + pencil + staging + threads * (planes_per_thread + tile_per_thread) + tables) *
           double_bytes;
  }
};

/// Rank 0 has the most. Throws InputError if the arrays are too long for the chosen kind of transpose.
Storage storage_of(const Plan& plan, Index rank);

}  // namespace roofbeam::fft
