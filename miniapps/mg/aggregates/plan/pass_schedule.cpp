#include "miniapps/mg/aggregates/plan/pass_schedule.hpp"

#include "miniapps/mg/aggregates/plan/teams.hpp"

namespace roofbeam::mg::aggregates {
namespace {

/// Whole planes of ghosts lie at the ends, where the last chunk may be all padding. Others lie everywhere.
Index chunks_with_ghosts(const CellLayout& layout) {
  for (const CellAxis& axis : layout.axes) {
    if (axis.has_ghosts() && axis.stride / 2 + 1 < layout.reach) return layout.floats / chunk_floats;
  }
  return layout.has_ghosts ? ceil_div(layout.reach, chunk_floats) + 1 : 0;
}

}  // namespace

PassSchedule::PassSchedule(const CellLayout& layout, const Target& target, int threads)
    : chunks_(layout.floats / chunk_floats),
      lag_(ceil_div(layout.reach, chunk_floats)),
      chunks_with_ghosts_(chunks_with_ghosts(layout)),
      team_(team_for_values(2 * layout.floats, threads)),
      groups_(team_ / threads_in_group(target.core_cache_bytes + target.last_cache_share())) {}

int PassSchedule::threads_in_group(Index cache_bytes) const {
  constexpr Index planes_in_slab = 32;
  constexpr Index chunks_between_meetings = 16;
  // The links, the walls, r and z, of both colours.
  const Index plane_bytes = lag_ * chunk_floats * 12 * single_bytes;
  if (2 * chunks_with_ghosts_ >= chunks_) return 1;
  if (2 * chunks_ >= planes_in_slab * lag_ * team_ && (most_stages + 1) * plane_bytes <= cache_bytes)
    return 1;
  const Index for_cache = ceil_div((2 * most_stages + 1) * plane_bytes, cache_bytes);
  const Index most = std::min<Index>(team_, lag_ / chunks_between_meetings);
  const Index threads = std::min(most, std::max(for_cache, ceil_div(planes_in_slab * lag_ * team_, chunks_)));
  const bool pays = threads >= for_cache && 2 * chunks_ * threads >= planes_in_slab * lag_ * team_;
  return pays ? to_int(threads) : 1;
}

Range PassSchedule::slab_of(Index group) const {
  const Range threads = threads_of(group);
  return {share(chunks_, team_, threads.begin).begin, share(chunks_, team_, threads.end - 1).end};
}

Range PassSchedule::core_of(Range slab, int stage) const {
  if (stage == 0) return slab;
  Range core = common_part(slab, {chunks_with_ghosts_, chunks_ - chunks_with_ghosts_});
  if (core.begin > 0) core.begin += stage * lag_;
  if (core.end < chunks_) core.end -= stage * lag_;
  return core.begin < core.end ? core : Range{slab.end, slab.end};
}

Index PassSchedule::chunks_in_rims(int stage) const {
  Index rims = chunks_;
  for (Index group = 0; group < groups_; ++group) rims -= core_of(slab_of(group), stage).size();
  return rims;
}

}  // namespace roofbeam::mg::aggregates
