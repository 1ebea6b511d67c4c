#pragma once

// How a pass over a level is cut up, so that its steps find their data in the target's caches.

#include "common/system/target.hpp"
#include "miniapps/mg/plan/field_layout.hpp"

namespace roofbeam::mg {

/// Starting threads costs as much as a few thousand cells.
constexpr int threads_for(Index cells, int threads) { return cells < 16'000 ? 1 : threads; }

struct Blocking {
  Blocking(const FieldLayout& layout, const Target& target, Index value_bytes = double_bytes) {
    // On a full node, a core can count on its own cache and about as much of the shared one.
    const Index shared_bytes =
        std::min(target.core_cache_bytes, target.last_cache_bytes / target.last_cache_cores);
    // A leg has some ten planes of u and of f in hand, and three of each in a tile.
    const Index strip_values = (target.core_cache_bytes + shared_bytes) / value_bytes * 3 / 64;
    const Index tile_values = target.first_cache_bytes / value_bytes / 6;
    const Index pitch = std::max<Index>(1, layout.row_pitch);
    strip_rows = std::max<Index>(16, strip_values / pitch);
    tile_rows = std::max<Index>(2, ceil_div(tile_values, pitch));
    streams_out = volume(layout.owned) * double_bytes >
                  target.last_cache_bytes / target.last_cache_cores * target.threads / 2;
  }

  /// A pass that copies in keeps far fewer planes than a leg, and gains from long runs through memory.
  Blocking for_copying() const {
    Blocking longer = *this;
    longer.strip_rows *= 8;
    longer.tile_planes = 1;
    return longer;
  }

  /// One that updates u from a correction waits only for memory, so its tiles are long too.
  Blocking for_updating() const {
    Blocking longer = for_copying();
    longer.tile_rows *= 6;
    return longer;
  }

  Index strip_rows;
  Index tile_planes = 4;
  Index tile_rows;
  bool streams_out;  ///< The user's u would not stay in cache, so it is written past it.
};

}  // namespace roofbeam::mg
