#include "miniapps/ci/app/direct_row.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <unordered_map>

#include "miniapps/ci/problem/angular.hpp"

namespace roofbeam::ci {
namespace {

struct Particle {
  int side;
  int state;
};

/// A basis state, which operators act on one at a time. The rows' creation operators stand first.
struct Ket {
  std::array<std::vector<StateNumber>, 2> occupied;
  double sign = 1;  ///< Zero once Pauli has forbidden something.

  bool holds(Particle particle) const {
    return std::ranges::binary_search(occupied[particle.side], particle.state);
  }

  Ket toggled(Particle particle, bool adds) const {
    Ket after = *this;
    std::vector<StateNumber>& states = after.occupied[particle.side];
    const auto place = std::ranges::lower_bound(states, particle.state);
    if (adds && place != states.end() && *place == particle.state) after.sign = 0;
    after.sign *=
        minus_one_to(to_int(place - states.begin()) + particle.side * to_int(occupied[rows].size()));
    if (adds) {
      states.insert(place, static_cast<StateNumber>(particle.state));
    } else {
      states.erase(place);
    }
    return after;
  }
};

class DirectRow {
 public:
  DirectRow(const Problem& problem, const Basis& basis, const std::function<void(Index, double)>& visit)
      : problem_(problem), basis_(basis), visit_(visit) {}

  void visit_row(Index state) const {
    const std::array<Index, 2> determinants = basis_.determinants_of(state);
    Ket ket;
    std::vector<Particle> particles;
    int spare_weight = basis_.most_weight();
    for (const int side : {rows, columns}) {
      const std::span<const StateNumber> occupied = basis_.side(side).occupied(determinants[side]);
      ket.occupied[side].assign(occupied.begin(), occupied.end());
      for (const int each : occupied) particles.push_back({side, each});
      spare_weight -= basis_.side(side).sector(determinants[side]).numbers.weight;
    }
    for (std::size_t i = 0; i < particles.size(); ++i) {
      const Ket without = ket.toggled(particles[i], false);
      move_one(without, particles[i]);
      for (const Particle& other : std::span(particles).subspan(i + 1))
        move_two(without.toggled(other, false), particles[i], other, spare_weight);
    }
  }

 private:
  const State& state_of(Particle particle) const { return basis_.side(particle.side).states[particle.state]; }
  int states_on(int side) const { return to_int(basis_.side(side).states.size()); }

  void emit(const Ket& ket, double value) const {
    const std::optional<Index> row =
        ket.sign == 0 ? std::nullopt : basis_.side(rows).find(ket.occupied[rows]);
    const std::optional<Index> column = row ? basis_.side(columns).find(ket.occupied[columns]) : std::nullopt;
    if (!row || !column) return;
    const Range partners = basis_.side(rows).sector(*row).partners;
    if (partners.contains(*column))
      visit_(basis_.row_starts()[*row] + *column - partners.begin, ket.sign * value);
  }

  void move_one(const Ket& without, Particle from) const {
    for (Particle to{from.side, 0}; to.state < states_on(to.side); ++to.state) {
      if (state_of(to).numbers.twice_m == state_of(from).numbers.twice_m)
        emit(without.toggled(to, true), problem_.interaction.one(state_of(to).orbit, state_of(from).orbit));
    }
  }

  void move_two(const Ket& without, Particle r, Particle s, int spare_weight) const {
    const Numbers taken = state_of(r).numbers + state_of(s).numbers;
    for (Particle p{r.side, 0}; p.state < states_on(p.side); ++p.state) {
      for (Particle q{s.side, r.side == s.side ? p.state + 1 : 0}; q.state < states_on(q.side); ++q.state) {
        const Numbers added = state_of(p).numbers + state_of(q).numbers;
        if (added.weight > taken.weight + spare_weight) break;
        if (added.family() == taken.family() && !without.holds(p) && !without.holds(q))
          emit(without.toggled(q, true).toggled(p, true),
               element(state_of(p), state_of(q), state_of(r), state_of(s)));
      }
    }
  }

  double amplitude(const State& a, const State& b, int j) const {
    const std::vector<Orbit>& orbits = problem_.space.orbits;
    const std::array numbers{orbits[a.orbit].twice_j, a.numbers.twice_m, orbits[b.orbit].twice_j,
                             b.numbers.twice_m, 2 * j};
    std::uint64_t key = 0;
    for (const int number : numbers) key = key << 8 | static_cast<std::uint8_t>(number);
    const auto [known, is_new] = couplings_.try_emplace(key);
    if (is_new) known->second = std::apply(clebsch_gordan, numbers);
    return std::sqrt(a.orbit == b.orbit ? 2 : 1) * known->second;
  }

  double element(const State& p, const State& q, const State& r, const State& s) const {
    const Space& space = problem_.space;
    double sum = 0;
    const auto highest = [&](const State& a, const State& b) {
      return space.orbits[a.orbit].twice_j + space.orbits[b.orbit].twice_j;
    };
    for (int j = std::abs(p.numbers.twice_m + q.numbers.twice_m) / 2;
         2 * j <= std::min(highest(p, q), highest(r, s)); ++j) {
      if (const double coupled = problem_.interaction.two(space, {p.orbit, q.orbit, r.orbit, s.orbit, j});
          coupled != 0)
        sum += amplitude(p, q, j) * amplitude(r, s, j) * coupled;
    }
    return sum;
  }

  const Problem& problem_;
  const Basis& basis_;
  const std::function<void(Index, double)>& visit_;
  mutable std::unordered_map<std::uint64_t, double>
      couplings_;  ///< A row needs the same few again and again.
};

}  // namespace

void for_each_in_row(const Problem& problem, const Basis& basis, Index state,
                     const std::function<void(Index column, double value)>& visit) {
  DirectRow(problem, basis, visit).visit_row(state);
}

}  // namespace roofbeam::ci
