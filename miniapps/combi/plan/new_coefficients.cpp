#include "miniapps/combi/plan/new_coefficients.hpp"

#include <cmath>
#include <numeric>

namespace roofbeam::combi {
namespace {

using Members = std::vector<bool>;

class Search {
 public:
  Search(const Scheme& scheme, const Members& available)
      : scheme_(scheme), available_(available), count_(to_int(available.size())) {
    for (int member = 0; member < count_; ++member) {
      cubes_.push_back(scheme.cube_above(member));
      weights_.push_back(std::ldexp(
          1.0, -2 * std::accumulate(scheme.levels()[member].begin(), scheme.levels()[member].end(), 0)));
    }
  }

  NewCoefficients run() {
    grow_greedily();
    Members required(count_);
    required.front() = true;
    branch(Members(count_, true), required);
    NewCoefficients found{.is_best = effort_ < most_effort};
    for (int member = 0; member < count_; ++member) found.coefficients.push_back(coefficient(best_, member));
    return found;
  }

 private:
  static constexpr Index most_effort = 100'000'000;

  int coefficient(const Members& chosen, int member) {
    int sum = 0;
    for (const auto& [above, sign] : cubes_[member]) sum += chosen[above] ? sign : 0;
    effort_ += std::ssize(cubes_[member]);
    return sum;
  }

  /// The last member whose coefficient should be zero and is not.
  int fault_in(const Members& chosen) {
    for (int member = count_ - 1; member >= 0; --member) {
      if (chosen[member] && !available_[member] && coefficient(chosen, member) != 0) return member;
    }
    return no_subspace;
  }

  double worth(const Members& chosen) {
    effort_ += count_;
    double sum = 0;
    for (int member = 0; member < count_; ++member) sum += chosen[member] ? weights_[member] : 0;
    return sum;
  }

  /// A first answer, since one grid alone is always one.
  void grow_greedily() {
    std::vector<int> grids(count_);
    std::iota(grids.begin(), grids.end(), 0);
    std::ranges::sort(grids, {}, [&](int grid) { return std::pair{weights_[grid], grid}; });
    best_.assign(count_, false);
    for (const int grid : grids) {
      if (!available_[grid] || best_[grid] || effort_ > most_effort / 2) continue;
      Members larger = best_;
      for (const int member : scheme_.below(grid)) larger[member] = true;
      if (fault_in(larger) == no_subspace) best_ = larger;
    }
    best_worth_ = worth(best_);
  }

  /// False if that would take a required member.
  bool remove_from(int member, Members& chosen, const Members& required) {
    if (!chosen[member]) return true;
    chosen[member] = false;
    ++effort_;
    return !required[member] && std::ranges::all_of(cubes_[member], [&](const auto& above) {
      return remove_from(above.first, chosen, required);
    });
  }

  /// A fault goes only if a member of its cube does. Once one has been tried, the other branches keep it.
  void branch(const Members& chosen, Members required) {
    const double bound = worth(chosen);
    if (bound <= best_worth_ || effort_ >= most_effort) return;
    const int fault = fault_in(chosen);
    if (fault == no_subspace) {
      best_ = chosen;
      best_worth_ = bound;
      return;
    }
    auto cube = cubes_[fault];
    std::ranges::sort(cube, {},
                      [&](const auto& above) { return std::pair{weights_[above.first], above.first}; });
    for (const auto& [member, sign] : cube) {
      if (!chosen[member]) continue;
      if (Members smaller = chosen; remove_from(member, smaller, required)) branch(smaller, required);
      required[member] = true;
    }
  }

  const Scheme& scheme_;
  const Members& available_;
  int count_;
  std::vector<std::vector<std::pair<int, int>>> cubes_;
  std::vector<double> weights_;
  Members best_;
  double best_worth_ = 0;
  Index effort_ = 0;
};

}  // namespace

NewCoefficients find_new_coefficients(const Scheme& scheme, const std::vector<bool>& available) {
  return Search(scheme, available).run();
}

}  // namespace roofbeam::combi
