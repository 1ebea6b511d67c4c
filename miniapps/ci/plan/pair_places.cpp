#include "miniapps/ci/plan/pair_places.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/base/errors.hpp"
#include "miniapps/ci/plan/row_groups.hpp"

namespace roofbeam::ci {
namespace {

/// In one matrix. Its stride must fit in a `Place`, and all links of a like intermediate in a strip.
constexpr Index most_mixed_pairs = (1 << 16) - cache_line_doubles;
constexpr Index most_like_pairs = most_lines;

struct NumberedPair {
  Numbers numbers;
  Index pair;
};

PairPlaces place_pairs(Index all_pairs, std::vector<NumberedPair> needed, Index most_pairs) {
  std::ranges::stable_sort(needed, {}, &NumberedPair::numbers);
  PairPlaces placed{std::vector<Place>(all_pairs)};
  for (auto first = needed.begin(); first != needed.end();) {
    const Index size = std::find_if(first, needed.end(),
                                    [&](const NumberedPair& each) {
                                      return each.numbers.family() != first->numbers.family();
                                    }) -
                       first;
    const Index stride = round_up(size, cache_line_doubles);
    if (size > most_pairs || placed.elements + size * stride >= Place::nowhere)
      throw InputError(
          "the two-body elements of this space would pass their limit of 34 GB, or 8.6 GB for one species, M "
          "and "
          "parity. Truncate further with --max-excitation");
    for (Index i = 0; i < size; ++i, ++first)
      placed.places[first->pair] = {static_cast<std::uint32_t>(placed.elements + i * stride),
                                    static_cast<std::uint16_t>(i), static_cast<std::uint16_t>(stride)};
    placed.elements += size * stride;
  }
  return placed;
}

}  // namespace

PairPlaces like_places(const Side& side, const Intermediates& like) {
  const Index states = std::ssize(side.states);
  const bool takes_two = like_bodies(side) == 2;
  std::vector<char> is_taken(takes_two ? states * states : states);
  for (const Removal& link : like.links) is_taken[link.taken] = 1;
  std::vector<NumberedPair> needed;
  for (Index pair = 0; pair < std::ssize(is_taken); ++pair) {
    if (is_taken[pair] != 0)
      needed.push_back(
          {side.states[pair % states].numbers + (takes_two ? side.states[pair / states].numbers : Numbers{}),
           pair});
  }
  return place_pairs(std::ssize(is_taken), std::move(needed), most_like_pairs);
}

PairPlaces mixed_places(const Basis& basis, const Numbers& whole,
                        const std::array<IntermediateSectors, 2>& sectors) {
  std::map<std::pair<int, int>, int> most_weights;
  for (const Numbers& row : sectors[rows].numbers) {
    for (const Numbers& column : sectors[columns].numbers) {
      const Numbers left = whole - row - column;
      int& most = most_weights.try_emplace(left.family(), left.weight).first->second;
      most = std::max(most, left.weight);
    }
  }
  std::vector<NumberedPair> needed;
  Index pair = 0;
  for (const State& row : basis.side(rows).states) {
    for (const State& column : basis.side(columns).states) {
      const Numbers numbers = row.numbers + column.numbers;
      if (const auto most = most_weights.find(numbers.family());
          most != most_weights.end() && numbers.weight <= most->second)
        needed.push_back({numbers, pair});
      ++pair;
    }
  }
  return place_pairs(pair, std::move(needed), most_mixed_pairs);
}

}  // namespace roofbeam::ci
