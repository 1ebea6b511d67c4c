#pragma once

// Process groups: their decompositions, and the grids that each computes.

#include <functional>
#include <string>

#include "miniapps/combi/plan/scheme.hpp"

namespace roofbeam::combi {

/// The parts along each axis. Ranks count through it with the first axis fastest.
using Decomposition = std::vector<Index>;
using Coordinates = std::vector<Index>;
/// The indices that a rank owns along each axis.
using Portion = std::vector<Range>;

Index size_of(const Decomposition& parts);
Coordinates coordinates_of(const Decomposition& parts, Index rank);
Index rank_at(const Decomposition& parts, const Coordinates& at);
Portion portion_at(const Scheme& scheme, const Decomposition& parts, const Coordinates& at);
std::string format_decomposition(const Decomposition& parts);

/// A rank's place in a decomposition.
struct Seat {
  const Scheme& scheme;
  Decomposition parts;
  Coordinates at;

  Portion portion() const { return portion_at(scheme, parts, at); }
  /// The rank that differs from this one only along an axis.
  Index rank_along(int axis, Index coordinate) const;
};

struct Group {
  Decomposition parts;
  std::vector<int> grids;
  Index idle_ranks = 0;  ///< They follow its own, and no plan counts them.
};

/// Each factor goes where a part of the coarsest grid is longest. So the decompositions of powers of two
/// nest. Later axes that the scheme refines come first, since their slices are contiguous in memory.
Decomposition decompose(const Scheme& scheme, Index size);
/// The finest that every group's refines.
Decomposition common_decomposition(const std::vector<Group>& groups);
/// Those that are not idle, in rising order.
std::vector<Index> working_ranks(const std::vector<Group>& groups);
/// A group needs a few grids for the groups to balance.
Index most_chosen_groups(Index grids, Index fewest);

/// Their decompositions.
std::vector<std::string> describe_groups(const std::vector<Group>& groups);
/// From sizes or decompositions between commas or plus signs. `split` may decompose a size into fewer parts,
/// which leaves the other ranks idle. Throws InputError.
std::vector<Group> parse_groups(const std::string& text, const Scheme& scheme, Index ranks,
                                const std::function<Decomposition(Index)>& split = {});
/// As few groups as leave each rank few ghosts, and at least `fewest` if the ranks allow.
std::vector<Group> choose_groups(const Scheme& scheme, Index ranks, Index grids, Index fewest);
/// Groups for fewer ranks than a decomposition has, each of which it refines.
std::vector<Group> split_group(const Decomposition& parts, Index ranks);

enum class Assignment : std::uint8_t { cost, round_robin };
inline constexpr std::array<std::string_view, 2> assignment_names{"cost", "round-robin"};

/// Adds grids to the groups. By cost, the dearest go first, each to the group that would then finish soonest.
void assign_grids(std::vector<int> grids, Assignment assignment, const std::function<double(int)>& cost,
                  std::vector<Group>& groups);

}  // namespace roofbeam::combi
