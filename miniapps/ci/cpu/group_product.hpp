#pragma once

// The part of the force between the sides that goes by groups of the rows' intermediates.

#include "miniapps/ci/cpu/kernels/kernels.hpp"
#include "miniapps/ci/cpu/waves.hpp"
#include "miniapps/ci/plan/tasks.hpp"

namespace roofbeam::ci::cpu {

class GroupProduct {
 public:
  GroupProduct(const Structure& structure, const TeamPlace& assignment,
               const std::vector<Wave<GroupTask>>& waves, const Kernels& kernels, int threads);

  Index room() const { return room_; }
  /// All threads call it together.
  void add(Hand& hand, const double* elements, const BlockArrays& arrays);

 private:
  struct Slots {
    std::vector<RowSlot> slots;
    AlignedVector<std::int32_t> codes;
  };

  /// Entries that follow each other in the output as they do in the room.
  struct Addition {
    Range entries;
    Index start;
  };

  /// Of a task of any of the crew's ranks.
  struct Patch {
    Index size = 0;
    std::vector<std::pair<Index, Addition>> additions;  ///< Of this rank, with their `OutputParts`.
  };

  struct Task {
    std::vector<GroupShape> groups;
    Slots inputs;
    Slots outputs;
    bool is_square = false;
    Index largest_strip = 0;
    Index bytes = 0;
    Index start = 0;  ///< Of its patch in the room.
    /// Of each row, and the patch's size. Empty if it writes to the output itself.
    std::vector<Index> patch_starts;
  };

  struct OwnWave {
    std::vector<Task> tasks;
    std::vector<std::vector<Addition>> additions;  ///< By part.
  };

  struct Room {
    Buffer<double> strip;
    Buffer<std::int32_t> first_lines;
    AlignedVector<Stretch> row_slots;
    Buffer<Stretch> pairs_of;
    AlignedVector<LineLink> pairs;
    Buffer<LineLink> links;
  };

  using Scratch = std::array<Room, 2>;

  void make_tables();
  void make_waves(const std::vector<Wave<GroupTask>>& waves);
  void make_scratch();
  std::vector<Removal> output_slots(const GroupTask& task, const RowGroup& group) const;
  /// The rows that a task writes to.
  ReachedDeterminants reached_by(const GroupTask& task) const;
  Patch lay_out_patch(std::span<const std::int32_t> reached) const;
  Task make_task(const GroupTask& planned, const ReachedDeterminants* patch) const;
  /// Rows go by their numbers in the patch, if there is one.
  void append_slots(Range members, std::span<const Removal> slots, Range some_rows,
                    const ReachedDeterminants* patch, Slots& list) const;
  Work multiply(const Task& task, const double* elements, const BlockArrays& arrays, Scratch& scratch) const;

  const Structure& structure_;
  TeamPlace assignment_;
  Kernels kernels_;
  std::vector<SectorOfRows> row_sectors_;
  std::vector<ColumnSector> column_sectors_;
  std::vector<ColumnSlot> column_slots_;
  std::vector<LineLink> column_links_;
  std::vector<OwnWave> waves_;
  Index room_ = 0;
  std::vector<Scratch> scratch_;
};

}  // namespace roofbeam::ci::cpu
