#include "miniapps/ci/plan/intermediates.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <map>
#include <memory>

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

/// The links, and then a bit for each that is set where an intermediate ends. So those who share the table
/// need to tell each other nothing else.
class LinkTable {
 public:
  static Index bytes(Index links) { return marks_at(links) + ceil_div(links, word_bits) * word_bytes; }

  LinkTable(std::byte* table, Index links)
      : links_(reinterpret_cast<Removal*>(table)),
        marks_(reinterpret_cast<std::uint64_t*>(table + marks_at(links))) {}

  Removal* links() const { return links_; }
  void mark_end(Index end) const {
    std::atomic_ref(marks_[(end - 1) / word_bits])
        .fetch_or(std::uint64_t{1} << (end - 1) % word_bits, std::memory_order_relaxed);
  }

  static Intermediates read(std::shared_ptr<const void> table, Index links) {
    const std::span marks(
        reinterpret_cast<const std::uint64_t*>(static_cast<const std::byte*>(table.get()) + marks_at(links)),
        ceil_div(links, word_bits));
    Intermediates found{.links = std::span(static_cast<const Removal*>(table.get()), links)};
    found.table = std::move(table);
    std::size_t count = 0;
    for (const std::uint64_t word : marks) count += std::popcount(word);
    found.starts.reserve(count + 1);
    for (Index word = 0; word < std::ssize(marks); ++word) {
      for (std::uint64_t left = marks[word]; left != 0; left &= left - 1)
        found.starts.push_back(word * word_bits + std::countr_zero(left) + 1);
    }
    return found;
  }

 private:
  static constexpr Index word_bits = 64;
  static constexpr Index word_bytes = sizeof(std::uint64_t);

  static Index marks_at(Index links) { return round_up(links * Index{sizeof(Removal)}, word_bytes); }

  Removal* links_;
  std::uint64_t* marks_;
};

/// `write(table, part, parts)` fills one part.
template <class Write>
Intermediates write_links(Index links, const TableMaker& make_table, const Write& write) {
  const auto fill = [&](std::span<std::byte> table, int part, int parts) {
    write(LinkTable(table.data(), links), part, parts);
  };
  return LinkTable::read(make_table(LinkTable::bytes(links), fill), links);
}

/// Finds the intermediates of some determinants, and numbers them in the order of their first links.
class LinkSorter {
 public:
  /// It may find only one of so many `parts` of them, a power of two, by their keys.
  LinkSorter(const Side& side, Range determinants, int bodies, Index links, Index part = 0, Index parts = 1)
      : side_(side),
        determinants_(determinants),
        bodies_(bodies),
        part_(part),
        part_mask_(parts - 1),
        table_(std::bit_ceil(links / parts / 4 + 2ULL), none) {
    numbers_.reserve(parts == 1 ? links : links / parts + links / parts / 8);
    std::vector<KeyedLink> waiting;
    for_each_removal(side, determinants, bodies, [&](const Removal& link, const SetKey& left) {
      if (!owns(left)) return;
      __builtin_prefetch(&table_[home_of(left)]);
      waiting.push_back({left, link});
      if (waiting.size() == links_in_flight) number_all(waiting);
    });
    number_all(waiting);
  }

  const std::vector<Removal>& first_links() const { return first_links_; }

  /// Gives an intermediate's links their places from `start` on, and returns where they end.
  Index place(std::int32_t number, Index start) {
    next_.resize(sizes_.size());
    next_[number] = start;
    return start + sizes_[number];
  }

  /// When all have their places.
  void write(Removal* links) {
    for_each_removal(side_, determinants_, bodies_,
                     [&, number = numbers_.data()](const Removal& link, const SetKey& left) mutable {
                       if (owns(left)) links[next_[*number++]++] = link;
                     });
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

  bool owns(const SetKey& key) const { return (key.high & part_mask_) == part_; }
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
  std::uint64_t part_;
  std::uint64_t part_mask_;
  AlignedVector<std::int32_t> table_;  ///< By the keys' low bits, and at most half full.
  std::vector<SetKey> keys_;
  std::vector<Removal> first_links_;
  std::vector<std::int32_t> sizes_;
  AlignedVector<std::int32_t> numbers_;  ///< Of each link's intermediate.
  std::vector<Index> next_;
};

/// Writes the like links of one family, on up to so many threads.
void sort_family(const Side& side, Range family, Index parts, const LinkTable& table) {
  const Index entries = family.size() * like_links(side);
  std::vector<std::unique_ptr<LinkSorter>> sorters(parts);
  make_side_by_side(parts, entries, [&](Index part) {
    sorters[part] = std::make_unique<LinkSorter>(side, family, like_bodies(side), entries, part, parts);
  });
  std::vector<std::int32_t> placed(parts);
  Index start = family.begin * like_links(side);
  // In the order of their first links, whatever the parts.
  std::vector<std::array<std::int32_t, 3>> begun;
  for (Index determinant = family.begin; determinant < family.end; ++determinant) {
    begun.clear();
    for (std::int32_t part = 0; part < parts; ++part) {
      const std::vector<Removal>& firsts = sorters[part]->first_links();
      for (std::int32_t& next = placed[part];
           next < std::ssize(firsts) && firsts[next].determinant == determinant; ++next)
        begun.push_back({firsts[next].taken, part, next});
    }
    if (parts > 1) std::ranges::sort(begun);
    for (const auto& [taken, part, number] : begun)
      table.mark_end(start = sorters[part]->place(number, start));
  }
  make_side_by_side(parts, entries, [&](Index part) { sorters[part]->write(table.links()); });
}

void sort_mixed(const Side& side, const LinkTable& table) {
  LinkSorter sorter(side, {0, side.size()}, 1, side.size() * side.particles);
  // Those whose first links add the same state are in lexical order, so neighbours share most particles.
  std::map<std::array<int, 4>, std::vector<std::int32_t>> kinds;
  for (std::int32_t number = 0; const Removal& link : sorter.first_links()) {
    const Numbers left = numbers_left(side, link);
    kinds[{left.weight, left.twice_m, left.parity, link.taken}].push_back(number++);
  }
  Index start = 0;
  for (const auto& [kind, numbers] : kinds) {
    for (const std::int32_t number : numbers) table.mark_end(start = sorter.place(number, start));
  }
  sorter.write(table.links());
}

}  // namespace

Index Intermediates::bytes(Index sharing) const {
  return own_bytes_of_table(LinkTable::bytes(std::ssize(links)), sharing) + std::ssize(starts) * double_bytes;
}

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

Intermediates like_intermediates(const Side& side, const TableMaker& make_table) {
  // Each part of a family goes through all of its links, so more would gain little.
  constexpr Index most_parts = 16;
  const Index links = side.size() * like_links(side);
  std::vector<Range> families;
  for (Index first = 0; first < side.size(); first = families.back().end)
    families.push_back({first, side.sectors[side.sector(first).family.end - 1].determinants.end});
  return write_links(links, make_table, [&](const LinkTable& table, int part, int parts) {
    // A species that is alone has one family.
    if (families.size() == 1 && part == 0) {
      const unsigned threads = threads_for_tables(most_parts, links / most_parts, omp_get_max_threads());
      sort_family(side, families.front(), std::bit_floor(threads), table);
      return;
    }
    make_side_by_side(share(std::ssize(families), parts, part).size(), links / parts,
                      [&](Index turn) { sort_family(side, families[part + turn * parts], 1, table); });
  });
}

Numbers numbers_left(const Side& side, const Removal& one_taken) {
  return side.sector(one_taken.determinant).numbers - side.states[one_taken.taken].numbers;
}

Intermediates mixed_intermediates(const Side& side, const TableMaker& make_table) {
  return write_links(side.size() * side.particles, make_table,
                     [&](const LinkTable& table, int part, int /*parts*/) {
                       if (part == 0) sort_mixed(side, table);
                     });
}

IntermediateSectors group_by_numbers(const Side& side, const Intermediates& mixed) {
  IntermediateSectors sectors;
  const auto table = std::make_shared<std::vector<Removal>>();
  std::vector<Removal>& slots = *table;
  for (Index first = 0; first < mixed.size(); first = sectors.members.back().end) {
    const Numbers numbers = numbers_left(side, mixed[first].front());
    std::vector<int> led_to(side.states.size(), -1);
    Index end = first;
    for (; end < mixed.size() && numbers_left(side, mixed[end].front()) == numbers; ++end) {
      for (const Removal& link : mixed[end])
        led_to[link.taken] = to_int(side.sector(link.determinant).determinants.begin);
    }
    for (int state = 0; state < std::ssize(led_to); ++state) {
      if (led_to[state] >= 0) slots.push_back({led_to[state], state});
    }
    std::ranges::stable_sort(std::span(slots).subspan(sectors.slots.starts.back()), {},
                             &Removal::determinant);
    sectors.slots.starts.push_back(std::ssize(slots));
    sectors.members.push_back({first, end});
    sectors.numbers.push_back(numbers);
  }
  sectors.slots.links = slots;
  sectors.slots.table = table;
  return sectors;
}

}  // namespace roofbeam::ci
