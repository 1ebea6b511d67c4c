#include "miniapps/mg/cpu/transposing.hpp"

namespace roofbeam::mg::cpu {
namespace {

/// Calls `copy(place in the field, its step, place in the user's array, count)` for runs of cells that are
/// contiguous in the user's array.
template <class Copy>
Index for_each_users_run(const GridField& field, const double* users, const Shape& strides,
                         const Worker& worker, Copy copy) {
  constexpr Index longest_run = 32;
  constexpr Index tile_length = 32;
  const FieldLayout& layout = field.layout;
  const Box& box = layout.owned;
  const int along = strides[1] == 1 && box[1].size() > 1 ? 1 : 0;
  const int across = 1 - along;
  const Shape pitches{layout.plane_pitch, layout.row_pitch};
  const Box tiles{Range{0, ceil_div(box[2].size(), tile_length)}, Range{0, box[across].size()},
                  Range{0, ceil_div(box[along].size(), longest_run)}};
  const Range mine = worker.share({0, volume(tiles)});
  Index cells = 0;
  for (Index tile = mine.begin; tile < mine.end; ++tile) {
    const Shape place = cell_at(tiles, tile);
    const Index first = place[2] * longest_run;
    const Index count = std::min(longest_run, box[along].size() - first);
    const Index ours =
        layout.row(box[0].begin, box[1].begin) + place[1] * pitches[across] + first * pitches[along];
    const Index theirs = place[1] * strides[across] + first;
    const Range zs =
        common_part({place[0] * tile_length, (place[0] + 1) * tile_length}, Range{0, box[2].size()});
    // The CPU cannot foresee the next tile, which mostly lies one further across.
    const bool has_next = place[1] + 1 < box[across].size();
    for (Index z = zs.begin; z < zs.end; ++z) {
      const Index in_field = ours + layout.lane(box[2].begin + z);
      const Index in_array = theirs + z * strides[2];
      for (Index i = 0; has_next && i < count; i += cache_line_doubles)
        __builtin_prefetch(users + in_array + strides[across] + i, 0, 2);
      // Eight cells of one half of a row share a line, so each fetches it in every eighth row.
      for (Index i = z / 2 % cache_line_doubles; has_next && i < count; i += cache_line_doubles)
        __builtin_prefetch(field.values.data() + in_field + pitches[across] + i * pitches[along], 0, 2);
      copy(in_field, pitches[along], in_array, count);
    }
    cells += count * zs.size();
  }
  return cells;
}

}  // namespace

Index transpose_in(const step::CopyIn& copy, const Shape& strides, const Worker& worker) {
  return for_each_users_run(copy.to, copy.from, strides, worker,
                            [from = copy.from, to = copy.to.values.data(), scale = copy.scale](
                                Index ours, Index pitch, Index theirs, Index count) {
                              for (Index i = 0; i < count; ++i)
                                to[ours + i * pitch] = from[theirs + i] * scale[0] * scale[1];
                            });
}

Index transpose_out(const step::CopyOut& copy, const Shape& strides, const Worker& worker, Findings& found) {
  return for_each_users_run(copy.from, copy.to, strides, worker,
                            [&found, from = copy.from.values.data(), to = copy.to, mean = copy.mean,
                             scale = copy.scale](Index ours, Index pitch, Index theirs, Index count) {
                              double least = HUGE_VAL;
                              double most = -HUGE_VAL;
                              for (Index i = 0; i < count; ++i) {
                                const double value = (from[ours + i * pitch] - mean) * scale[0] * scale[1];
                                to[theirs + i] = value;
                                least = std::min(least, value);
                                most = std::max(most, value);
                              }
                              found.include(least, most);
                            });
}

}  // namespace roofbeam::mg::cpu
