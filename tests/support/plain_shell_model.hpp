#pragma once

// A random interaction as a .snt file, and its matrix by the rules of second quantisation. It knows nothing
// of the solver but what each state of the basis stands for.

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <random>
#include <sstream>

#include "roofbeam/shell_model.hpp"

namespace roofbeam {

/// The orbits 0p1/2, 0d5/2 and 1s1/2, for protons and then for neutrons.
class PlainShellModel {
 public:
  using Matrix = std::vector<std::vector<double>>;

  explicit PlainShellModel(unsigned seed) {
    std::mt19937 chance(seed);
    const auto pick = [&] { return static_cast<double>(chance() % 2001) / 1000 - 1; };
    for (double& energy : energies_) energy = pick();
    for (int j = 0; j <= 5; ++j) {
      const std::vector<Pair> pairs = pairs_that_make(j);
      for (std::size_t i = 0; i < pairs.size(); ++i) {
        for (std::size_t k = i; k < pairs.size(); ++k) {
          if (kind_of(pairs[i]) == kind_of(pairs[k]))
            elements_[{pairs[i][0], pairs[i][1], pairs[k][0], pairs[k][1], j}] = pick();
        }
      }
    }
  }

  std::string snt() const {
    std::ostringstream text;
    text << "3 3 6 6\n";
    for (int a = 0; a < orbits; ++a)
      text << a + 1 << (l(a) == 0 ? " 1 " : " 0 ") << l(a) << ' ' << twice_j(a) << (a < 3 ? " -1\n" : " 1\n");
    text << orbits << " 0\n";
    for (int a = 0; a < orbits; ++a) text << a + 1 << ' ' << a + 1 << ' ' << energies_[a] << '\n';
    text << elements_.size() << " 0\n";
    for (const auto& [key, value] : elements_) {
      for (int i = 0; i < 4; ++i) text << key[i] + 1 << ' ';
      text << key[4] << ' ' << value << '\n';
    }
    return text.str();
  }

  Matrix matrix(const ShellModel& model, int parity) const {
    std::vector<Ket> basis(model.dimension(parity));
    for (Index state = 0; state < std::ssize(basis); ++state) {
      for (const auto& [orbit, twice_m] : model.occupied(state, parity))
        basis[state].push_back({orbit, twice_m});
    }
    Matrix matrix(basis.size(), std::vector<double>(basis.size()));
    for (std::size_t row = 0; row < basis.size(); ++row) {
      for (const Particle& each : basis[row]) matrix[row][row] += energies_[each[0]];
      for (std::size_t column = 0; column < basis.size(); ++column)
        matrix[row][column] += two_body(basis[row], basis[column]);
    }
    return matrix;
  }

 private:
  static constexpr int orbits = 6;
  using Pair = std::array<int, 2>;      ///< Of orbits.
  using Particle = std::array<int, 2>;  ///< Its orbit and 2m.
  using Ket = std::vector<Particle>;

  static int l(int orbit) { return std::array{1, 2, 0}[orbit % 3]; }
  static int twice_j(int orbit) { return orbit % 3 == 1 ? 5 : 1; }
  /// The neutrons, and the parity.
  static Pair kind_of(Pair pair) { return {pair[0] / 3 + pair[1] / 3, (l(pair[0]) + l(pair[1])) % 2}; }

  static std::vector<Pair> pairs_that_make(int j) {
    std::vector<Pair> pairs;
    for (int a = 0; a < orbits; ++a) {
      for (int b = j % 2 == 0 ? a : a + 1; b < orbits; ++b) {
        if (std::abs(twice_j(a) - twice_j(b)) <= 2 * j && 2 * j <= twice_j(a) + twice_j(b))
          pairs.push_back({a, b});
      }
    }
    return pairs;
  }

  /// By Racah's sum. All arguments are doubled.
  static double clebsch_gordan(int a, int ma, int b, int mb, int j) {
    const int m = ma + mb;
    if (std::abs(m) > j) return 0;
    const auto factorials = [](std::initializer_list<int> doubled) {
      double product = 1;
      for (const int each : doubled) product *= each < 0 ? HUGE_VAL : std::tgamma(each / 2.0 + 1);
      return product;
    };
    double sum = 0;
    for (int k = 0; k <= a + b - j; k += 2)
      sum += (k % 4 == 0 ? 1 : -1) /
             factorials({k, a + b - j - k, a - ma - k, b + mb - k, j - b + ma + k, j - a - mb + k});
    return sum * std::sqrt((j + 1) / factorials({a + b + j + 2}) *
                           factorials({j + a - b, j - a + b, a + b - j, j + m, j - m, a + ma, a - ma, b + mb,
                                       b - mb}));
  }

  static double amplitude(Particle p, Particle q, int j) {
    return std::sqrt(p[0] == q[0] ? 2 : 1) * clebsch_gordan(twice_j(p[0]), p[1], twice_j(q[0]), q[1], 2 * j);
  }

  /// Between two pairs, each in the order of its orbits.
  double element(Pair bra_orbits, Pair ket_orbits, const std::array<Particle, 4>& all) const {
    if (all[0][1] + all[1][1] != all[2][1] + all[3][1]) return 0;
    const auto [low, high] = std::minmax(bra_orbits, ket_orbits);
    double sum = 0;
    for (int j = 0; j <= 5; ++j) {
      if (const auto found = elements_.find({low[0], low[1], high[0], high[1], j}); found != elements_.end())
        sum += amplitude(all[0], all[1], j) * amplitude(all[2], all[3], j) * found->second;
    }
    return sum;
  }

  /// Each way to put a pair in front, with both it and the rest in rising order, and the sign of that.
  static std::vector<std::pair<Ket, double>> with_a_pair_in_front(const Ket& ket) {
    std::vector<std::pair<Ket, double>> ways;
    Ket order = ket;
    std::ranges::sort(order);
    do {
      if (order[0] > order[1] || !std::is_sorted(order.begin() + 2, order.end())) continue;
      double sign = 1;
      for (std::size_t i = 0; i < order.size(); ++i) {
        for (std::size_t k = 0; k < i; ++k)
          sign *= std::ranges::find(ket, order[k]) < std::ranges::find(ket, order[i]) ? 1 : -1;
      }
      ways.emplace_back(order, sign);
    } while (std::ranges::next_permutation(order).found);
    return ways;
  }

  double two_body(const Ket& bra, const Ket& ket) const {
    double sum = 0;
    const auto ways_of_ket = with_a_pair_in_front(ket);
    for (const auto& [to, bra_sign] : with_a_pair_in_front(bra)) {
      for (const auto& [from, ket_sign] : ways_of_ket) {
        if (std::equal(to.begin() + 2, to.end(), from.begin() + 2))
          sum += bra_sign * ket_sign *
                 element({to[0][0], to[1][0]}, {from[0][0], from[1][0]}, {to[0], to[1], from[0], from[1]});
      }
    }
    return sum;
  }

  std::array<double, orbits> energies_{};
  std::map<std::array<int, 5>, double> elements_;
};

}  // namespace roofbeam
