#include "miniapps/ci/cpu/jumps.hpp"

#include <algorithm>

namespace roofbeam::ci::cpu {
namespace {

/// A link that jumps end at, with those that they start from.
struct Arrival {
  Removal link;
  std::span<const Removal> origins;
};

/// In the order of their determinants.
std::vector<Arrival> arrivals_in(const Intermediates& intermediates, const JumpScope& scope) {
  std::vector<Arrival> arrivals;
  for (Index i = 0; i < intermediates.size(); ++i) {
    const std::span<const Removal> origins = links_within(intermediates[i], scope.from);
    for (const Removal& link : links_within(intermediates[i], scope.to)) arrivals.push_back({link, origins});
  }
  std::ranges::stable_sort(arrivals, {}, [](const Arrival& arrival) { return arrival.link.determinant; });
  return arrivals;
}

/// `make(to, from, their two links)` gives a jump.
template <class Jump, class Make>
JumpLists<Jump> list_jumps(const Side& side, const Intermediates& intermediates, const JumpScope& scope,
                           const Make& make) {
  const std::vector<Arrival> arrivals = arrivals_in(intermediates, scope);
  const auto end_of = [&](const Removal& link) {
    return to_int(link.determinant -
                  (scope.side == rows ? 0 : side.family_start(side.sector(link.determinant))));
  };
  JumpLists<Jump> lists;
  const int sectors = to_int(side.sectors.size());
  auto arrival = arrivals.begin();
  for (int to = 0; to < sectors; ++to) {
    std::vector<std::vector<Jump>> by_origin(sectors);
    std::vector<char> is_wanted(sectors);
    for (int from = 0; from < sectors; ++from) is_wanted[from] = scope.is_wanted(to, from) ? 1 : 0;
    for (; arrival != arrivals.end() && side.sector_of[arrival->link.determinant] == to; ++arrival) {
      for (const Removal& origin : arrival->origins) {
        if (const int from = side.sector_of[origin.determinant]; is_wanted[from] != 0)
          by_origin[from].push_back(make(end_of(arrival->link), end_of(origin), arrival->link, origin));
      }
    }
    for (int from = 0; from < sectors; ++from) {
      // A copy has no spare capacity.
      if (!by_origin[from].empty()) lists[{to, from}] = by_origin[from];
    }
  }
  return lists;
}

}  // namespace

JumpLists<LikeJump> like_jumps(const Structure& structure, const OperatorTables& op, const JumpScope& scope) {
  const std::vector<Place>& places = structure.places[rows_term + scope.side].places;
  const double* const elements = op.elements[rows_term + scope.side].data();
  return list_jumps<LikeJump>(
      structure.basis.side(scope.side), structure.like[scope.side], scope,
      [&](int to, int from, const Removal& added, const Removal& taken) {
        return LikeJump{
            to, from,
            added.sign * taken.sign * elements[places[added.taken].row + places[taken.taken].column]};
      });
}

JumpLists<OneBodyJump> one_body_jumps(const Structure& structure, const JumpScope& scope) {
  return list_jumps<OneBodyJump>(structure.basis.side(scope.side), structure.mixed[scope.side], scope,
                                 [](int to, int from, const Removal& added, const Removal& taken) {
                                   return OneBodyJump{to, from, static_cast<StateNumber>(added.taken),
                                                      static_cast<StateNumber>(taken.taken),
                                                      added.sign * taken.sign};
                                 });
}

}  // namespace roofbeam::ci::cpu
