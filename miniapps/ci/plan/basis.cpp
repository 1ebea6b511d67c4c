#include "miniapps/ci/plan/basis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>

#include "common/base/errors.hpp"

namespace roofbeam::ci {
namespace {

constexpr Index most_states = 2000;
constexpr double most_determinants = 2e8;
constexpr Index most_sectors = 2000;
/// Determinants times the ways to take two particles out of one, which the tables of a side grow with.
constexpr double most_pair_removals = 1e8;
constexpr double most_dimension = 1e13;

[[noreturn]] void refuse_size(int species, double count, std::string_view what, double limit) {
  throw InputError(
      fmt::format("the {}s have {:.4g} {}, and the limit is {:.4g}. Truncate further with --max-excitation",
                  nucleon_names[species], count, what, limit));
}

/// The single-particle states that the truncation leaves to a species, by rising weight.
std::vector<State> states_of(const Space& space, const Truncation& truncation, int species, int particles) {
  const int most_weight = truncation.most_weight() - truncation.least_weight(1 - species);
  std::vector<State> states;
  for (int a = 0; a < space.size(); ++a) {
    const Orbit& orbit = space.orbits[a];
    if (orbit.species != species || orbit.weight == excluded_weight || particles == 0) continue;
    if (truncation.least_weight(species, 1) + truncation.weight(a) > most_weight) continue;
    for (int m = -orbit.twice_j; m <= orbit.twice_j; m += 2)
      states.push_back({a, {m, orbit.l % 2, truncation.weight(a)}});
  }
  if (std::ssize(states) > most_states)
    refuse_size(species, real(std::ssize(states)), "single-particle states", most_states);
  std::ranges::stable_sort(states, {}, [](const State& state) { return state.numbers.weight; });
  return states;
}

/// Makes the determinants of one species, up to a weight.
class DeterminantMaker {
 public:
  DeterminantMaker(const Space& space, const Truncation& truncation, int species, int particles)
      : most_weight_(truncation.most_weight() - truncation.least_weight(1 - species)),
        side_{.species = species, .particles = particles},
        occupied_(particles) {
    side_.states = states_of(space, truncation, species, particles);
    for (const State& state : side_.states)
      weight_before_.push_back(weight_before_.back() + state.numbers.weight);
    // By weight alone, the count is quick however large it is.
    double total = 0;
    for (const auto& [numbers, count] :
         count_by<double>([](const Numbers& numbers) { return Numbers{.weight = numbers.weight}; }))
      total += count;
    if (total > most_determinants) refuse_size(species, total, "determinants", most_determinants);
    sizes_ = count_by<Index>([](const Numbers& numbers) { return numbers; });
    for (const auto& [numbers, count] : sizes_) side_.made += count;
  }

  const std::map<Numbers, Index>& sizes() const { return sizes_; }

  /// With the sectors that pass the filter.
  template <class Filter>
  Side make(const Filter& is_kept) {
    std::map<Numbers, Index> next;
    Index size = 0;
    for (const auto& [numbers, count] : sizes_) {
      if (!is_kept(numbers)) continue;
      next[numbers] = size;
      side_.sectors.push_back({numbers, {size, size + count}});
      size += count;
    }
    if (std::ssize(next) > most_sectors)
      refuse_size(side_.species, real(std::ssize(next)), "sectors", most_sectors);
    if (const double removals = real(size) * side_.particles * (side_.particles - 1) / 2;
        removals > most_pair_removals)
      refuse_size(side_.species, removals, "pairs in all their determinants", most_pair_removals);
    for (std::size_t i = 0; i < side_.sectors.size(); ++i)
      side_.sector_of.resize(side_.sectors[i].determinants.end, static_cast<std::uint16_t>(i));
    side_.occupied_states.resize(size * side_.particles);
    if (size == 0) return std::move(side_);
    const Range wanted{next.begin()->first.twice_m, next.rbegin()->first.twice_m + 1};
    find_reaches();
    visit(0, 0, {}, wanted, [&](const Numbers& numbers) {
      if (const auto place = next.find(numbers); place != next.end())
        std::ranges::copy(occupied_, side_.occupied_states.begin() + place->second++ * side_.particles);
    });
    return std::move(side_);
  }

 private:
  /// Whether the particles from `placed` on still fit, when the next one takes this state.
  bool fits(int placed, Index state, int weight) const {
    const Index end = state + side_.particles - placed;
    return end <= std::ssize(side_.states) &&
           weight + weight_before_[end] - weight_before_[state] <= most_weight_;
  }

  /// The determinants by those of their numbers that `keep` leaves, counted a state at a time.
  template <class Count, class Keep>
  std::map<Numbers, Count> count_by(const Keep& keep) const {
    std::vector<std::map<Numbers, Count>> ways(side_.particles + 1);
    ways[0][{}] = 1;
    for (Index state = 0; state < std::ssize(side_.states); ++state) {
      const Numbers added = keep(side_.states[state].numbers);
      for (int placed = side_.particles - 1; placed >= 0; --placed) {
        for (const auto& [numbers, count] : ways[placed]) {
          if (fits(placed, state, numbers.weight)) ways[placed + 1][numbers + added] += count;
        }
      }
    }
    return ways.back();
  }

  Range& reach(Index first, int particles) { return reaches_[first * (side_.particles + 1) + particles]; }

  /// The 2M that so many particles can have in the states from `first` on, where they fit.
  void find_reaches() {
    const Index states = std::ssize(side_.states);
    reaches_.assign((states + 1) * (side_.particles + 1), {0, 1});
    for (Index first = states - 1; first >= 0; --first) {
      const int twice_m = side_.states[first].numbers.twice_m;
      for (int particles = 1; particles <= side_.particles; ++particles) {
        const Range others = reach(first + 1, particles - 1);
        const Range with{others.begin + twice_m, others.end + twice_m};
        const Range without = first + particles < states ? reach(first + 1, particles) : with;
        reach(first, particles) = {std::min(with.begin, without.begin), std::max(with.end, without.end)};
      }
    }
  }

  /// Leaves out most of those whose 2M is not wanted, which are nearly all where one species is alone.
  template <class Visit>
  void visit(int placed, Index first, const Numbers& numbers, Range wanted, const Visit& on_whole) {
    const Range added = reach(first, side_.particles - placed);
    if (common_part(wanted, {numbers.twice_m + added.begin, numbers.twice_m + added.end}).empty()) return;
    if (placed == side_.particles) on_whole(numbers);
    for (Index state = first; placed < side_.particles && fits(placed, state, numbers.weight); ++state) {
      occupied_[placed] = static_cast<StateNumber>(state);
      visit(placed + 1, state + 1, numbers + side_.states[state].numbers, wanted, on_whole);
    }
  }

  int most_weight_;
  Side side_;
  std::vector<int> weight_before_{0};
  std::vector<StateNumber> occupied_;
  std::map<Numbers, Index> sizes_;
  std::vector<Range> reaches_;
};

/// The sectors of the same family as `last`, up to its weight.
Range sectors_up_to(const Side& side, const Numbers& last) {
  const auto place = [&](const Numbers& numbers) {
    return std::ranges::upper_bound(side.sectors, numbers, {}, &Sector::numbers) - side.sectors.begin();
  };
  return {place({last.twice_m, last.parity, INT32_MIN}), place(last)};
}

[[noreturn]] void refuse_empty(const std::array<DeterminantMaker, 2>& makers, const Nucleus& nucleus,
                               int most_weight) {
  int highest = -1;
  for (const auto& [p, p_size] : makers[proton].sizes()) {
    for (const auto& [n, n_size] : makers[neutron].sizes()) {
      if (const Numbers both = p + n; both.parity == nucleus.parity && both.weight <= most_weight)
        highest = std::max(highest, both.twice_m);
    }
  }
  const char* const sign = parity_signs[nucleus.parity];
  if (highest < 0) {
    throw InputError(
        fmt::format("the basis is empty: these nucleons have no state of parity {} in this space{}", sign,
                    nucleus.max_excitation ? " and truncation" : ""));
  }
  throw InputError(
      fmt::format("the basis is empty: 2M = {}, and with parity {} these nucleons reach at most {}",
                  nucleus.twice_m, sign, highest));
}

}  // namespace

std::optional<Index> Side::find(std::span<const StateNumber> occupied) const {
  Numbers numbers;
  for (const StateNumber state : occupied) numbers = numbers + states[state].numbers;
  const auto sector = std::ranges::lower_bound(sectors, numbers, {}, &Sector::numbers);
  if (sector == sectors.end() || sector->numbers != numbers) return std::nullopt;
  Range left = sector->determinants;
  while (left.size() > 1) {
    const Index middle = left.begin + left.size() / 2;
    (std::ranges::lexicographical_compare(occupied, this->occupied(middle)) ? left.end : left.begin) = middle;
  }
  return left.begin;
}

void require_few_enough_states(const Space& space, const Nucleus& nucleus) {
  const Truncation truncation(space, nucleus);
  for (const int species : {proton, neutron}) states_of(space, truncation, species, nucleus.valence[species]);
}

Basis::Basis(const Space& space, const Nucleus& nucleus) {
  const Truncation truncation(space, nucleus);
  most_weight_ = truncation.most_weight();
  const Numbers whole{nucleus.twice_m, nucleus.parity, most_weight_};
  std::array makers{DeterminantMaker(space, truncation, proton, nucleus.valence[proton]),
                    DeterminantMaker(space, truncation, neutron, nucleus.valence[neutron])};
  for (const int species : {proton, neutron}) {
    sides_[species] =
        makers[species].make([&, &others = makers[1 - species].sizes()](const Numbers& numbers) {
          const Numbers last = whole - numbers;
          return others.lower_bound({last.twice_m, last.parity, INT32_MIN}) != others.upper_bound(last);
        });
  }
  if (sides_[proton].size() == 0) refuse_empty(makers, nucleus, most_weight_);
  if (sides_[neutron].size() > sides_[proton].size()) std::swap(sides_[rows], sides_[columns]);

  for (const int which : {rows, columns}) {
    const Side& other = sides_[1 - which];
    for (Sector& sector : sides_[which].sectors) {
      sector.family =
          sectors_up_to(sides_[which], {sector.numbers.twice_m, sector.numbers.parity, INT32_MAX});
      sector.partner_sectors = sectors_up_to(other, whole - sector.numbers);
      sector.partners = {other.sectors[sector.partner_sectors.begin].determinants.begin,
                         other.sectors[sector.partner_sectors.end - 1].determinants.end};
    }
  }
  row_starts_.resize(sides_[rows].size() + 1);
  for (Index row = 0; row < sides_[rows].size(); ++row)
    row_starts_[row + 1] = row_starts_[row] + sides_[rows].sector(row).partners.size();
  if (real(dimension()) > most_dimension)
    throw InputError(
        fmt::format("the basis has {} states, and the limit is {:g}. Truncate further with --max-excitation",
                    dimension(), most_dimension));
}

bool Basis::lies_in(const Space& space) const {
  return std::ranges::all_of(sides_, [&](const Side& side) {
    return std::ranges::all_of(side.states, [&](const State& state) {
      return state.orbit < space.size() && space.orbits[state.orbit].species == side.species &&
             space.orbits[state.orbit].size() == std::ranges::count(side.states, state.orbit, &State::orbit);
    });
  });
}

Index Basis::row_of(Index state) const {
  return std::ranges::upper_bound(row_starts_, state) - row_starts_.begin() - 1;
}

std::array<Index, 2> Basis::determinants_of(Index state) const {
  const Index row = row_of(state);
  return {row, sides_[rows].sector(row).partners.begin + state - row_starts_[row]};
}

}  // namespace roofbeam::ci
