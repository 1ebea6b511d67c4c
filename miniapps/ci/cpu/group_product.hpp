#pragma once

// The part of the force between the sides that goes by groups of the rows' intermediates.

#include "miniapps/ci/cpu/kernels/kernels.hpp"
#include "miniapps/ci/cpu/waves.hpp"
#include "miniapps/ci/plan/tasks.hpp"

namespace roofbeam::ci::cpu {

class GroupProduct {
 public:
  GroupProduct(const Structure& structure, const TeamPlace& assignment, const std::vector<GroupTask>& waves,
               const Kernels& kernels, int threads);

  /// All threads call it together.
  void add(Worker& worker, BusySeconds& busy, const double* elements, const double* x, double* y);

 private:
  struct Slots {
    std::vector<RowSlot> slots;
    AlignedVector<std::int32_t> codes;
  };

  /// States that follow each other in the output as they do in the patch.
  struct PatchRun {
    Range states;
    Index start;
  };

  struct Task {
    std::vector<GroupShape> groups;
    Slots inputs;
    Slots outputs;
    Index largest_strip = 0;
    Index bytes = 0;
    // Both are empty if it writes to the output itself.
    std::vector<Index> patch_starts;  ///< Of each row, and the patch's size.
    std::vector<PatchRun> runs;
  };

  struct Room {
    Buffer<double> strip;
    Buffer<std::int32_t> first_lines;
    AlignedVector<Stretch> row_slots;
    Buffer<Stretch> pairs_of;
    AlignedVector<LineLink> pairs;
    Buffer<LineLink> links;
  };

  struct Scratch {
    std::array<Room, 2> rooms;
    Buffer<double> patch;
  };

  void make_tables();
  void make_room();
  Task make_task(const GroupTask& groups, bool has_patch) const;
  ReachedDeterminants lay_out_patch(const GroupTask& groups, Task& task) const;
  /// Rows go by their numbers in the patch, if there is one.
  void append_slots(Range members, std::span<const Removal> slots, Range some_rows,
                    const ReachedDeterminants* patch, std::vector<Index>& slot_of_state, Slots& list) const;
  Work multiply(const Task& task, const double* elements, const double* x, double* y, Scratch& scratch) const;
  void add_own_parts(const Worker& worker, const Task& task, const double* patch, double* y) const;

  const Structure& structure_;
  TeamPlace assignment_;
  Kernels kernels_;
  std::vector<SectorOfRows> row_sectors_;
  std::vector<ColumnSector> column_sectors_;
  std::vector<ColumnSlot> column_slots_;
  std::vector<LineLink> column_links_;
  std::vector<Task> tasks_;
  std::vector<Scratch> scratch_;
};

}  // namespace roofbeam::ci::cpu
