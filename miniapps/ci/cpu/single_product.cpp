#include "miniapps/ci/cpu/single_product.hpp"

#include <algorithm>

#include "miniapps/ci/plan/panels.hpp"

namespace roofbeam::ci::cpu {
namespace {

/// A task goes through its rows in no order that the processor could foresee.
void prefetch_rows(const Basis& basis, std::span<const Removal> links, const double* values,
                   Index first_state) {
  for (const Removal& link : links) {
    const Range row = basis.states_of({link.determinant, link.determinant + 1});
    for (Index at = row.begin; at < row.end; at += cache_line_doubles)
      __builtin_prefetch(values + (at - first_state), 0, 2);
  }
}

}  // namespace

SingleProduct::SingleProduct(const Structure& structure, const TeamPlace& assignment, Rounds rounds,
                             const Kernels& kernels, int threads)
    : structure_(structure),
      assignment_(assignment),
      kernels_(kernels),
      rounds_(std::move(rounds)),
      scratch_(threads) {
  if (rounds_.empty()) return;
  make_lane_tables();
  const Index depth = largest_matrix(structure);
  for (Scratch& scratch : scratch_) {
    scratch.panel.hold(depth * widest_panel);
    scratch.pairs.hold(2 * depth);
  }
}

void SingleProduct::make_lane_tables() {
  const Side& side = structure_.basis.side(columns);
  const IntermediateSectors& sectors = structure_.mixed_sectors[columns];
  std::vector<Index> start_of_state(side.states.size());
  for (Index sector = 0; sector < sectors.slots.size(); ++sector) {
    const Range members = sectors.members[sector];
    for (const Removal& slot : sectors.slots[sector]) {
      lane_starts_.push_back(start_of_state[slot.taken] = std::ssize(lane_columns_));
      // An empty lane adds zero somewhere. Different places keep it from waiting for the last such sum.
      const Sector& led_to = side.sector(slot.determinant);
      for (Index lane = 0; lane < round_up(members.size(), most_lanes); ++lane)
        lane_columns_.push_back(to_int(led_to.determinants.begin - side.family_start(led_to) +
                                       lane % led_to.determinants.size()));
    }
    lane_signs_.resize(lane_columns_.size());
    for (Index member = members.begin; member < members.end; ++member) {
      for (const Removal& link : structure_.mixed[columns][member]) {
        const Index at = start_of_state[link.taken] + member - members.begin;
        lane_columns_[at] = to_int(link.determinant - side.family_start(side.sector(link.determinant)));
        lane_signs_[at] = link.sign;
      }
    }
    for (const Sector& of_rows : structure_.basis.side(rows).sectors) {
      const std::span<const Removal> slots = links_within(sectors.slots[sector], of_rows.partners);
      const Index first = slots.data() - sectors.slots.links.data();
      slots_.push_back({to_int(first), to_int(first + std::ssize(slots))});
    }
  }
}

void SingleProduct::add(Hand& hand, const double* elements, const double* x, double* y) const {
  Worker& worker = hand.worker();
  for (const std::vector<SingleTask>& round : rounds_) {
    hand.wait_for_all();
    hand.take_tasks({0, std::ssize(round)}, [&](Index task) {
      worker.count(add_task(round[task], elements, x, y, scratch_[worker.index()]));
    });
  }
}

std::span<const MixedPair> SingleProduct::list_pairs(std::span<const Removal> links, Index sector,
                                                     Index first_state, MixedPair* pairs) const {
  const Basis& basis = structure_.basis;
  const auto* const slots = slots_.data() + sector * std::ssize(basis.side(rows).sectors);
  const Removal* const slot_links = structure_.mixed_sectors[columns].slots.links.data();
  Index count = 0;
  for (const Removal& link : links) {
    const auto [first, end] = slots[basis.side(rows).sector_of[link.determinant]];
    const Place* const places =
        structure_.places[mixed_term].places.data() + link.taken * std::ssize(basis.side(columns).states);
    for (Index slot = first; slot < end; ++slot)
      pairs[count++] = {basis.row_starts()[link.determinant] - first_state,
                        &lane_columns_[lane_starts_[slot]], &lane_signs_[lane_starts_[slot]], link.sign,
                        places[slot_links[slot].taken]};
  }
  return {pairs, pairs + count};
}

Work SingleProduct::add_task(const SingleTask& task, const double* elements, const double* x, double* y,
                             const Scratch& scratch) const {
  const Basis& basis = structure_.basis;
  const IntermediateSectors& sectors = structure_.mixed_sectors[columns];
  const std::span<const Removal> from =
      links_within(structure_.mixed[rows][task.intermediate], assignment_.input);
  const std::span<const Removal> to = links_within(structure_.mixed[rows][task.intermediate], task.output);
  const Index first_input = basis.states_of(assignment_.input).begin;
  const Index first_output = basis.states_of(assignment_.output).begin;
  prefetch_rows(basis, from, x, first_input);
  prefetch_rows(basis, to, y, first_output);
  const auto weight_of_row = [&](const Removal& link) {
    return basis.side(rows).sector(link.determinant).numbers.weight;
  };
  const int room = basis.most_weight() - weight_of_row(std::ranges::min(to, {}, weight_of_row)) -
                   basis.side(columns).states.front().numbers.weight;
  Work work{.bytes = double_bytes *
                     ((task.is_first_piece ? entries_of(basis, from) : 0) + 2 * entries_of(basis, to))};
  for (Index sector = 0; sector < sectors.slots.size() && sectors.numbers[sector].weight <= room; ++sector) {
    const std::span<const MixedPair> outputs = list_pairs(to, sector, first_output, scratch.pairs.data());
    if (outputs.empty()) continue;
    const std::span<const MixedPair> inputs =
        list_pairs(from, sector, first_input, scratch.pairs.data() + outputs.size());
    if (inputs.empty()) continue;
    const Index lanes = sectors.members[sector].size();
    kernels_.single({inputs, outputs, lanes, elements, scratch.panel.data()}, x, y);
    work.flops += 2 * std::ssize(inputs) * std::ssize(outputs) * lanes;
  }
  return work;
}

}  // namespace roofbeam::ci::cpu
