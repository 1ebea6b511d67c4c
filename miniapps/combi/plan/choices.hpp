#pragma once

#include "miniapps/combi/plan/groups.hpp"

namespace roofbeam::combi {

enum class Variant : std::uint8_t { gather_grids = 1, gather_surpluses, joint };
enum class Recovery : std::uint8_t { none, recompute, coefficients };
inline constexpr std::array<std::string_view, 3> recovery_names{"none", "recompute", "coefficients"};
enum class GridChoice : std::uint8_t { nonzero, all };
inline constexpr std::array<std::string_view, 2> grid_choice_names{"nonzero", "all"};

/// A loss that is asked for, to try recovery out.
struct Failure {
  Index rank = 0;
  Index step = 0;
  bool kills = false;  ///< Otherwise the rank only drops its data and takes no further part.
};

struct Choices {
  std::string groups;  ///< As for `parse_groups`, or empty to have them chosen.
  Variant variant = Variant::gather_surpluses;
  Assignment assignment = Assignment::cost;
  GridChoice grids = GridChoice::nonzero;
  Recovery recovery = Recovery::none;
  std::vector<Failure> failures;
};

/// Throws InputError if the failures cannot be survived, or come after the last step.
void check_failures(const Choices& choices, Index ranks, Index steps);

/// The members of the index set on whose grids the task runs.
std::vector<int> chosen_grids(const Scheme& scheme, GridChoice choice);

/// The groups with their grids. `cost` is by member. Throws InputError.
std::vector<Group> arrange_groups(const Scheme& scheme, const std::function<double(int)>& cost,
                                  const Choices& choices, Index ranks);

}  // namespace roofbeam::combi
