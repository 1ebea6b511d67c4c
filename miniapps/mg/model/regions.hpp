#pragma once

// The work of geometric multigrid, for each level and region. docs/multigrid.md states the formulas.

#include <array>
#include <vector>

#include "common/base/region_model.hpp"
#include "common/parallel/box.hpp"

namespace roofbeam::models {

/// By position on the process grid. What is wanted may reach around a periodic axis.
struct RouteAxis {
  Index cells = 1;
  std::vector<Range> held;
  std::vector<Range> wanted;
};
using Route = std::array<RouteAxis, 3>;

struct MultigridAxis {
  Index cells = 1;
  bool periodic = false;
  bool coarsens = false;
  Index margin = 0;          ///< How far restriction reaches beyond a rank's cells.
  std::vector<Range> owned;  ///< By position on the process grid.
  std::vector<Range> image;  ///< The next level's cells over each.
};

struct MultigridLevel {
  std::array<MultigridAxis, 3> axes;
  bool fused = false;
  bool gathers = false;
  Index working_set_bytes = 0;
  std::vector<Route> halo;
  std::vector<Route> margin;
  std::vector<Route> down;
  std::vector<Route> up;
};

/// What a solve did besides its cycles.
struct MultigridEffort {
  Index true_residuals = 0;  ///< How often conjugate gradients replaced their running residual.
  Index ranges = 0;          ///< How often the range of u was found, to bound its error.
  bool balances = false;     ///< That bound needed the residual in twice the precision.
  Index corrections = 0;     ///< Further iterations from zero, for such a residual.
  Index centrings = 0;       ///< How often the running residual had its mean taken off.
  bool guessed = false;
};

/// The problem, the plan's sizes, and how long the solve runs.
struct MultigridSetup {
  Shape grid{};
  bool variable = false;
  bool red_black = true;
  std::array<int, 2> sweeps{};
  bool full = false;
  bool conjugate_gradients = false;
  Index cycles = 0;
  MultigridEffort effort;
  std::vector<MultigridLevel> levels;
};

std::vector<RegionModel> multigrid_regions(const MultigridSetup& setup);

}  // namespace roofbeam::models
