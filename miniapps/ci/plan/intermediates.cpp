#include "miniapps/ci/plan/intermediates.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

#include "common/base/random.hpp"
#include "miniapps/ci/plan/side_by_side.hpp"

namespace roofbeam::ci {
namespace {

/// A set of states is known by the sum of a random key for each. With 128 bits, the chance that two of
/// even 1e9 sets share one is 1e-21.
struct SetKey {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  friend SetKey operator^(const SetKey& a, const SetKey& b) { return {a.high ^ b.high, a.low ^ b.low}; }
  friend bool operator==(const SetKey&, const SetKey&) = default;
};

/// `visit(link, the key of what is left)`, in the order of the determinants.
template <class Visit>
void for_each_removal(const Side& side, Range determinants, int bodies, Visit visit) {
  const int states = to_int(side.states.size());
  std::vector<SetKey> keys(states);
  for (int state = 0; state < states; ++state)
    keys[state] = {random_bits_at(2ULL * state), random_bits_at(2ULL * state + 1)};
  for (int determinant = to_int(determinants.begin); determinant < determinants.end; ++determinant) {
    const std::span<const StateNumber> occupied = side.occupied(determinant);
    SetKey whole;
    for (const StateNumber state : occupied) whole = whole ^ keys[state];
    for (int i = 0; i < side.particles; ++i) {
      const SetKey left = whole ^ keys[occupied[i]];
      if (bodies == 1) visit(Removal{determinant, occupied[i], i % 2 == 0 ? 1.0F : -1.0F}, left);
      for (int k = i + 1; bodies == 2 && k < side.particles; ++k)
        visit(Removal{determinant, occupied[i] * states + occupied[k], (i + k) % 2 == 0 ? -1.0F : 1.0F},
              left ^ keys[occupied[k]]);
    }
  }
}

/// Finds the intermediates of some determinants, and numbers them in the order of their first links.
class LinkSorter {
 public:
  LinkSorter(const Side& side, Range determinants, int bodies, Index links)
      : side_(side),
        determinants_(determinants),
        bodies_(bodies),
        table_(std::bit_ceil(links / 4 + 2ULL), none) {
    numbers_.reserve(links);
    std::vector<KeyedLink> waiting;
    for_each_removal(side, determinants, bodies, [&](const Removal& link, const SetKey& left) {
      __builtin_prefetch(&table_[home_of(left)]);
      waiting.push_back({left, link});
      if (waiting.size() == links_in_flight) number_all(waiting);
    });
    number_all(waiting);
  }

  const std::vector<Removal>& first_links() const { return first_links_; }

  /// Puts the links in their places from `start` on, with the intermediates in this order. Returns where
  /// each of those ends.
  std::vector<Index> write(std::span<const std::int32_t> order, Index start, Removal* links) const {
    std::vector<Index> ends;
    ends.reserve(order.size());
    std::vector<Removal*> next(order.size());
    for (const std::int32_t number : order) {
      next[number] = links + start;
      ends.push_back(start += sizes_[number]);
    }
    for_each_removal(side_, determinants_, bodies_,
                     [&, number = numbers_.data()](const Removal& link, const SetKey&) mutable {
                       *next[*number++]++ = link;
                     });
    return ends;
  }

 private:
  static constexpr std::int32_t none = -1;

  /// So many are looked up together, since each misses the cache twice.
  static constexpr std::size_t links_in_flight = 64;

  struct KeyedLink {
    SetKey left;
    Removal link;
  };

  void number_all(std::vector<KeyedLink>& waiting) {
    for (const KeyedLink& each : waiting)
      __builtin_prefetch(keys_.data() + std::max(0, table_[home_of(each.left)]));
    for (const auto& [left, link] : waiting) {
      numbers_.push_back(number_of(left, link));
      ++sizes_[numbers_.back()];
    }
    waiting.clear();
  }

  std::size_t home_of(const SetKey& key) const { return key.low & (table_.size() - 1); }

  std::int32_t& entry_of(const SetKey& key) {
    std::size_t at = home_of(key);
    while (table_[at] != none && keys_[table_[at]] != key) at = (at + 1) & (table_.size() - 1);
    return table_[at];
  }

  std::int32_t number_of(const SetKey& key, const Removal& link) {
    std::int32_t& entry = entry_of(key);
    if (entry != none) return entry;
    const std::int32_t number = entry = to_int(keys_.size());
    keys_.push_back(key);
    first_links_.push_back(link);
    sizes_.push_back(0);
    if (2 * keys_.size() > table_.size()) {
      table_.assign(2 * table_.size(), none);
      for (std::int32_t each = 0; each <= number; ++each) entry_of(keys_[each]) = each;
    }
    return number;
  }

  const Side& side_;
  Range determinants_;
  int bodies_;
  AlignedVector<std::int32_t> table_;  ///< By the keys' low bits, and at most half full.
  std::vector<SetKey> keys_;
  std::vector<Removal> first_links_;
  std::vector<std::int32_t> sizes_;
  AlignedVector<std::int32_t> numbers_;  ///< Of each link's intermediate.
};

}  // namespace

Index Intermediates::first_from(Index determinant) const {
  const std::span firsts = std::span(starts).first(size());
  return std::ranges::lower_bound(firsts, determinant, {},
                                  [&](Index start) { return links[start].determinant; }) -
         firsts.begin();
}

std::span<const Removal> links_within(std::span<const Removal> links, Range determinants) {
  if (links.empty() ||
      (links.front().determinant >= determinants.begin && links.back().determinant < determinants.end))
    return links;
  return {std::ranges::lower_bound(links, determinants.begin, {}, &Removal::determinant),
          std::ranges::lower_bound(links, determinants.end, {}, &Removal::determinant)};
}

Intermediates like_intermediates(const Side& side) {
  Intermediates like;
  const Index each = like_links(side);
  like.links.resize(side.size() * each);
  std::vector<Range> families;
  for (Index first = 0; first < side.size(); first = families.back().end)
    families.push_back({first, side.sectors[side.sector(first).family.end - 1].determinants.end});
  std::vector<std::vector<Index>> ends(families.size());
  make_side_by_side(std::ssize(families), std::ssize(like.links), [&](Index family) {
    const LinkSorter sorter(side, families[family], like_bodies(side), families[family].size() * each);
    std::vector<std::int32_t> order(sorter.first_links().size());
    std::iota(order.begin(), order.end(), 0);
    ends[family] = sorter.write(order, families[family].begin * each, like.links.data());
  });
  for (const std::vector<Index>& some : ends) like.starts.insert(like.starts.end(), some.begin(), some.end());
  return like;
}

Numbers numbers_left(const Side& side, const Removal& one_taken) {
  return side.sector(one_taken.determinant).numbers - side.states[one_taken.taken].numbers;
}

Intermediates mixed_intermediates(const Side& side) {
  Intermediates mixed;
  mixed.links.resize(side.size() * side.particles);
  const LinkSorter sorter(side, {0, side.size()}, 1, std::ssize(mixed.links));
  // Those whose first links add the same state are in lexical order, so neighbours share most particles.
  std::map<std::array<int, 4>, std::vector<std::int32_t>> kinds;
  for (std::int32_t number = 0; const Removal& link : sorter.first_links()) {
    const Numbers left = numbers_left(side, link);
    kinds[{left.weight, left.twice_m, left.parity, link.taken}].push_back(number++);
  }
  std::vector<std::int32_t> order;
  for (const auto& [kind, numbers] : kinds) order.insert(order.end(), numbers.begin(), numbers.end());
  const std::vector<Index> ends = sorter.write(order, 0, mixed.links.data());
  mixed.starts.insert(mixed.starts.end(), ends.begin(), ends.end());
  return mixed;
}

IntermediateSectors group_by_numbers(const Side& side, const Intermediates& mixed) {
  IntermediateSectors sectors;
  for (Index first = 0; first < mixed.size(); first = sectors.members.back().end) {
    const Numbers numbers = numbers_left(side, mixed[first].front());
    std::vector<int> led_to(side.states.size(), -1);
    Index end = first;
    for (; end < mixed.size() && numbers_left(side, mixed[end].front()) == numbers; ++end) {
      for (const Removal& link : mixed[end])
        led_to[link.taken] = to_int(side.sector(link.determinant).determinants.begin);
    }
    AlignedVector<Removal>& slots = sectors.slots.links;
    for (int state = 0; state < std::ssize(led_to); ++state) {
      if (led_to[state] >= 0) slots.push_back({led_to[state], state});
    }
    std::ranges::stable_sort(std::span(slots).subspan(sectors.slots.starts.back()), {},
                             &Removal::determinant);
    sectors.slots.starts.push_back(std::ssize(slots));
    sectors.members.push_back({first, end});
    sectors.numbers.push_back(numbers);
  }
  return sectors;
}

}  // namespace roofbeam::ci
