#include "miniapps/mg/model/grid_sums.hpp"

#include <algorithm>

namespace roofbeam::mg {
namespace {

/// What one axis contributes to the products: for all positions together, or for one.
struct RouteFactors {
  Index pairs = 0;  ///< Of a sender and a receiver, a rank with itself included.
  Index self_pairs = 0;
  Index values = 0;
  Index self_values = 0;
  Index unmoved = 0;  ///< Wanted just where they are held.

  void add(const RouteFactors& other) {
    *this = {pairs + other.pairs, self_pairs + other.self_pairs, values + other.values,
             self_values + other.self_values, unmoved + other.unmoved};
  }
};

/// How many of the cells below `end`, on an axis that repeats, lie in `held`. It counts from cell 0.
Index held_below(Index end, Range held, Index cells) {
  const Index rest = (end % cells + cells) % cells;
  return (end - rest) / cells * held.size() + std::clamp<Index>(rest - held.begin, 0, held.size());
}

/// The number of the holder of a cell, counting on around an axis that repeats. `ends` are the holders'.
Index holder_of(Index cell, const std::vector<Index>& ends) {
  const Index cells = ends.back();
  const Index rest = (cell % cells + cells) % cells;
  return (cell - rest) / cells * std::ssize(ends) + (std::ranges::upper_bound(ends, rest) - ends.begin());
}

/// For each position that receives.
std::vector<RouteFactors> factors_along(const RouteAxis& axis) {
  std::vector<Index> ends;
  for (const Range held : axis.held) {
    if (!held.empty()) ends.push_back(held.end);
  }
  std::vector<RouteFactors> factors;
  for (std::size_t position = 0; position < axis.held.size(); ++position) {
    const Range wanted = axis.wanted[position];
    const Range own = axis.held[position];
    if (wanted.empty()) continue;
    const Index from_self =
        held_below(wanted.end, own, axis.cells) - held_below(wanted.begin, own, axis.cells);
    factors.push_back(
        {.pairs = std::min<Index>(std::ssize(ends),
                                  holder_of(wanted.end - 1, ends) - holder_of(wanted.begin, ends) + 1),
         .self_pairs = from_self > 0 ? 1 : 0,
         .values = wanted.size(),
         .self_values = from_self,
         .unmoved = std::max<Index>(0, std::min(wanted.end, own.end) - std::max(wanted.begin, own.begin))});
  }
  return factors;
}

Work work_of(const std::array<RouteFactors, 3>& axes, bool in_place, Index value_bytes) {
  const auto product = [&](Index RouteFactors::* member) {
    return axes[0].*member * (axes[1].*member) * (axes[2].*member);
  };
  const Index sent = product(&RouteFactors::values) - product(&RouteFactors::self_values);
  const Index copied = product(&RouteFactors::self_values) - (in_place ? product(&RouteFactors::unmoved) : 0);
  return {.bytes = 2 * value_bytes * (2 * sent + copied),
          .messages = product(&RouteFactors::pairs) - product(&RouteFactors::self_pairs),
          .message_bytes = value_bytes * sent};
}

/// The product over the axes of the sum of `measure`, and of its value on the longest range.
template <class Measure>
std::array<Index, 2> products(const Ranges& ranges, Measure measure) {
  std::array<Index, 2> result{1, 1};
  for (const auto& along : ranges) {
    Index sum = 0;
    for (const Range range : along) sum += measure(range);
    result = {result[0] * sum, result[1] * measure(std::ranges::max(along, {}, &Range::size))};
  }
  return result;
}

Index most_rows(const Ranges& ranges) {
  return std::ranges::max(ranges[0], {}, &Range::size).size() *
         std::ranges::max(ranges[1], {}, &Range::size).size();
}

}  // namespace

Load for_cells(const Ranges& ranges, const Work& per_cell) {
  const auto [all, most] = products(ranges, [](Range range) { return range.size(); });
  return {all * per_cell, most * per_cell, most_rows(ranges)};
}

Load for_colour(const Ranges& ranges, int colour, const Work& per_cell) {
  const auto [all, most] = products(ranges, [](Range range) { return range.size(); });
  // Even cells less odd ones.
  const auto [excess, excess_of_most] =
      products(ranges, [](Range range) { return (range.end & 1) - (range.begin & 1); });
  const Index sign = colour == 0 ? 1 : -1;
  return {(all + sign * excess) / 2 * per_cell, (most + sign * excess_of_most) / 2 * per_cell,
          most_rows(ranges)};
}

Load for_routes(const std::vector<HaloRoute>& routes, bool in_place, Index value_bytes) {
  Load load;
  for (const HaloRoute& route : routes) {
    std::array<RouteFactors, 3> all{};
    std::array<RouteFactors, 3> most{};
    for (int axis = 0; axis < 3; ++axis) {
      for (const RouteFactors& factors : factors_along(route[axis])) {
        all[axis].add(factors);
        if (std::pair(factors.pairs, factors.values) > std::pair(most[axis].pairs, most[axis].values))
          most[axis] = factors;
      }
    }
    // A row is copied out and in, unless it stays where it is.
    const bool stay_whole = in_place && most[2].values == most[2].unmoved;
    const Index rows = most[0].values * most[1].values - (stay_whole ? most[0].unmoved * most[1].unmoved : 0);
    load = load + Load{work_of(all, in_place, value_bytes), work_of(most, in_place, value_bytes), 2 * rows};
  }
  return load;
}

}  // namespace roofbeam::mg
