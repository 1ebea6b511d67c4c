#include "miniapps/ci/cpu/group_product.hpp"

#include <algorithm>

#include "miniapps/ci/plan/panels.hpp"
#include "miniapps/ci/plan/side_by_side.hpp"

namespace roofbeam::ci::cpu {

namespace {

/// Calls `visit(member, link, slot)` for the members' links to these rows that go through one of the slots.
template <class Visit>
void for_each_slotted_link(const Structure& structure, Range members, std::span<const Removal> slots,
                           Range some_rows, const Visit& visit) {
  std::vector<std::int32_t> slot_of_state(structure.basis.side(rows).states.size(), -1);
  for (std::int32_t slot = 0; slot < std::ssize(slots); ++slot) slot_of_state[slots[slot].taken] = slot;
  for (Index member = members.begin; member < members.end; ++member) {
    for (const Removal& link : links_within(structure.mixed[rows][member], some_rows)) {
      if (const Index slot = slot_of_state[link.taken]; slot >= 0) visit(member, link, slot);
    }
  }
}

}  // namespace

GroupProduct::GroupProduct(const Structure& structure, const TeamPlace& assignment,
                           const std::vector<Wave<GroupTask>>& waves, const Kernels& kernels, int threads)
    : structure_(structure),
      assignment_(assignment),
      kernels_(kernels),
      waves_(waves.size()),
      scratch_(threads) {
  if (waves.empty()) return;
  make_tables();
  make_waves(waves);
  make_scratch();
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

void GroupProduct::make_waves(const std::vector<Wave<GroupTask>>& waves) {
  std::vector<std::pair<std::size_t, Index>> all;  // A wave and a task.
  for (std::size_t wave = 0; wave < waves.size(); ++wave) {
    waves_[wave].tasks.resize(waves[wave].own.size());
    waves_[wave].additions.resize(OutputParts::of_a_rank(to_int(scratch_.size())));
    for (Index task = 0; task < std::ssize(waves[wave].tasks); ++task) all.emplace_back(wave, task);
  }
  const auto own_task = [&](Index i) {
    const auto [wave, task] = all[i];
    return waves[wave].own.contains(task) ? &waves_[wave].tasks[task - waves[wave].own.begin] : nullptr;
  };
  std::vector<Patch> patches(all.size());
  make_side_by_side(std::ssize(all), std::ssize(structure_.mixed[rows].links), [&](Index i) {
    const GroupTask& planned = waves[all[i].first].tasks[all[i].second];
    Task* const own = own_task(i);
    if (all[i].second == 0) {
      if (own != nullptr) *own = make_task(planned, nullptr);
      return;
    }
    ReachedDeterminants reached = reached_by(planned);
    const std::vector<std::int32_t> listed = reached.list();
    patches[i] = lay_out_patch(listed);
    if (own == nullptr) return;
    *own = make_task(planned, &reached);
    own->patch_starts = {0};
    for (const Index row : listed)
      own->patch_starts.push_back(own->patch_starts.back() +
                                  structure_.basis.states_of({row, row + 1}).size());
  });
  for (Index i = 0, start = 0; i < std::ssize(all); ++i) {
    if (all[i].second == 0) start = 0;
    if (Task* const own = own_task(i)) own->start = start;
    for (const auto& [part, addition] : std::exchange(patches[i].additions, {}))
      waves_[all[i].first].additions[part].push_back({addition.entries, start + addition.start});
    start += round_up(patches[i].size, cache_line_doubles);
    room_ = std::max(room_, start);
  }
}

void GroupProduct::make_scratch() {
  const Basis& basis = structure_.basis;
  Index strip = 0;
  for (const OwnWave& wave : waves_) {
    for (const Task& task : wave.tasks) strip = std::max(strip, task.largest_strip);
  }
  const Index links = largest_matrix(structure_) + links_at_once;
  for (Scratch& scratch : scratch_) {
    for (Room& room : scratch) {
      room.strip.hold(strip);
      room.first_lines.hold(std::ssize(basis.side(rows).states));
      room.row_slots.resize(basis.side(columns).sectors.size());
      room.pairs_of.hold(std::ssize(basis.side(columns).states));
      room.pairs.resize(links);
      room.links.hold(links);
    }
  }
}

std::vector<Removal> GroupProduct::output_slots(const GroupTask& task, const RowGroup& group) const {
  std::vector<Removal> all = group.slots_within(assignment_.output);
  if (!task.slots) return all;
  return {all.begin() + task.slots->begin, all.begin() + task.slots->end};
}

ReachedDeterminants GroupProduct::reached_by(const GroupTask& task) const {
  ReachedDeterminants reached(assignment_.output);
  for (const Index index : task.groups) {
    const RowGroup& group = structure_.row_groups.groups[index];
    for_each_slotted_link(structure_, group.members, output_slots(task, group), assignment_.output,
                          [&](Index, const Removal& link, Index) { reached.mark(link.determinant); });
  }
  return reached;
}

GroupProduct::Patch GroupProduct::lay_out_patch(std::span<const std::int32_t> reached) const {
  const Range output = structure_.basis.states_of(assignment_.output);
  const OutputParts parts(output, assignment_, to_int(scratch_.size()));
  Patch patch;
  for (auto row = reached.begin(); row != reached.end();) {
    Range run{*row, *row};
    for (; row != reached.end() && *row == run.end; ++row) ++run.end;
    for (Range left = structure_.basis.states_of(run); !left.empty();) {
      const auto [part_end, part] = parts.part_with(left.begin);
      const Index end = std::min(part_end, left.end);
      if (part != OutputParts::of_another_rank)
        patch.additions.emplace_back(part,
                                     Addition{{left.begin - output.begin, end - output.begin}, patch.size});
      patch.size += end - std::exchange(left.begin, end);
    }
  }
  return patch;
}

GroupProduct::Task GroupProduct::make_task(const GroupTask& planned, const ReachedDeterminants* patch) const {
  const Basis& basis = structure_.basis;
  const Index widest = panel_vectors * kernels_.lanes;
  Task task{.is_square = assignment_.input == assignment_.output && !planned.slots};
  for (const Index index : planned.groups) {
    const RowGroup& group = structure_.row_groups.groups[index];
    const std::vector<Removal> from = group.slots_within(assignment_.input);
    const std::vector<Removal> to = output_slots(planned, group);
    // The plan may be for wider vectors than these.
    for (Index first = group.members.begin; first < group.members.end; first += widest) {
      const Range members{first, std::min(first + widest, group.members.end)};
      task.groups.push_back({to_int(members.size()), to_int(from.size()), to_int(to.size())});
      append_slots(members, from, assignment_.input, nullptr, task.inputs);
      append_slots(members, to, assignment_.output, patch, task.outputs);
      task.largest_strip =
          std::max(task.largest_strip, std::max(entries_of(basis, from), entries_of(basis, to)) *
                                           round_up(members.size(), kernels_.lanes));
    }
    if (planned.slots && planned.slots->begin > 0) continue;  // The first piece counts the group's traffic.
    for (Index member = group.members.begin; member < group.members.end; ++member) {
      const Index reads = entries_of(basis, links_within(structure_.mixed[rows][member], assignment_.input));
      const Index updates =
          entries_of(basis, links_within(structure_.mixed[rows][member], assignment_.output));
      if (reads > 0 && updates > 0) task.bytes += double_bytes * (reads + 2 * updates);
    }
  }
  return task;
}

void GroupProduct::append_slots(Range members, std::span<const Removal> slots, Range some_rows,
                                const ReachedDeterminants* patch, Slots& list) const {
  const auto number_of = [&](Index row) { return patch != nullptr ? patch->number_of(row) : row; };
  const Index width = round_up(members.size(), kernels_.lanes);
  const Index first_slot = std::ssize(list.slots);
  for (const Removal& slot : slots)
    list.slots.push_back({to_int(number_of(slot.determinant)), static_cast<StateNumber>(slot.taken),
                          structure_.basis.side(rows).sector_of[slot.determinant]});
  const Index first_code = std::ssize(list.codes);
  list.codes.resize(first_code + std::ssize(slots) * width, no_row);
  for_each_slotted_link(structure_, members, slots, some_rows,
                        [&](Index member, const Removal& link, Index slot) {
                          list.codes[first_code + slot * width + member - members.begin] =
                              to_int(2 * (number_of(link.determinant) - list.slots[first_slot + slot].first) +
                                     (link.sign < 0 ? 1 : 0));
                        });
}

void GroupProduct::add(Hand& hand, const double* elements, const BlockArrays& arrays) {
  Worker& worker = hand.worker();
  for (const OwnWave& wave : waves_) {
    if (&wave != waves_.data()) hand.wait_for_all();
    hand.take_tasks({0, std::ssize(wave.tasks)}, [&](Index task) {
      worker.count(multiply(wave.tasks[task], elements, arrays, scratch_[worker.index()]));
    });
    hand.wait_for_all();
    hand.take_tasks({0, std::ssize(wave.additions)}, [&](Index part) {
      for (const auto& [entries, start] : wave.additions[part]) {
        const double* const from = arrays.room + start;
        double* const to = arrays.y + entries.begin;
        for (Index i = 0, count = entries.size(); i < count; ++i) to[i] += from[i];
      }
    });
  }
}

Work GroupProduct::multiply(const Task& task, const double* elements, const BlockArrays& arrays,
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
                 task.is_square,
                 elements,
                 {pointers_to(scratch[0]), pointers_to(scratch[1])}};
  double* y = arrays.y;
  if (!task.patch_starts.empty()) {
    work.outputs.starts = task.patch_starts.data();
    work.outputs.first_entry = 0;
    y = arrays.room + task.start;
    std::fill_n(y, task.patch_starts.back(), 0.0);
  }
  const GroupTables tables{row_sectors_.data(),
                           column_sectors_,
                           column_slots_.data(),
                           column_links_.data(),
                           structure_.mixed[columns].starts.data(),
                           structure_.places[mixed_term].places.data(),
                           std::ssize(basis.side(columns).states)};
  return {2 * kernels_.groups(tables, work, arrays.x, y), task.bytes};
}

}  // namespace roofbeam::ci::cpu
