#include "miniapps/ci/plan/operator.hpp"

#include <cmath>
#include <numbers>

#include "common/base/errors.hpp"
#include "miniapps/ci/plan/side_by_side.hpp"
#include "miniapps/ci/problem/angular.hpp"

namespace roofbeam::ci {
namespace {

struct Amplitude {
  Place place;
  double value;
};

/// For each M from -J up, the pairs of states that make up a coupled pair of orbits.
using CoupledPair = std::vector<std::vector<Amplitude>>;

struct Coupled {
  const CoupledPair* bras;
  const CoupledPair* kets;
  int j;
  double value;
  double* matrices;

  void add_part(Index m) const {
    for (const Amplitude& bra : (*bras)[m + j]) {
      for (const Amplitude& ket : (*kets)[m + j]) {
        const double part = value * bra.value * ket.value;
        matrices[bra.place.row + ket.place.column] += part;
        if (bras != kets) matrices[ket.place.row + bra.place.column] += part;
      }
    }
  }
};

class Uncoupler {
 public:
  /// Each M has its own matrices, of which this one makes one of so many parts.
  Uncoupler(const Structure& structure, const Space& space, int part, int parts)
      : structure_(structure), space_(space), part_(part), parts_(parts), first_states_(space.size(), -1) {
    for (const int which : {rows, columns}) {
      const std::vector<State>& states = structure.basis.side(which).states;
      for (int state = to_int(states.size()) - 1; state >= 0; --state)
        first_states_[states[state].orbit] = state;
    }
  }

  void add_two_body(const std::map<Element, double>& two_body, const ByTerm<std::span<double>>& elements) {
    std::vector<Coupled> found;
    int highest = 0;
    for (const auto& [element, value] : two_body) {
      const auto& [a, b, c, d, j] = element;
      const int term = side_of(a) == side_of(b) ? rows_term + side_of(a) : mixed_term;
      const bool is_in_basis =
          std::min({first_states_[a], first_states_[b], first_states_[c], first_states_[d]}) >= 0;
      if (!is_in_basis || (term != mixed_term && structure_.basis.side(side_of(a)).particles < 2)) continue;
      found.push_back(
          {&coupled_pair(term, a, b, j), &coupled_pair(term, c, d, j), j, value, elements[term].data()});
      highest = std::max(highest, j);
    }
    make_side_by_side(2 * highest + 1, std::ssize(found) * highest, [&](Index turn) {
      const Index m = turn % 2 == 0 ? turn / 2 : -(turn + 1) / 2;  // The largest matrices first.
      if (!owns(to_int(2 * m))) return;
      for (const Coupled& each : found) {
        if (std::abs(m) <= each.j) each.add_part(m);
      }
    });
  }

  /// A move from orbit `from` to orbit `to`, shared among the pairs that the particle is part of.
  void add_move(int to, int from, double value, const ByTerm<std::span<double>>& elements) const {
    if (std::min(first_states_[to], first_states_[from]) < 0) return;
    const Side& side = structure_.basis.side(side_of(to));
    const int term = rows_term + side_of(to);
    const auto add = [&](const Amplitude& bra, const Amplitude& ket, double share) {
      if (bra.place.exists() && ket.place.exists())
        elements[term][bra.place.row + ket.place.column] += share * value * bra.value * ket.value;
    };
    for (int m = 0; m < space_.orbits[to].size(); ++m) {
      const int final_state = first_states_[to] + m;
      const int first_state = first_states_[from] + m;
      const int twice_m = side.states[first_state].numbers.twice_m;
      if (side.particles == 1 && owns(twice_m))
        add({structure_.places[term].places[final_state], 1},
            {structure_.places[term].places[first_state], 1}, 1);
      for (int other = 0; side.particles > 1 && other < std::ssize(side.states); ++other) {
        if (owns(twice_m + side.states[other].numbers.twice_m))
          add(like_pair(term, final_state, other), like_pair(term, first_state, other),
              1.0 / (side.particles - 1));
      }
    }
  }

 private:
  bool owns(int twice_m) const { return (twice_m / 2 + highest_twice_j) % parts_ == part_; }
  int side_of(int orbit) const { return structure_.basis.side_of(space_.orbits[orbit].species); }

  Amplitude like_pair(int term, int first, int second) const {
    const Index states = std::ssize(structure_.basis.side(term - rows_term).states);
    return {structure_.places[term].places[std::min(first, second) * states + std::max(first, second)],
            first < second ? 1.0 : -1.0};
  }

  Amplitude mixed_pair(int proton_state, int neutron_state) const {
    const bool protons_are_rows = structure_.basis.side_of(proton) == rows;
    const Index states = std::ssize(structure_.basis.side(columns).states);
    return {structure_.places[mixed_term].places[protons_are_rows ? proton_state * states + neutron_state
                                                                  : neutron_state * states + proton_state],
            1};
  }

  /// By the two m, from the lowest. Many orbits have the same j.
  const std::vector<double>& couplings_of(int ja, int jb, int j) {
    const auto [found, is_new] = couplings_.try_emplace({ja, jb, j});
    for (int ma = -ja; is_new && ma <= ja; ma += 2) {
      for (int mb = -jb; mb <= jb; mb += 2) found->second.push_back(clebsch_gordan(ja, ma, jb, mb, 2 * j));
    }
    return found->second;
  }

  const CoupledPair& coupled_pair(int term, int a, int b, int j) {
    const auto [found, is_new] = coupled_.try_emplace({a, b, j}, 2 * j + 1);
    if (!is_new) return found->second;
    const int ja = space_.orbits[a].twice_j;
    const int jb = space_.orbits[b].twice_j;
    const std::vector<double>& couplings = couplings_of(ja, jb, j);
    for (int ma = 0; ma <= ja; ++ma) {
      // Within one orbit, both orders of two states are the same pair.
      for (int mb = a == b ? ma + 1 : 0; mb <= jb; ++mb) {
        const int m = ma + mb - (ja + jb) / 2;
        Amplitude pair = term == mixed_term ? mixed_pair(first_states_[a] + ma, first_states_[b] + mb)
                                            : like_pair(term, first_states_[a] + ma, first_states_[b] + mb);
        if (std::abs(m) > j || !pair.place.exists()) continue;
        pair.value *= (a == b ? std::numbers::sqrt2 : 1) * couplings[ma * (jb + 1) + mb];
        found->second[m + j].push_back(pair);
      }
    }
    return found->second;
  }

  const Structure& structure_;
  const Space& space_;
  int part_;
  int parts_;
  std::vector<int> first_states_;  ///< Of each orbit on its side, or -1 if the basis does not reach it.
  std::map<std::array<int, 3>, CoupledPair> coupled_;
  std::map<std::array<int, 3>, std::vector<double>> couplings_;
};

/// Where an operator's values lie in its table.
class TableLayout {
 public:
  explicit TableLayout(const Structure& structure) {
    for (int term = 0; term < terms; ++term) elements_[term] = next(structure.places[term].elements);
    for (const int which : {rows, columns}) energies_[which] = next(structure.basis.side(which).size());
  }

  Index size() const { return size_; }
  template <class Value>
  ByTerm<std::span<Value>> elements(Value* table) const {
    return spans_of(table, elements_);
  }
  template <class Value>
  std::array<std::span<Value>, 2> energies(Value* table) const {
    return spans_of(table, energies_);
  }

 private:
  Range next(Index count) {
    size_ += count;
    return {size_ - count, size_};
  }

  template <class Value, std::size_t Count>
  static std::array<std::span<Value>, Count> spans_of(Value* table, const std::array<Range, Count>& ranges) {
    std::array<std::span<Value>, Count> spans;
    for (std::size_t i = 0; i < Count; ++i) spans[i] = {table + ranges[i].begin, table + ranges[i].end};
    return spans;
  }

  Index size_ = 0;
  ByTerm<Range> elements_;
  std::array<Range, 2> energies_;
};

void sum_energies(const Side& side, std::span<const double> of_orbits, Range some,
                  std::span<double> energies) {
  share_among_threads(some.size(), values_worth_a_thread / 4, [&](Range own, int) {
    for (Index determinant = some.begin + own.begin; determinant < some.begin + own.end; ++determinant) {
      for (const StateNumber state : side.occupied(determinant))
        energies[determinant] += of_orbits[side.states[state].orbit];
    }
  });
}

}  // namespace

OperatorTables::OperatorTables(const Structure& structure, const Space& space, const Interaction& interaction,
                               const TableMaker& make_table) {
  const TableLayout layout(structure);
  table = make_table(bytes(structure), [&](std::span<std::byte> room, int part, int parts) {
    require_valid(space, interaction);
    if (!structure.basis.lies_in(space)) throw InputError("the basis was made for another space");
    auto* const values = reinterpret_cast<double*>(room.data());
    std::vector<double> of_orbits(space.size());
    for (int a = 0; a < space.size(); ++a) of_orbits[a] = interaction.one(a, a);
    for (const int which : {rows, columns}) {
      const Side& side = structure.basis.side(which);
      sum_energies(side, of_orbits, share(side.size(), parts, part), layout.energies(values)[which]);
    }
    Uncoupler uncoupler(structure, space, part, parts);
    uncoupler.add_two_body(interaction.two_body, layout.elements(values));
    for (const auto& [orbits, value] : interaction.one_body) {
      if (orbits[0] == orbits[1]) continue;
      uncoupler.add_move(orbits[0], orbits[1], value, layout.elements(values));
      uncoupler.add_move(orbits[1], orbits[0], value, layout.elements(values));
    }
  });
  energies = layout.energies(static_cast<const double*>(table.get()));
  elements = layout.elements(static_cast<const double*>(table.get()));
}

Index OperatorTables::bytes(const Structure& structure) {
  return TableLayout(structure).size() * double_bytes;
}

}  // namespace roofbeam::ci
