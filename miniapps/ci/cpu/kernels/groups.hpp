#pragma once

// The force between the sides, with a group of the rows' intermediates in the lanes. The strips have a line
// for each slot and column, so each intermediate of the columns is just a list of lines.

#include <algorithm>
#include <cstring>

#include "miniapps/ci/cpu/kernels/multiply.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::ci::cpu::ROOFBEAM_TARGET {

/// The rows in the lanes of one vector.
template <class Value>
struct LaneRows {
  std::array<Value*, lanes> of_lanes;
  Vector signs;
};

/// A lane without a row gets its own one in `spare`.
template <class Value, std::int64_t... Lane>
ROOFBEAM_INLINE LaneRows<Value> lane_rows(const std::int32_t* codes, Value* first, Value* spare, Index length,
                                          std::integer_sequence<std::int64_t, Lane...> /*lanes*/) {
  // By a table and a mask, since a branch could not be foreseen.
  const std::array<Value*, 2> starts{first, spare};
  const std::array<Index, lanes> is_spare{(codes[Lane] >> 31)...};
  return {{(starts[-is_spare[Lane]] + ((codes[Lane] >> 1) + (is_spare[Lane] & (Lane + 1))) * length)...},
          Vector{signs_by_bit[codes[Lane] & 1]...}};
}

template <std::int64_t... Lane>
ROOFBEAM_INLINE Vector gather_column(const LaneRows<const double>& from, Index column,
                                     std::integer_sequence<std::int64_t, Lane...> /*lanes*/) {
  return Vector{from.of_lanes[Lane][column]...};
}

template <Index Width>
ROOFBEAM_INLINE void pack_rows(const LaneRows<const double>& from, Index length, double* lines) {
  Index column = 0;
  for (; column + lanes <= length; column += lanes) {
    Line<lanes> square;
    ROOFBEAM_UNROLL
    for (Index i = 0; i < lanes; ++i) square[i] = load(from.of_lanes[i] + column);
    transpose(square);
    ROOFBEAM_UNROLL
    for (Index i = 0; i < lanes; ++i) store(lines + (column + i) * Width * lanes, from.signs * square[i]);
  }
  for (; column < length; ++column)
    store(lines + column * Width * lanes, from.signs * gather_column(from, column, EachLane{}));
}

template <Index Width>
ROOFBEAM_INLINE void unpack_rows(const double* lines, Index length, const LaneRows<double>& to) {
  Index column = 0;
  for (; column + lanes <= length; column += lanes) {
    Line<lanes> square;
    ROOFBEAM_UNROLL
    for (Index i = 0; i < lanes; ++i) square[i] = to.signs * load(lines + (column + i) * Width * lanes);
    transpose(square);
    ROOFBEAM_UNROLL
    for (Index i = 0; i < lanes; ++i)
      store(to.of_lanes[i] + column, load(to.of_lanes[i] + column) + square[i]);
  }
  for (; column < length; ++column) {
    const Vector values = to.signs * load(lines + column * Width * lanes);
    ROOFBEAM_UNROLL
    for (Index i = 0; i < lanes; ++i) to.of_lanes[i][column] += values[i];
  }
}

/// The inputs or the outputs of one group.
class GroupSide {
 public:
  GroupSide(const GroupTables& tables, const SlotList& list, Index slots, const StripRoom& room)
      : tables_(tables), list_(list), slots_(slots), room_(room) {}

  /// Gives each slot its lines, and each sector of columns its slots. Returns the lines.
  Index open() {
    std::int32_t lines = 0;
    for (std::int32_t slot = 0; slot < slots_; ++slot) {
      const SectorOfRows sector = sector_of(slot);
      room_.first_lines[slot] = std::exchange(lines, lines + sector.length);
      longest_row_ = std::max<Index>(longest_row_, sector.length);
      most_weight_ = std::max(most_weight_, sector.room);
      for (Index partner = sector.first_partner; partner < sector.end_of_partners; ++partner) {
        Stretch& its = room_.row_slots[partner];
        its = {slot - its.count, its.count + 1};
      }
    }
    return lines;
  }

  void close() const {
    for (Index slot = 0; slot < slots_; ++slot) {
      const SectorOfRows sector = sector_of(slot);
      for (Index partner = sector.first_partner; partner < sector.end_of_partners; ++partner)
        *opaque(room_.row_slots + partner) = {};
    }
  }

  Index longest_row() const { return longest_row_; }
  int most_weight() const { return most_weight_; }
  Place place() const { return place_; }

  /// Lists the pairs of states that go with a sector of the columns' intermediates. Says whether there are
  /// any.
  ROOFBEAM_INLINE bool list_pairs(const ColumnSector& sector) {
    const StripRoom room = room_;
    const ColumnSlot* const slots = tables_.column_slots + sector.slots.begin;
    const RowSlot* const row_slots = list_.slots;
    const Index states = tables_.column_states;
    const Place* last = nullptr;
    std::int32_t count = 0;
    for (listed_ = 0; listed_ < sector.slots.size() && slots[listed_].weight <= most_weight_; ++listed_) {
      const Stretch some = room.row_slots[slots[listed_].sector];
      const Place* const places = tables_.places + slots[listed_].state;
      room.pairs_of[listed_] = {count, some.count};
      for (Index slot = some.first; slot < some.first + some.count; ++slot) {
        last = opaque(places + row_slots[slot].state * states);
        room.pairs[count++] = line_link(room.first_lines[slot], false, last->column);
      }
    }
    if (last != nullptr) place_ = *last;
    return last != nullptr;
  }

  /// Lists the lines of one member of that sector. Returns how many.
  ROOFBEAM_INLINE Index list_links(Index member) const {
    using Links [[gnu::vector_size(links_at_once * sizeof(LineLink))]] = LineLink;
    const StripRoom room = room_;
    const auto listed = static_cast<std::size_t>(listed_);
    const LineLink* const end = tables_.column_links + tables_.column_starts[member + 1];
    Index count = 0;
    for (const LineLink* link = tables_.column_links + tables_.column_starts[member];
         link != end && column_of(*link) < listed; ++link) {
      const Stretch some = room.pairs_of[column_of(*link)];
      const LineLink signed_column = static_cast<LineLink>(signed_line_of(*link));
      Index done = 0;
      do {
        Links links;
        std::memcpy(&links, room.pairs + some.first + done, sizeof(links));
        links += signed_column;
        std::memcpy(room.links + count + done, &links, sizeof(links));
      } while ((done += links_at_once) < some.count);
      count += some.count;
    }
    return count;
  }

  template <Index Width>
  void pack(const double* x, const double* zeros) const {
    for (Index slot = 0; slot < slots_; ++slot) {
      const Index length = sector_of(slot).length;
      for (Index w = 0; w < Width; ++w)
        pack_rows<Width>(rows_of<Width>(slot, w, x, zeros), length, lines_of<Width>(slot, w));
    }
  }

  template <Index Width>
  void unpack(double* y, double* spare) const {
    for (Index slot = 0; slot < slots_; ++slot) {
      const Index length = sector_of(slot).length;
      for (Index w = 0; w < Width; ++w)
        unpack_rows<Width>(lines_of<Width>(slot, w), length, rows_of<Width>(slot, w, y, spare));
    }
  }

 private:
  const SectorOfRows& sector_of(Index slot) const { return tables_.row_sectors[list_.slots[slot].sector]; }

  template <Index Width>
  ROOFBEAM_INLINE double* lines_of(Index slot, Index w) const {
    return room_.strip + (room_.first_lines[slot] * Width + w) * lanes;
  }

  template <Index Width, class Value>
  ROOFBEAM_INLINE LaneRows<Value> rows_of(Index slot, Index w, Value* values, Value* spare) const {
    return lane_rows(list_.codes + (slot * Width + w) * lanes,
                     values + (list_.starts[list_.slots[slot].first] - list_.first_entry), spare,
                     sector_of(slot).length, EachLane{});
  }

  const GroupTables& tables_;
  SlotList list_;
  Index slots_;
  StripRoom room_;
  Index longest_row_ = 0;
  int most_weight_ = INT32_MIN;  ///< Of its columns.
  Index listed_ = 0;             ///< The sector's slots that are light enough.
  Place place_;                  ///< Of one of the pairs.
};

/// Returns the multiply-adds of each lane.
template <Index Width>
Index multiply_sector(const GroupWork& work, const GroupSide& from, const GroupSide& to, Range members) {
  const LinkedPanel<Width> panel{work.rooms[0].links, work.rooms[0].strip};
  const LinkedSink<Width> sink{work.rooms[work.is_square ? 0 : 1].links, work.rooms[1].strip,
                               work.elements + from.place().matrix(), from.place().stride};
  Index done = 0;
  for (Index member = members.begin; member < members.end; ++member) {
    const Index depth = from.list_links(member);
    if (depth == 0) continue;
    const Index height = work.is_square ? depth : to.list_links(member);
    multiply<Width>(panel, depth, sink, 0, height);
    done += depth * height;
  }
  return done;
}

template <Index Width>
Index multiply_group(const GroupTables& tables, const GroupWork& work, const GroupShape& shape,
                     const double* x, double* y) {
  GroupSide from(tables, work.inputs, shape.inputs, work.rooms[0]);
  GroupSide to(tables, work.outputs, shape.outputs, work.rooms[1]);
  // Each strip serves as the other's spare rows while it is idle.
  from.open();
  std::memset(work.rooms[1].strip, 0, std::max(from.longest_row(), to.open() * Width) * sizeof(Vector));
  from.pack<Width>(x, work.rooms[1].strip);
  Index done = 0;
  for (const ColumnSector& sector : tables.column_sectors) {
    if (sector.least_weight > std::min(from.most_weight(), to.most_weight())) break;
    if (from.list_pairs(sector) && (work.is_square || to.list_pairs(sector)))
      done += multiply_sector<Width>(work, from, to, sector.members);
  }
  to.unpack<Width>(y, work.rooms[0].strip);
  from.close();
  to.close();
  return done;
}

inline Index groups(const GroupTables& tables, const GroupWork& work, const double* x, double* y) {
  constexpr std::array of_width{multiply_group<1>, multiply_group<2>, multiply_group<panel_vectors>};
  GroupWork rest = work;
  Index done = 0;
  for (const GroupShape& shape : work.groups) {
    const Index vectors = ceil_div(shape.members, lanes);
    done += shape.members * of_width[vectors - 1](tables, rest, shape, x, y);
    rest.inputs.slots += shape.inputs;
    rest.inputs.codes += shape.inputs * vectors * lanes;
    rest.outputs.slots += shape.outputs;
    rest.outputs.codes += shape.outputs * vectors * lanes;
  }
  return done;
}

}  // namespace roofbeam::ci::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
