#pragma once

// The blocked product's kernels. Both take particles out of the input into a panel, whose lanes are
// different spectators; multiply the panel by a dense part of a two-body matrix; and put the particles back.

#include <span>

#include "common/simd/instruction_set.hpp"
#include "miniapps/ci/plan/panels.hpp"

namespace roofbeam::ci::cpu {

/// Room for one thread. Each has a place for every line of the deepest panel.
struct PanelRoom {
  double* panel;
  std::uint32_t* matrix_columns;
  std::uint32_t* matrix_rows;
};

/// A pair of states for the force between the sides: one leads to a row, and the other to a column that
/// differs from lane to lane. The lanes' tables are padded to `most_lanes` with signs of zero.
struct MixedPair {
  Index row_start;
  const std::int32_t* columns;
  const double* signs;
  double row_sign;
};

struct MixedWork {
  std::span<const MixedPair>
      inputs;  ///< Their columns of the matrix are in the room, as are the outputs' rows.
  std::span<const MixedPair> outputs;
  Index lanes;
  const double* elements;
};

/// A few spectators of one side, by a range of the other side's determinants. The entry of spectator `s`
/// with determinant `d` is at `start + starts[d] + s` where the determinants are rows, and otherwise, with no
/// `starts`, at `start + d + s * across`.
struct Strip {
  Range determinants;
  const Index* starts;
  Index start;
  Index across;
};

struct LikeWork {
  const Intermediates* like;
  Range intermediates;
  const Place* places;
  const double* elements;  ///< Followed by `widest_panel` values to spare.
  Index lanes;             ///< At most `panel_vectors` vectors.
  Strip input;
  Strip output;
  /// Room for each strip at the panel's width.
  double* packed_input;
  double* packed_output;
};

struct Kernels {
  Index lanes;
  void (*mixed)(const MixedWork& work, const double* x, double* y, const PanelRoom& room);
  /// Returns the jumps that it made for each spectator.
  Index (*like)(const LikeWork& work, const double* x, double* y, const PanelRoom& room);
};

Kernels kernels(InstructionSet set);

}  // namespace roofbeam::ci::cpu
