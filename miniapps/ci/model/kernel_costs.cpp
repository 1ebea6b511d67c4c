#include "miniapps/ci/model/kernel_costs.hpp"

#include <algorithm>
#include <cmath>

#include "miniapps/ci/plan/like_tasks.hpp"

namespace roofbeam::ci {
namespace {

/// The steps that something takes, and those that it adds where its data have left the core's cache. The
/// values below fit products from the p shell to the sdg shell and without a core, on an AMD EPYC.
struct StepWeight {
  double near = 0;
  double far = 0;

  double among(double bytes, const Plan& plan) const {
    const double overflow = std::pow(bytes / (1.25 * real(plan.target.core_cache_bytes)), 1.5);
    return near + far * overflow / (1 + overflow);
  }
};

double matrix_bytes(const Plan& plan, int term) {
  return real(plan.structure.places[term].elements * double_bytes);
}

/// Each element is spread over the lanes once for a whole line of a strip.
constexpr StepWeight of_a_spread_element{0.18, 0.1};
constexpr StepWeight of_a_vector_in_a_strip{0.4, 0.5};

/// Of some work on the force between the sides.
struct MixedSteps {
  double lanes = 0;  ///< That go in, and as many out.
  double steps = 0;
};

/// The sectors of the columns' intermediates that the lightest of some rows leaves room for.
Index sectors_within_reach(const Structure& structure, std::span<const Removal> links) {
  const Basis& basis = structure.basis;
  const auto weight_of = [&](const Removal& link) {
    return basis.side(rows).sector(link.determinant).numbers.weight;
  };
  const int room = basis.most_weight() - weight_of(std::ranges::min(links, {}, weight_of)) -
                   basis.side(columns).states.front().numbers.weight;
  const std::vector<Numbers>& numbers = structure.mixed_sectors[columns].numbers;
  return std::ranges::upper_bound(numbers, room, {}, &Numbers::weight) - numbers.begin();
}

MixedSteps steps_of_singles(const Plan& plan, Index fragment_bytes) {
  constexpr StepWeight of_a_lane{1, 2.3};
  constexpr double of_a_pair = 9;
  constexpr double of_a_scan = 8;
  constexpr StepWeight of_a_row{0, 87};
  constexpr StepWeight of_an_issued_vector{0, 0.15};

  const Structure& structure = plan.structure;
  const Side& side = structure.basis.side(rows);
  const double for_a_row = of_a_row.among(real(fragment_bytes), plan);
  const double for_a_vector = of_an_issued_vector.among(matrix_bytes(plan, mixed_term), plan);
  MixedSteps sum;
  double entries = 0;
  for (const Index single : structure.row_groups.singles) {
    const std::span<const Removal> links = structure.mixed[rows][single];
    for (const Removal& link : links) {
      const RowMoves& moves = structure.row_moves[side.sector_of[link.determinant]];
      sum.lanes += real(moves.lanes);
      sum.steps += real(moves.pairs) * of_a_pair + for_a_row;
    }
    entries += real(entries_of(structure.basis, links));
    sum.steps += real(std::ssize(links) * sectors_within_reach(structure, links)) * of_a_scan +
                 sum_over_jumps(side, structure.issued_mixed_jumps, links, links) / real(structure.lanes) *
                     for_a_vector;
  }
  // A task goes through its rows of both vectors, and through the tables of all lanes.
  constexpr Index lane_bytes = double_bytes + Index{sizeof(std::int32_t)};
  const double task_bytes =
      2 * double_bytes * entries / real(std::max<Index>(1, std::ssize(structure.row_groups.singles))) +
      real(lane_bytes * std::ssize(structure.mixed[columns].links));
  sum.steps += sum.lanes * of_a_lane.among(task_bytes, plan);
  return sum;
}

MixedSteps steps_of_groups(const Plan& plan, Index fragment_bytes) {
  constexpr double of_an_intermediate = 10;
  constexpr double of_a_listed_link = 1;
  constexpr double of_a_row = 3;
  constexpr StepWeight of_a_packed_lane{0.6, 0.6};

  const Structure& structure = plan.structure;
  const Side& side = structure.basis.side(rows);
  const double for_an_element = of_a_spread_element.among(matrix_bytes(plan, mixed_term), plan);
  const double for_a_lane = of_a_packed_lane.among(real(fragment_bytes), plan);
  MixedSteps sum;
  for (const RowGroup& group : structure.row_groups.groups) {
    const std::vector<Removal> slots = group.slots_within({0, side.size()});
    const double vectors = real(ceil_div(group.members.size(), structure.lanes));
    const double width = vectors * real(structure.lanes);
    const double lines = real(entries_of(structure.basis, slots));
    const double for_a_link =
        of_a_listed_link + vectors * of_a_vector_in_a_strip.among(2 * lines * width * double_bytes, plan);
    const Index intermediates =
        structure.mixed_sectors[columns].members[sectors_within_reach(structure, slots) - 1].end;
    sum.lanes += lines * width;
    sum.steps += sum_over_jumps(side, structure.mixed_jumps, slots, slots) * for_an_element +
                 lines * (structure.basis.side(columns).particles * for_a_link + width * for_a_lane) +
                 real(std::ssize(slots)) * width * of_a_row + real(intermediates) * of_an_intermediate;
  }
  return sum;
}

}  // namespace

KernelCost like_cost(const Plan& plan, int side, Index fragment_bytes) {
  constexpr double of_a_strip = 40;
  constexpr double of_an_intermediate = 6;
  constexpr double of_a_lone_link = 1.1;
  constexpr StepWeight of_a_packed_entry{0.6, 0.6};

  const Structure& structure = plan.structure;
  const Intermediates& like = structure.like[side];
  KernelCost cost;
  const Index lanes = structure.lanes;
  const double links_of_a_determinant = real(like_links(structure.basis.side(side)));
  for (const Sector& sector : structure.basis.side(1 - side).sectors) {
    const Index spectators = sector.determinants.size();
    const Index width = strip_width(structure, side, sector, lanes);
    const double strips = real(ceil_div(spectators, width));
    const double vectors = real(ceil_div(spectators, lanes));
    const double partners = real(sector.partners.size());
    const double jumps = real(jumps_beside(structure.like_jumps[side], sector));
    const Index intermediates = like.first_from(sector.partners.end) - like.first_from(sector.partners.begin);
    cost.steps += strips * (of_a_strip + of_an_intermediate * real(intermediates)) +
                  partners * real(spectators) * of_a_packed_entry.among(real(fragment_bytes), plan);
    if (width == 1) {
      cost.issued_operations += strips * jumps / unblocked_part(structure.basis.side(side));
      cost.steps += strips * partners * links_of_a_determinant * of_a_lone_link;
      continue;
    }
    const double strip_bytes = 2 * partners * vectors / strips * real(lanes * double_bytes);
    cost.issued_operations += jumps * real(round_up(spectators, lanes));
    cost.steps +=
        strips * jumps * of_a_spread_element.among(matrix_bytes(plan, rows_term + side), plan) +
        partners * vectors * links_of_a_determinant * of_a_vector_in_a_strip.among(strip_bytes, plan);
  }
  return cost;
}

double steps_for_a_moved_lane(const Plan& plan, Index fragment_bytes) {
  const MixedSteps singles = steps_of_singles(plan, fragment_bytes);
  const MixedSteps groups = steps_of_groups(plan, fragment_bytes);
  return (singles.steps + groups.steps) / (2 * (singles.lanes + groups.lanes));
}

}  // namespace roofbeam::ci
