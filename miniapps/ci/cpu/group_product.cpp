#include "miniapps/ci/cpu/group_product.hpp"

#include <algorithm>

#include "miniapps/ci/plan/panels.hpp"
#include "miniapps/ci/plan/side_by_side.hpp"

namespace roofbeam::ci::cpu {

GroupProduct::GroupProduct(const Structure& structure, const TeamPlace& assignment,
                           const std::vector<GroupTask>& waves, const Kernels& kernels, int threads)
    : structure_(structure),
      assignment_(assignment),
      kernels_(kernels),
      tasks_(waves.size()),
      scratch_(threads) {
  if (waves.empty()) return;
  make_tables();
  make_side_by_side(std::ssize(waves), std::ssize(structure.mixed[rows].links),
                    [&](Index task) { tasks_[task] = make_task(waves[task], task % threads != 0); });
  make_room();
}

void GroupProduct::make_tables() {
  const Basis& basis = structure_.basis;
  for (const Sector& sector : basis.side(rows).sectors)
    row_sectors_.push_back({to_int(sector.partners.size()), basis.most_weight() - sector.numbers.weight,
                            to_int(sector.partner_sectors.begin), to_int(sector.partner_sectors.end)});
  const Side& side = basis.side(columns);
  const IntermediateSectors& sectors = structure_.mixed_sectors[columns];
  std::vector<Index> slot_of_state(side.states.size());
  for (Index sector = 0; sector < sectors.slots.size(); ++sector) {
    const Index first = std::ssize(column_slots_);
    for (const Removal& slot : sectors.slots[sector])
      column_slots_.push_back(
          {slot.taken, side.sector_of[slot.determinant], side.sector(slot.determinant).numbers.weight});
    const std::span<ColumnSlot> slots = std::span(column_slots_).subspan(first);
    std::ranges::stable_sort(slots, {}, &ColumnSlot::weight);
    for (Index slot = 0; slot < std::ssize(slots); ++slot) slot_of_state[slots[slot].state] = slot;
    const Range members = sectors.members[sector];
    column_sectors_.push_back({members,
                               {first, std::ssize(column_slots_)},
                               sectors.numbers[sector].weight + side.states.front().numbers.weight});
    for (Index member = members.begin; member < members.end; ++member) {
      const std::span<const Removal> links = structure_.mixed[columns][member];
      for (const Removal& link : links)
        column_links_.push_back(line_link(link.determinant - side.family_start(side.sector(link.determinant)),
                                          link.sign < 0, slot_of_state[link.taken]));
      std::ranges::sort(std::span(column_links_).last(links.size()));
    }
  }
}

void GroupProduct::make_room() {
  const Basis& basis = structure_.basis;
  const Index strip = std::ranges::max_element(tasks_, {}, &Task::largest_strip)->largest_strip;
  const Index links = largest_matrix(structure_) + links_at_once;
  for (std::size_t thread = 0; thread < scratch_.size(); ++thread) {
    for (Room& room : scratch_[thread].rooms) {
      room.strip.hold(strip);
      room.first_lines.hold(std::ssize(basis.side(rows).states));
      room.row_slots.resize(basis.side(columns).sectors.size());
      room.pairs_of.hold(std::ssize(basis.side(columns).states));
      room.pairs.resize(links);
      room.links.hold(links);
    }
    Index patch = 0;
    for (std::size_t task = thread; thread > 0 && task < tasks_.size(); task += scratch_.size())
      patch = std::max(patch, tasks_[task].patch_starts.back());
    scratch_[thread].patch.hold(patch);
  }
}

GroupProduct::Task GroupProduct::make_task(const GroupTask& groups, bool has_patch) const {
  const Basis& basis = structure_.basis;
  const Index widest = panel_vectors * kernels_.lanes;
  Task task;
  const ReachedDeterminants patch = has_patch ? lay_out_patch(groups, task) : ReachedDeterminants({});
  std::vector<Index> slot_of_state(basis.side(rows).states.size());
  for (const Index index : groups) {
    const RowGroup& group = structure_.row_groups.groups[index];
    const std::vector<Removal> from = group.slots_within(assignment_.input);
    const std::vector<Removal> to = group.slots_within(assignment_.output);
    // The plan may be for wider vectors than these.
    for (Index first = group.members.begin; first < group.members.end; first += widest) {
      const Range members{first, std::min(first + widest, group.members.end)};
      task.groups.push_back({to_int(members.size()), to_int(from.size()), to_int(to.size())});
      append_slots(members, from, assignment_.input, nullptr, slot_of_state, task.inputs);
      append_slots(members, to, assignment_.output, has_patch ? &patch : nullptr, slot_of_state,
                   task.outputs);
      task.largest_strip =
          std::max(task.largest_strip, std::max(entries_of(basis, from), entries_of(basis, to)) *
                                           round_up(members.size(), kernels_.lanes));
    }
    for (Index member = group.members.begin; member < group.members.end; ++member) {
      const Index reads = entries_of(basis, links_within(structure_.mixed[rows][member], assignment_.input));
      const Index updates =
          entries_of(basis, links_within(structure_.mixed[rows][member], assignment_.output));
      if (reads > 0 && updates > 0) task.bytes += double_bytes * (reads + 2 * updates);
    }
  }
  return task;
}

ReachedDeterminants GroupProduct::lay_out_patch(const GroupTask& groups, Task& task) const {
  ReachedDeterminants reached(assignment_.output);
  for (const Index index : groups) {
    const Range members = structure_.row_groups.groups[index].members;
    for (Index member = members.begin; member < members.end; ++member) {
      for (const Removal& link : links_within(structure_.mixed[rows][member], assignment_.output))
        reached.mark(link.determinant);
    }
  }
  task.patch_starts = {0};
  for (const Index row : reached.list()) {
    const Range states = structure_.basis.states_of({row, row + 1});
    if (task.runs.empty() || task.runs.back().states.end != states.begin)
      task.runs.push_back({states, task.patch_starts.back()});
    task.runs.back().states.end = states.end;
    task.patch_starts.push_back(task.patch_starts.back() + states.size());
  }
  return reached;
}

void GroupProduct::append_slots(Range members, std::span<const Removal> slots, Range some_rows,
                                const ReachedDeterminants* patch, std::vector<Index>& slot_of_state,
                                Slots& list) const {
  const auto number_of = [&](Index row) { return patch != nullptr ? patch->number_of(row) : row; };
  const Index width = round_up(members.size(), kernels_.lanes);
  const Index first_slot = std::ssize(list.slots);
  for (const Removal& slot : slots) {
    slot_of_state[slot.taken] = std::ssize(list.slots) - first_slot;
    list.slots.push_back({to_int(number_of(slot.determinant)), static_cast<StateNumber>(slot.taken),
                          structure_.basis.side(rows).sector_of[slot.determinant]});
  }
  const Index first_code = std::ssize(list.codes);
  list.codes.resize(first_code + std::ssize(slots) * width, no_row);
  for (Index member = members.begin; member < members.end; ++member) {
    for (const Removal& link : links_within(structure_.mixed[rows][member], some_rows)) {
      const Index slot = slot_of_state[link.taken];
      list.codes[first_code + slot * width + member - members.begin] = to_int(
          2 * (number_of(link.determinant) - list.slots[first_slot + slot].first) + (link.sign < 0 ? 1 : 0));
    }
  }
}

void GroupProduct::add(Worker& worker, BusySeconds& busy, const double* elements, const double* x,
                       double* y) {
  for (std::size_t first = 0; first < tasks_.size(); first += scratch_.size()) {
    if (first > 0) busy.wait_for_all();
    worker.count(multiply(tasks_[first + worker.index()], elements, x, y, scratch_[worker.index()]));
    busy.wait_for_all();
    for (std::size_t thread = 1; thread < scratch_.size(); ++thread)
      add_own_parts(worker, tasks_[first + thread], scratch_[thread].patch.data(), y);
  }
}

Work GroupProduct::multiply(const Task& task, const double* elements, const double* x, double* y,
                            Scratch& scratch) const {
  const Basis& basis = structure_.basis;
  const auto list_of = [&](const Slots& list, Range some_rows) {
    return SlotList{list.slots.data(), list.codes.data(), basis.row_starts().data(),
                    basis.states_of(some_rows).begin};
  };
  const auto pointers_to = [](Room& room) {
    return StripRoom{room.strip.data(),    room.first_lines.data(), room.row_slots.data(),
                     room.pairs_of.data(), room.pairs.data(),       room.links.data()};
  };
  GroupWork work{task.groups,
                 list_of(task.inputs, assignment_.input),
                 list_of(task.outputs, assignment_.output),
                 assignment_.input == assignment_.output,
                 elements,
                 {pointers_to(scratch.rooms[0]), pointers_to(scratch.rooms[1])}};
  if (!task.patch_starts.empty()) {
    work.outputs.starts = task.patch_starts.data();
    work.outputs.first_entry = 0;
    y = scratch.patch.data();
    std::fill_n(y, task.patch_starts.back(), 0.0);
  }
  const GroupTables tables{row_sectors_.data(),
                           column_sectors_,
                           column_slots_.data(),
                           column_links_.data(),
                           structure_.mixed[columns].starts.data(),
                           structure_.places[mixed_term].places.data(),
                           std::ssize(basis.side(columns).states)};
  return {2 * kernels_.groups(tables, work, x, y), task.bytes};
}

void GroupProduct::add_own_parts(const Worker& worker, const Task& task, const double* patch,
                                 double* y) const {
  const Range output = structure_.basis.states_of(assignment_.output);
  for_each_own_part(worker, std::ssize(scratch_), output, [&](Range part) {
    auto run = std::ranges::upper_bound(task.runs, part.begin, {},
                                        [](const PatchRun& each) { return each.states.end; });
    for (; run != task.runs.end() && run->states.begin < part.end; ++run) {
      const Range both = common_part(run->states, part);
      const double* const from = patch + run->start + (both.begin - run->states.begin);
      double* const to = y + (both.begin - output.begin);
      for (Index i = 0; i < both.size(); ++i) to[i] += from[i];
    }
  });
}

}  // namespace roofbeam::ci::cpu
