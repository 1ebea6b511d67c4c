#pragma once

// The blocked product's kernels. All take particles out of the input into a panel, whose lanes are different
// spectators; multiply the panel by a dense part of a two-body matrix; and put the particles back.

#include <span>

#include "common/simd/instruction_set.hpp"
#include "miniapps/ci/plan/pair_places.hpp"
#include "miniapps/ci/plan/row_groups.hpp"

namespace roofbeam::ci::cpu {

/// A line of a strip, its sign, and the column of the matrix that goes with them.
using LineLink = std::uint32_t;

constexpr LineLink line_link(Index line, bool is_negative, Index column) {
  return static_cast<LineLink>(column << 16 | (line % most_lines) << 1 | (is_negative ? 1 : 0));
}
constexpr std::size_t twice_line_of(LineLink link) { return link & 0xfffe; }
constexpr std::size_t signed_line_of(LineLink link) { return link & 0xffff; }
constexpr std::size_t sign_bit_of(LineLink link) { return link & 1; }
constexpr std::size_t column_of(LineLink link) { return link >> 16; }

// The force within a side.

/// A few spectators of one side, by some of the other side's determinants in rising order. The entry of
/// spectator `s` with determinant `d` is at `start + starts[d] + s` where the determinants are rows, and
/// otherwise, with no `starts`, at `start + d + s * across`.
struct Strip {
  std::span<const std::int32_t> determinants;
  const Index* starts;
  Index start;
  Index across;
  Index spectators;  ///< At most `panel_vectors` vectors.
};

/// The values in each line of a packed strip. A lone spectator has one for each sign, which a link picks.
constexpr Index line_width(Index spectators, Index lanes) {
  return spectators == 1 ? 2 : round_up(spectators, lanes);
}

/// Intermediates that are alike, so that the processor foresees every loop's end.
struct LinkBatch {
  std::uint32_t matrix;
  std::int32_t stride;
  std::int32_t columns;  ///< That the outputs reach.
  std::int32_t depth;
  std::int32_t height;
  std::int32_t count;
};

struct LikeWork {
  std::span<const LinkBatch> batches;
  /// Each intermediate's inputs and then, unless they are the same, its outputs.
  const LineLink* links;
  bool is_square;
  const double* elements;
  Index spectators;
  double* sums;  ///< Room for a row of the largest matrix.
};

// The force between the sides, for a single intermediate of the rows.

/// A pair of states: one leads to a row, and the other to a column that differs from lane to lane. The lanes'
/// tables are padded to `most_lanes` with signs of zero.
struct MixedPair {
  Index row_start;
  const std::int32_t* columns;
  const double* signs;
  double row_sign;
  Place place;
};

struct SingleWork {
  std::span<const MixedPair> inputs;
  std::span<const MixedPair> outputs;
  Index lanes;
  const double* elements;
  double* panel;  ///< Room for the widest, with a line for each input.
};

// The same for groups of them.

struct SectorOfRows {
  std::int32_t length;
  std::int32_t room;  ///< The weight that its columns may have.
  std::int32_t first_partner;
  std::int32_t end_of_partners;  ///< Sectors of columns.
};

/// A state that leads on from a sector of the columns' intermediates.
struct ColumnSlot {
  std::int32_t state;
  std::int32_t sector;
  std::int32_t weight;  ///< Of that sector.
};

struct ColumnSector {
  Range members;
  Range slots;  ///< By rising weight.
  int least_weight;
};

/// What all groups share.
struct GroupTables {
  const SectorOfRows* row_sectors;
  std::span<const ColumnSector> column_sectors;
  const ColumnSlot* column_slots;
  /// Of the columns' intermediates. The line is a column, and the matrix's column is a slot of the sector.
  const LineLink* column_links;
  const Index* column_starts;
  const Place* places;
  Index column_states;
};

/// The rows that a state leads to from the members of a group. They have one length, and lie a multiple of it
/// after the row `first`. Each lane has a code: twice that multiple plus one for a minus, or `no_row`.
struct RowSlot {
  std::int32_t first;
  StateNumber state;
  std::uint16_t sector;
};
inline constexpr std::int32_t no_row = -1;

/// The slots of some groups, one after another, in one vector.
struct SlotList {
  const RowSlot* slots;
  const std::int32_t* codes;
  const Index* starts;  ///< Of the rows.
  Index first_entry;
};

struct GroupShape {
  std::int32_t members;  ///< At most `panel_vectors` vectors.
  std::int32_t inputs;
  std::int32_t outputs;
};

struct Stretch {
  std::int32_t first = 0;
  std::int32_t count = 0;
};

/// Lists are copied by so many links at once, and need as many to spare.
inline constexpr Index links_at_once = 8;

/// One thread's room for the inputs or for the outputs.
struct StripRoom {
  double* strip;
  std::int32_t* first_lines;  ///< By slot of the rows.
  Stretch* row_slots;         ///< By sector of columns. All are empty between groups.
  Stretch* pairs_of;          ///< By slot of the columns.
  LineLink* pairs;            ///< These two hold a row of the largest matrix.
  LineLink* links;
};

struct GroupWork {
  std::span<const GroupShape> groups;
  SlotList inputs;
  SlotList outputs;
  bool is_square;  ///< Both have the same states.
  const double* elements;
  std::array<StripRoom, 2> rooms;
};

struct Kernels {
  Index lanes;
  void (*pack)(const Strip& strip, const double* x, double* packed);
  /// Adds to `y`.
  void (*unpack)(const Strip& strip, const double* packed, double* y);
  /// Between packed strips. Returns the jumps that it made for each spectator.
  Index (*like)(const LikeWork& work, const double* x, double* y);
  void (*single)(const SingleWork& work, const double* x, double* y);
  /// Returns the multiply-adds of all members.
  Index (*groups)(const GroupTables& tables, const GroupWork& work, const double* x, double* y);
};

Kernels kernels(InstructionSet set);

}  // namespace roofbeam::ci::cpu
