#include "miniapps/mg/plan/blocking.hpp"

#include <algorithm>

namespace roofbeam::mg {
namespace {

/// A leg reads about so many rows beyond each strip, which take room in the cache too.
constexpr Index rows_at_an_edge = 6;
/// With those, thinner strips would gain nothing.
constexpr Index thinnest_strip = 16;
/// Below this, it is better to fill the thread's whole share of the last cache.
constexpr Index thin_strip = 24;

}  // namespace

Blocking::Blocking(const Plan& plan, const LevelPlan& level, const Shape& cells) {
  const Target& target = plan.target();
  const bool variable = plan.choices().variable;
  const Index fields = variable ? 6 : 2;
  const Box row{Range{0, 1}, Range{0, 1}, Range{0, cells[2] + 2 * level.axes[2].depth}};
  const Index row_bytes =
      std::max<Index>(1, FieldLayout(row, row, plan.value_bytes()).row_pitch) * plan.value_bytes();
  // The first cache holds three planes of a block of u and f, and has no room for a coefficient.
  block_planes = variable ? 2 : 4;
  block_rows = std::max<Index>(2, ceil_div(target.first_cache_bytes / 6, row_bytes));
  // The steps of a leg trail each other over nearly seven further planes.
  const auto rows_within = [&](Index shared_bytes) {
    return 3 * (target.core_cache_bytes + shared_bytes) / ((3 * block_planes + 20) * fields * row_bytes);
  };
  const Index share = target.last_cache_share();
  const Index most_rows = rows_within(share) - rows_at_an_edge;
  strip_rows = std::max(std::min(rows_within(target.core_cache_bytes), most_rows),
                        std::clamp(most_rows, thinnest_strip, thin_strip));
  long_strip_rows = std::clamp(rows_within(share), strip_rows, 8 * strip_rows);
  leg_bytes = (fields + 1) * plan.value_bytes();
  streams_out =
      volume(cells) * double_bytes > target.last_cache_bytes / target.last_cache_cores * target.threads / 2;
}

Blocking Blocking::for_copying() const {
  Blocking longer = *this;
  longer.strip_rows = long_strip_rows;
  longer.block_planes = 1;
  return longer;
}

Blocking Blocking::for_updating() const {
  Blocking longer = for_copying();
  longer.block_rows *= 6;
  return longer;
}

Blocking Blocking::for_one_step() const {
  Blocking whole_strips = *this;
  whole_strips.block_planes = 1;
  whole_strips.block_rows = strip_rows;
  return whole_strips;
}

}  // namespace roofbeam::mg
