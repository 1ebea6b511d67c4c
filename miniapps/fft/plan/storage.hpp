#pragma once

// Where the parts of one rank's pencils lie in its arrays.

#include <vector>

#include "miniapps/fft/plan/plan.hpp"

namespace roofbeam::fft {

/// The arrays that hold parts. `solution` is the caller's u, from its first whole cache line on. `peer` is
/// the pencil of the member that the part is for.
enum class Home : std::uint8_t { y_pencil, x_pencil, staging, solution, peer };

template <class Value>
struct ByHome {
  std::array<Value, 5> values{};

  Value& operator[](Home home) { return values[static_cast<std::size_t>(home)]; }
  const Value& operator[](Home home) const { return values[static_cast<std::size_t>(home)]; }
  bool operator==(const ByHome&) const = default;
};

/// A part's place in an array.
struct PartSlot {
  Home home = Home::staging;
  Index offset = 0;
  Index planes = 0;
  Index pitch = 0;
  Range y;
  Range z;

  Index size() const { return planes * pitch; }
};

/// Those in a peer get no `data`.
std::vector<PencilPart> parts_at(const std::vector<PartSlot>& slots, const ByHome<double*>& arrays);

/// One transpose, by member of its group. On the way in, data go from the outer slots of one rank to the
/// inner slots of the others; on the way back, the reverse. The inner slots make up the next pencil. The
/// rank's own outer slot is its inner slot, and never moves. That for a rank which shares its memory is that
/// rank's inner slot.
struct TransposeLayout {
  Index me = 0;
  Index first_rank = 0;
  Index stride = 1;           ///< Between the ranks of the members.
  bool lends_pencil = false;  ///< As the plan's `lends_shared_pencil`.
  std::vector<PartSlot> outer;
  std::vector<PartSlot> inner;

  Index rank_of(Index member) const { return first_rank + member * stride; }
};

/// What a thread needs to transform lines along one axis. Only the first threads get any, if lines are few.
struct TileRoom {
  Index values = 0;
  int threads = 1;
};

struct PencilStorage {
  TransposeLayout zy;
  TransposeLayout yx;
  /// The x pencil as the x pass sees it. Each of these has all planes.
  std::vector<PartSlot> x_lines;

  Index field = 0;  ///< The length of f, and of u.
  ByHome<Index> lengths;
  Index planes_per_thread = 0;
  int threads_with_planes = 0;
  std::array<TileRoom, 3> tiles{};  ///< For each axis.
  /// Unused, after a thread's space. A core prefetches many strips beyond the end of its plane, and would
  /// take cache lines from under the next thread.
  Index gap_per_thread = 0;
  Index tables = 0;  ///< Eigenvalues, twiddle factors and the like.

  /// A thread's space has its tile, then its planes, then the gap.
  Index tile_of_thread(int thread) const;
  Index used_by_thread(int thread) const;
  Index space_of_thread(int thread) const;
  Index space_of_threads(int threads) const;
  /// What the solver allocates.
  Index own_bytes(int threads) const {
    const Index arrays = lengths[Home::y_pencil] + lengths[Home::x_pencil] + lengths[Home::staging];
    return (arrays + space_of_threads(threads) + tables) * double_bytes;
  }
  /// With f and u.
  Index bytes(int threads) const { return own_bytes(threads) + 2 * field * double_bytes; }
};

/// How many of a thread's planes, its first, have their modes in u, if the plan works in the solution.
Index planes_in_solution(const Plan& plan, int thread);
/// Where each plane of the x pencil starts, if the plan works in the solution.
std::vector<double*> scattered_planes(const Plan& plan, const ByHome<double*>& arrays);

/// `sharers` are the ranks whose shared pencils it reaches, in rising order. They only spare it room for
/// messages, and change no shared pencil. Throws InputError if the arrays are too long for the chosen kind of
/// transpose.
PencilStorage storage_of(const Plan& plan, Index rank, std::span<const int> sharers = {});
/// Rank 0 has the largest parts, but a rank on a last node that is partly filled has more messages.
PencilStorage largest_storage(const Plan& plan);

}  // namespace roofbeam::fft
