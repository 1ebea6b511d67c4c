#include "miniapps/fmm/periodic_images.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>

#include "common/parallel/sparse_exchange.hpp"

namespace roofbeam::fmm {
namespace {

/// Relative. A spreadsheet keeps 15 digits.
constexpr double rounding_of_doubles = 1e-14;
constexpr double rounding_of_floats = std::numeric_limits<float>::epsilon();
/// In periods. Coordinates with a coarser rounding are too far out to tell their sites.
constexpr double widest_match = 1e-4;

constexpr int beyond_a_float = std::numeric_limits<double>::digits - std::numeric_limits<float>::digits;

/// The trailing zero bits that all ranks' values have.
Index unused_bits(const Communicator& world, std::span<const double> values) {
  std::uint64_t used = 0;
  for (const double value : values) used |= std::bit_cast<std::uint64_t>(value);
  return world.reduced<Index>(std::countr_zero(used), Reduction::min);
}

/// Whether all coordinates are floats, and not merely round numbers.
bool were_floats(const Communicator& world, std::span<const double> coordinates) {
  const Index unused = unused_bits(world, coordinates);
  return unused >= beyond_a_float && unused < beyond_a_float + 8;
}

/// Doubles mostly give themselves away in their first row.
bool may_be_floats(const Communicator& world, Operations& operations, const Strided& points) {
  const std::vector<Index> first(std::min<Index>(1, points.count), 0);
  return unused_bits(world, operations.pick_rows(points, 3, first)) >= beyond_a_float;
}

/// Rows of x, y and z for each set.
using HostSets = std::vector<std::vector<double>>;

struct Site {
  double key;  ///< Its wrapped place along a line, on which images are neighbours.
  Position at;
  Index row;
  int set;
  int rank;
};

class ImageMatcher {
 public:
  ImageMatcher(double period, double rounding, double farthest, const Extent& extent)
      : period_(period),
        rounding_(rounding),
        extent_(extent),
        window_(3 * (slack(2 * farthest) / period + 1e-15)) {}

  double window() const { return window_; }

  /// Whether the points reach a period away from this one. Mostly just those near the faces can be images.
  bool may_have_images(const Position& at) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (std::max(at[axis] - extent_.low[axis], extent_.high[axis] - at[axis]) >= period_ * (1 - window_))
        return true;
    }
    return false;
  }

  /// Neither the line nor the faces of the cell have a direction or a place that a crystal would have.
  double key_of(const Position& at) const {
    constexpr Position line{1, 0.7548776662466927, 0.5698402909980532};
    double key = 0;
    for (int axis = 0; axis < 3; ++axis) key += line[axis] * fraction_of(at[axis]);
    return key;
  }

  /// Calls `move(site, place)` for each site that is an image of one nearer to the origin.
  template <class Move>
  void match(std::vector<Site>& sites, const Move& move) const {
    std::ranges::sort(sites, {}, &Site::key);
    for (auto first = sites.begin(); first != sites.end();) {
      auto end = first + 1;
      while (end != sites.end() && end->key - (end - 1)->key <= window_) ++end;
      if (end - first > 1) match_run({first, end}, move);
      first = end;
    }
  }

 private:
  double slack(double magnitudes) const { return std::min(rounding_ * magnitudes, widest_match * period_); }

  double fraction_of(double coordinate) const {
    const double fraction = std::remainder(coordinate, period_) / period_;
    return fraction < -0.0318309886183791 ? fraction + 1 : fraction;
  }

  /// The squared distance of a point's cell from the origin's, and then that cell.
  std::array<double, 4> cell_of(const Position& at) const {
    std::array<double, 4> cell{};
    for (int axis = 0; axis < 3; ++axis) {
      cell[1 + axis] = std::round(at[axis] / period_ - fraction_of(at[axis]));
      cell[0] += cell[1 + axis] * cell[1 + axis];
    }
    return cell;
  }

  bool are_images(const Position& a, const Position& b) const {
    const double most = slack(std::hypot(a[0], a[1], a[2]) + std::hypot(b[0], b[1], b[2]));
    for (int axis = 0; axis < 3; ++axis) {
      const double apart = std::remainder(a[axis], period_) - std::remainder(b[axis], period_);
      if (std::abs(std::remainder(apart, period_)) > most) return false;
    }
    return true;
  }

  /// Cell after cell, each against what stayed of the earlier ones. So neither a tiny cluster nor many images
  /// of one site are compared in pairs.
  template <class Move>
  void match_run(std::span<const Site> run, const Move& move) const {
    std::map<std::array<double, 4>, std::vector<const Site*>> by_cell;
    for (const Site& site : run) by_cell[cell_of(site.at)].push_back(&site);
    std::multimap<double, const Site*> staying;
    for (auto& [cell, sites] : by_cell) {
      std::erase_if(sites, [&](const Site* site) {
        const auto end = staying.upper_bound(site->key + window_);
        const auto twin = std::find_if(staying.lower_bound(site->key - window_), end, [&](const auto& other) {
          return are_images(site->at, other.second->at);
        });
        if (twin != end) move(*site, twin->second->at);
        return twin != end;
      });
      for (const Site* site : sites) staying.emplace(site->key, site);
    }
  }

  double period_;
  double rounding_;
  Extent extent_;
  double window_;  ///< The keys of images differ by less.
};

/// Ranks take turns along the line, which evens out clusters.
int owner_of(double key, int ranks) { return to_int(static_cast<Index>((key + 1) * 16 * ranks) % ranks); }

/// The sites in this rank's stretches of the line, and those just beyond.
std::vector<Site> deal_sites(const Communicator& world, const HostSets& sets, const ImageMatcher& matcher) {
  std::vector<Addressed<Site>> dealt;
  for (int set = 0; set < std::ssize(sets); ++set) {
    for (Index row = 0; 3 * row < std::ssize(sets[set]); ++row) {
      const Position at{sets[set][3 * row], sets[set][3 * row + 1], sets[set][3 * row + 2]};
      if (!matcher.may_have_images(at)) continue;
      const Site site{matcher.key_of(at), at, row, set, world.rank()};
      std::array owners{owner_of(site.key - matcher.window(), world.size()), owner_of(site.key, world.size()),
                        owner_of(site.key + matcher.window(), world.size())};
      std::ranges::sort(owners);
      for (const int owner : std::span(owners.begin(), std::ranges::unique(owners).begin()))
        dealt.push_back({owner, site});
    }
  }
  return deliver(world, std::move(dealt), {0, world.size()});
}

/// Returns whether any rank's point has moved.
bool move_images(const Communicator& world, const ImageMatcher& matcher, HostSets& sets) {
  std::vector<Site> sites = deal_sites(world, sets, matcher);
  std::vector<Addressed<Site>> moves;
  matcher.match(sites, [&](Site site, const Position& place) {
    if (owner_of(site.key, world.size()) != world.rank()) return;
    site.at = place;
    moves.push_back({site.rank, site});
  });
  if (world.first_rank_where(!moves.empty()) == world.size()) return false;
  for (const Site& site : deliver(world, std::move(moves), {0, world.size()}))
    std::ranges::copy(site.at, &sets[site.set][3 * site.row]);
  return true;
}

}  // namespace

std::vector<Array> merge_images(const Communicator& world, Operations& operations, std::span<Strided> sets,
                                double period, const Extent& extent) {
  double longest = 0;
  double farthest = 0;
  for (int axis = 0; axis < 3; ++axis) {
    longest = std::max(longest, extent.high[axis] - extent.low[axis]);
    farthest = std::hypot(farthest, std::max(-extent.low[axis], extent.high[axis]));
  }
  const auto spans_a_period = [&](double rounding) { return longest + 2 * rounding * farthest >= period; };
  if (longest == 0 || !spans_a_period(rounding_of_floats)) return {};
  if (!spans_a_period(rounding_of_doubles) &&
      std::ranges::none_of(sets, [&](const Strided& set) { return may_be_floats(world, operations, set); }))
    return {};

  const MemorySpace& memory = operations.memory();
  std::vector<Array> merged;
  HostSets on_host;
  for (const Strided& set : sets) {
    const Array& rows = merged.emplace_back(3 * set.count, memory);
    operations.copy_rows(set, 3, rows.data());
    memory.copy(rows.data(), on_host.emplace_back(rows.size()).data(), rows.size() * double_bytes);
  }
  const bool has_floats =
      std::ranges::any_of(on_host, [&](const auto& set) { return were_floats(world, set); });
  const double rounding = has_floats ? rounding_of_floats : rounding_of_doubles;
  if (!spans_a_period(rounding)) return {};

  const ImageMatcher matcher(period, rounding, farthest, extent);
  if (!move_images(world, matcher, on_host)) return {};
  for (std::size_t set = 0; set < sets.size(); ++set) {
    memory.copy(on_host[set].data(), merged[set].data(), merged[set].size() * double_bytes);
    sets[set] = {merged[set].data(), sets[set].count, 3};
  }
  return merged;
}

}  // namespace roofbeam::fmm
