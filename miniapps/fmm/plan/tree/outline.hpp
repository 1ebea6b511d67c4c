#pragma once

// What a team must know of the tree around its own boxes, and how it learns that from the teams there. The
// teams of the last stage are single ranks, which then know every box that their lists can name.

#include <span>

#include "miniapps/fmm/plan/tree/neighbours.hpp"

namespace roofbeam::fmm {

/// A bit for each direction.
using Directions = std::uint32_t;

/// Who owns this box now, and what lies under it?
struct BoxQuestion {
  int name;
  /// With any, the box's children are wanted, and all under them that faces one of these directions.
  Directions opened;
};

/// For each question there is one on its box, and then those on the wanted boxes under it, depth first.
struct BoxReport {
  std::array<Index, 2> count;
  int name;
  int owner;
  std::uint8_t children;  ///< Those that are reported.
  bool shared;
  bool coincident;
  std::array<std::uint8_t, 5> unused{};
};

class Surroundings {
 public:
  /// Of the boxes that `tree.rank` owns. The neighbours are known for `levels`, which it has a part in.
  Surroundings(const Tree& tree, const NodesByLevel& levels, const Neighbours& neighbours);

  /// Whether its lists may name this box.
  bool is_near(int number) const;
  BoxQuestion question_on(int number) const { return {tree_.nodes[number].name, needs_[number].facing}; }
  /// Whether the box must keep its children. One that was added since then does.
  bool is_open(int number) const { return number >= std::ssize(needs_) || needs_[number].is_open; }

 private:
  struct Need {
    Directions around = 0;  ///< In which its neighbours must be right.
    Directions facing = 0;  ///< For a leaf, in which it meets the boxes of the team.
    bool is_open = false;
    bool has_near_children = false;
  };

  void look_around(int number, const Around& around);
  void open_towards(int number, Directions directions);

  const Tree& tree_;
  std::vector<Need> needs_;
};

std::vector<BoxReport> answer(const Tree& tree, std::span<const BoxQuestion> questions);
/// Adds the answers to the questions on these nodes.
void graft(Tree& tree, std::span<const int> asked, std::span<const BoxReport> reports);
/// Forgets what lies under the boxes that are not open, which numbers the nodes afresh.
void prune(Tree& tree, const Surroundings& surroundings);

}  // namespace roofbeam::fmm
