#pragma once

// An adaptive oct-tree, as one rank knows it.
//   - A rank holds its own boxes with their ancestors, and of the others only what lies near them.
//   - While the tree is dealt out, a team of ranks acts as one, under the number of its first rank.
//   - The leaves that are dealt are called blocks. Each rank ends up with a run of them along a curve.
//   - A node comes after its parent, and its children follow each other. Empty boxes have no node.
//   - A box over the blocks of several ranks is shared, and one of those ranks owns it.
//
// An octant has bits 1, 2 and 4 for the upper half along x, y and z. A direction is a number below 27, with a
// digit for each axis, x the lowest: 0 for down, 1 for neither, and 2 for up.

#include <bit>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/parallel/box.hpp"
#include "miniapps/fmm/problem/points.hpp"

namespace roofbeam::fmm {

inline constexpr int no_node = -1;
inline constexpr int no_direction = 13;

constexpr int step_along(int direction, int axis) {
  for (; axis > 0; --axis) direction /= 3;
  return direction % 3 - 1;
}

/// Whether this octant of a box in that direction lies on the side from which it is seen.
constexpr bool faces_back(int octant, int direction) {
  for (int axis = 0; axis < 3; ++axis) {
    if (step_along(direction, axis) == ((octant >> axis & 1) != 0 ? 1 : -1)) return false;
  }
  return true;
}

/// In a set of them. `std::popcount` is a call on the baseline of x86.
constexpr int number_of_octants(std::uint32_t octants) {
  return static_cast<int>((octants * 0x08040201 >> 3 & 0x11111111) * 0x11111111 >> 28);
}

struct Node {
  Centre centre;
  std::array<Index, 2> count{};  ///< Over all ranks.
  std::array<Index, 2> first{};  ///< In this rank's arrays, if it has the points.
  int parent = no_node;
  int first_child = no_node;
  int owner = 0;
  int name = no_node;  ///< By which other ranks ask its owner for it.
  int slot = no_node;  ///< Of its expansions.
  std::int16_t level = 0;
  std::uint8_t octant = 0;
  std::uint8_t children = 0;  ///< A bit for each octant.
  std::uint8_t faces = 0;     ///< Those of a periodic root that it touches: bits 0 to 2 down, and 3 to 5 up.
  /// A leaf that is too full, but whose points are all at one place. The first stands for them all.
  bool coincident = false;
  bool shared = false;
  bool has_own_part = false;  ///< This rank owns a box under it.

  constexpr bool is_leaf() const { return children == 0; }
  /// Exactly, and without a call of `ldexp`.
  constexpr double share_of_root_side() const {
    return std::bit_cast<double>(std::int64_t{1023 - level} << 52);
  }
  constexpr bool is_shared() const { return shared; }
  constexpr Index size() const { return std::max(count[source_set], count[target_set]); }
  /// Whether a larger leaf nearby sums its points directly.
  constexpr bool is_small(Index direct_limit) const { return size() <= direct_limit && !is_shared(); }
  constexpr Index distinct(Set set) const { return coincident ? std::min<Index>(1, count[set]) : count[set]; }
  constexpr int end_of_children() const { return first_child + number_of_octants(children); }
  constexpr int child(int in_octant) const {
    if ((children >> in_octant & 1) == 0) return no_node;
    return first_child + number_of_octants(children & ((1U << in_octant) - 1));
  }
  /// The periodic image in which the neighbour in this direction lies, as a direction.
  constexpr int image_towards(int direction) const {
    int image = no_direction;
    for (int axis = 0, digit = 1; faces != 0 && axis < 3; ++axis, digit *= 3) {
      const int step = step_along(direction, axis);
      if ((faces >> (step < 0 ? axis : axis + 3) & 1) != 0) image += step * digit;
    }
    return image;
  }
};

/// The rounded sum, and what rounding lost.
constexpr std::array<double, 2> exact_sum(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

/// Exactly, wherever the result has no more digits than two doubles hold.
constexpr void move_along(Centre& centre, int axis, double distance) {
  const auto [sum, lost] = exact_sum(centre.high[axis], distance);
  const auto [high, low] = exact_sum(sum, lost + centre.low[axis]);
  centre.high[axis] = high;
  centre.low[axis] = low;
}

/// A centre moved against an image, so that the image's points lie where they should around it.
constexpr Centre seen_from_image(Centre centre, int image, double period) {
  for (int axis = 0; image != no_direction && axis < 3; ++axis)
    move_along(centre, axis, -step_along(image, axis) * period);
  return centre;
}

using NodesByLevel = std::vector<std::vector<int>>;
/// The octants from the root down to a box.
using Path = std::string;

/// Points in a smaller box count as one, since the square of their distance could underflow.
inline constexpr double smallest_side = 1e-140;

struct Tree {
  std::vector<Node> nodes;
  double side = 1;
  int rank = 0;
  std::optional<int> last_level;  ///< Whose leaves may hold any number of points.
  /// The part of the root that the points fill, in cells of the level that suits them if they are spread
  /// evenly.
  struct {
    int level = 0;
    Box cells{};
  } filled;
  /// If set, only the boxes that it allows are split.
  std::function<bool(const Path&)> may_split;
  std::vector<int> named;  ///< The number for each name, of the nodes that this rank has a part in.

  /// Leaves only a root, with these counts.
  void plant(const Centre& centre, double root_side, const std::array<Index, 2>& count, bool periodic);
  /// Adds a child in a later octant than its others, which must be the last nodes. Returns its number.
  int add_child(int parent, int octant, const std::array<Index, 2>& count);
  /// The same, in a node that is already there. Threads may call it at once for different parents.
  void make_child(int number, int parent, int octant, const std::array<Index, 2>& count);

  void name_new_nodes();
  /// Takes the view of one of the teams that the blocks have been dealt to.
  void narrow_to(int team);

  Path path_to(const Node& node) const;
  double side_of(const Node& node) const { return side * node.share_of_root_side(); }
  /// The share of a box that lies in the filled part.
  double filled_share(const Node& node) const;
  bool owns(const Node& node) const { return node.owner == rank; }
  bool has_part_in(const Node& node) const { return owns(node) || node.has_own_part; }
  /// Whether a leaf holds too many points. One that juts out of them counts as if it were full, or it would
  /// be a large leaf among small ones.
  bool is_too_full(const Node& leaf, Index limit) const {
    if (leaf.coincident || leaf.level == last_level) return false;
    const bool is_full = leaf.size() > limit ||
                         (8 * leaf.size() > limit && real(leaf.size()) > real(limit) * filled_share(leaf));
    return is_full && (!may_split || may_split(path_to(leaf)));
  }
  /// The nodes that this rank has a part in, for each level, in Morton order.
  NodesByLevel levels() const;
  /// All nodes, in any order within a level.
  NodesByLevel all_levels() const;
  /// Calls `visit(number)` for the leaves under a node, in Morton order.
  template <class Visit>
  void for_each_leaf(int number, const Visit& visit) const {
    const Node& node = nodes[number];
    if (node.is_leaf()) visit(number);
    for (int child = node.first_child; child < node.end_of_children(); ++child) for_each_leaf(child, visit);
  }
  Centre seen_from_image(const Centre& centre, int image) const {
    return fmm::seen_from_image(centre, image, side);
  }
};

}  // namespace roofbeam::fmm
