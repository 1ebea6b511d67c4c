#include "miniapps/combi/plan/groups.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <cmath>
#include <numeric>

#include "common/base/text.hpp"

namespace roofbeam::combi {
namespace {

constexpr Index most_groups = 10'000;

/// The largest first.
std::vector<Index> prime_factors(Index number) {
  std::vector<Index> factors;
  for (Index prime = 2; prime * prime <= number; ++prime) {
    for (; number % prime == 0; number /= prime) factors.insert(factors.begin(), prime);
  }
  if (number > 1) factors.insert(factors.begin(), number);
  return factors;
}

/// All that the ranks hold of the coarsest grid, over its points.
double share_held(const Scheme& scheme, const Decomposition& parts) {
  double share = 1;
  for (int axis = 0; axis < scheme.dimensions(); ++axis) {
    const double ghosts =
        real(parts[axis] - 1) * (std::has_single_bit(static_cast<std::uint64_t>(parts[axis])) ? 1 : 2);
    share *= 1 + std::ldexp(ghosts, -scheme.axes()[axis].coarsest);
  }
  return share;
}

Group parse_group(const std::string& item, const Scheme& scheme, Index ranks,
                  const std::function<Decomposition(Index)>& split) {
  std::string text = lower_case(item);
  std::ranges::replace(text, 'x', ',');
  Decomposition parts;
  double size = 1;
  for (const std::string& along : split_list(text))
    size *= real(parts.emplace_back(parse_integer(along, 1, Index{1} << 31)));
  if (size > real(ranks))
    throw InputError(fmt::format("'{}' has more than the {} ranks of this run", item, ranks));
  if (parts.size() == 1) {
    const Decomposition chosen = split ? split(parts.front()) : decompose(scheme, parts.front());
    return {chosen, {}, parts.front() - size_of(chosen)};
  }
  if (std::ssize(parts) != scheme.dimensions())
    throw InputError(
        fmt::format("'{}' has {} axes, and the scheme has {}", item, parts.size(), scheme.dimensions()));
  return {parts};
}

}  // namespace

Decomposition decompose(const Scheme& scheme, Index size) {
  Decomposition parts(scheme.dimensions(), 1);
  const auto length = [&](int axis) {
    const AxisLevels& along = scheme.axes()[axis];
    return std::ldexp(along.finest > along.coarsest ? 1.5 : 1, along.coarsest) / real(parts[axis]);
  };
  for (const Index factor : prime_factors(size)) {
    int longest = 0;
    for (int axis = 1; axis < scheme.dimensions(); ++axis)
      longest = length(axis) >= length(longest) ? axis : longest;
    parts[longest] *= factor;
  }
  return parts;
}

Decomposition common_decomposition(const std::vector<Group>& groups) {
  Decomposition common = groups.front().parts;
  for (const Group& group : groups)
    std::ranges::transform(common, group.parts, common.begin(),
                           [](Index a, Index b) { return std::gcd(a, b); });
  return common;
}

std::vector<Index> working_ranks(const std::vector<Group>& groups) {
  std::vector<Index> ranks;
  Index next = 0;
  for (const Group& group : groups) {
    for (Index i = size_of(group.parts); i > 0; --i) ranks.push_back(next++);
    next += group.idle_ranks;
  }
  return ranks;
}

Index most_chosen_groups(Index grids, Index fewest) {
  return std::clamp<Index>(grids / 2, fewest, most_groups / 2);
}

Index size_of(const Decomposition& parts) {
  return std::accumulate(parts.begin(), parts.end(), Index{1}, std::multiplies());
}

Coordinates coordinates_of(const Decomposition& parts, Index rank) {
  Coordinates at;
  for (const Index along : parts) at.push_back(std::exchange(rank, rank / along) % along);
  return at;
}

Index rank_at(const Decomposition& parts, const Coordinates& at) {
  Index rank = 0;
  for (Index axis = std::ssize(parts) - 1; axis >= 0; --axis) rank = rank * parts[axis] + at[axis];
  return rank;
}

Portion portion_at(const Scheme& scheme, const Decomposition& parts, const Coordinates& at) {
  Portion portion(parts.size());
  for (std::size_t axis = 0; axis < parts.size(); ++axis)
    portion[axis] = scheme.axes()[axis].part(parts[axis], at[axis]);
  return portion;
}

Index Seat::rank_along(int axis, Index coordinate) const {
  Coordinates other = at;
  other[axis] = coordinate;
  return rank_at(parts, other);
}

std::string format_decomposition(const Decomposition& parts) { return fmt::to_string(fmt::join(parts, "x")); }

std::vector<std::string> describe_groups(const std::vector<Group>& groups) {
  std::vector<std::string> described(groups.size());
  std::ranges::transform(groups, described.begin(), format_decomposition, &Group::parts);
  return described;
}

std::vector<Group> parse_groups(const std::string& text, const Scheme& scheme, Index ranks,
                                const std::function<Decomposition(Index)>& split) {
  std::string list = text;
  std::ranges::replace(list, '+', ',');
  std::vector<Group> groups;
  Index total = 0;
  try {
    for (const std::string& item : split_list(list)) {
      groups.push_back(parse_group(item, scheme, ranks, split));
      total += size_of(groups.back().parts) + groups.back().idle_ranks;
    }
    if (std::ssize(groups) > most_groups)
      throw InputError(fmt::format("the limit is {} groups", most_groups));
    if (total != ranks)
      throw InputError(fmt::format("'{}' adds up to {} ranks, and this run has {}", text, total, ranks));
  } catch (const InputError& error) {
    throw InputError(fmt::format("groups: {}", error.what()));
  }
  return groups;
}

std::vector<Group> choose_groups(const Scheme& scheme, Index ranks, Index grids, Index fewest) {
  constexpr double most_held = 1.3;
  fewest = std::min(fewest, ranks);
  const Index most = most_chosen_groups(grids, fewest);
  Index count = 0;
  for (Index groups = fewest; groups <= std::min(most, ranks); ++groups) {
    if (ranks % groups != 0) continue;
    count = groups;
    if (share_held(scheme, decompose(scheme, ranks / groups)) <= most_held) break;
  }
  // If no equal groups will do, they are powers of two.
  Index size = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(ranks / fewest)));
  while (size > 1 && ranks / (size / 2) <= most && share_held(scheme, decompose(scheme, size)) > most_held)
    size /= 2;
  // The smallest of those sets the teams, whose leaders do the reduction alone. Large teams cost more than
  // ghosts.
  constexpr double cheap_team = 16;
  const double team = real(size) / real(ranks & -ranks);
  if (count > 0 &&
      share_held(scheme, decompose(scheme, ranks / count)) <= std::max(2 * most_held, team / cheap_team))
    return std::vector(count, Group{decompose(scheme, ranks / count)});
  std::vector<Group> groups;
  for (; ranks > 0; size /= 2) {
    for (; ranks >= size; ranks -= size) groups.push_back({decompose(scheme, size)});
  }
  return groups;
}

std::vector<Group> split_group(const Decomposition& parts, Index ranks) {
  std::vector<Group> groups;
  for (Decomposition smaller = parts; ranks > 0;) {
    if (size_of(smaller) <= ranks) {
      groups.push_back({smaller});
      ranks -= size_of(smaller);
    } else {
      Index& most = *std::ranges::max_element(smaller);
      most /= prime_factors(most).back();
    }
  }
  return groups;
}

void assign_grids(std::vector<int> grids, Assignment assignment, const std::function<double(int)>& cost,
                  std::vector<Group>& groups) {
  if (assignment == Assignment::round_robin) {
    for (std::size_t i = 0; i < grids.size(); ++i) groups[i % groups.size()].grids.push_back(grids[i]);
    return;
  }
  std::vector<double> loads(groups.size());
  std::vector<double> sizes;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    sizes.push_back(real(size_of(groups[group].parts)));
    for (const int grid : groups[group].grids) loads[group] += cost(grid);
  }
  std::ranges::sort(grids, {}, [&](int grid) { return std::pair{-cost(grid), grid}; });
  for (const int grid : grids) {
    const double more = cost(grid);
    std::size_t soonest = 0;
    for (std::size_t group = 1; group < groups.size(); ++group) {
      if ((loads[group] + more) / sizes[group] < (loads[soonest] + more) / sizes[soonest]) soonest = group;
    }
    loads[soonest] += more;
    groups[soonest].grids.push_back(grid);
  }
}

}  // namespace roofbeam::combi
