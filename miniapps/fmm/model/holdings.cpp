// What a rank holds: its stages of the partition, its halo and its memory.

#include <algorithm>
#include <cmath>

#include "miniapps/fmm/accuracy/acceptance.hpp"
#include "miniapps/fmm/model/regions.hpp"
#include "miniapps/fmm/model/sizes.hpp"
#include "miniapps/fmm/plan/ewald_split.hpp"
#include "miniapps/fmm/plan/tasks.hpp"

namespace roofbeam::fmm {
namespace {

/// A block or a box above it, with its neighbours and its estimate, and the room that lists grow into.
constexpr double dealt_box_bytes = 330;

double operator_bytes(const Plan& plan) {
  const ExpansionMethod& method = plan.method;
  const double terms = real(method.terms());
  double bytes = word * terms * ((plan.period ? 3 : 2) * terms + 2 * real(method.equivalent_charges()));
  for (int index = 0; index < offset_count; ++index) {
    const BoxOffset offset = offset_at(index);
    if (!is_well_separated(offset)) continue;
    if (method.m2l == M2l::fft) bytes += real(m2l_box_bytes(plan));
    if (method.m2l == M2l::compressed && std::ranges::min(offset) >= 0)
      bytes += real(plan.method.m2l_flops(offset)) *
               ((plan.is_single() ? 2 : 4) + (plan.top_levels_in_double() > 0 ? 4 : 0));
  }
  return bytes;
}

/// The check in a periodic cube holds a mesh and the order of its sources, and each thread a block of both.
double ewald_bytes(const Plan& plan, double sources, double ranks, int threads) {
  const double own = sources / ranks;
  const EwaldSplit split(ewald_accuracy_for(plan.aim, std::llround(sources)), own, real(smallest_sample));
  return 1.4 * word * cubed(real(split.mesh_side())) + 6 * std::min(own, 1e6) +
         500'000.0 * ewald_tasks(std::llround(own), smallest_sample, threads).team();
}

/// Along one axis, for a rank with `own` of `all` boxes: those within `depth` of its own, on average.
double within_reach(double own, double all, double depth, bool periodic) {
  return std::min(all, own + 2 * depth * (periodic ? 1 : 1 - own / all));
}

}  // namespace

HaloSize RunModel::halo() const {
  if (ranks == 1) return {};
  HaloSize halo;
  const bool periodic = plan.period.has_value();
  const double along = std::cbrt(real(ranks));
  const double neighbours = std::min(real(ranks), cubed(within_reach(1, along, 1, periodic))) - 1;
  const double leaves_along = std::cbrt(census.leaves);
  const double own_leaves = leaves_along / along;
  halo.leaves = cubed(within_reach(own_leaves, leaves_along, 1, periodic)) - cubed(own_leaves);
  halo.leaf_messages = neighbours;
  for (int above = 0; std::ldexp(leaves_along, -above) > (periodic ? 1.5 : 2.5); ++above) {
    const double all = std::ldexp(leaves_along, -above);
    const double own = all / along;
    if (own > 1.5) {
      halo.multipoles += cubed(within_reach(own, all, 2, periodic)) - cubed(own);
      halo.multipole_messages += neighbours;
    } else {
      // A global level, whose boxes some ranks own, each from a rank of its own.
      const double touching = periodic ? std::min(3.0, all / 2) : within_reach(1, all, 1, false);
      const double others =
          (cubed(within_reach(2, all, 2, periodic)) - cubed(touching)) * cubed(std::min(1.0, own));
      halo.multipoles += others;
      halo.multipole_messages += std::min(others, real(ranks - 1));
    }
  }
  return halo;
}

std::vector<StageSize> RunModel::stages() const {
  return EvenCube{plan, census.sources, census.targets, ranks}.stages();
}

Index RunModel::array_bytes() const {
  const HaloSize received = halo();
  const double share = 1 / real(ranks);
  const std::vector<StageSize> partition = stages();
  const double legs = real(std::ssize(partition));
  const double points = census.sources + (plan.mutual ? 0 : census.targets);
  const double row = word * real(round_up(plan.method.terms(), 16));
  const double box = real(m2l_box_bytes(plan));
  // The caller's rows, two buffers of records, the sorted points with their origins, and the results.
  double bytes = share * (points * (4 * point_bytes + word + 2 + (ranks > 1 ? (2 + legs) * word : 0)) +
                          census.targets * (point_bytes + word));
  if (plan.is_direct) return std::llround(bytes);
  bytes += share * census.boxes * (row + box + 3 * box_bytes);
  // The largest halo is that of an inner rank with a ragged run of the curve, or of one in a cluster.
  const double of_even_points = ranks > 2 ? 1.6 : 1;
  bytes += (census.adaptive_boxes > 0 ? 2.4 : of_even_points) *
           (received.multipoles * (3 * row + box + box_bytes) +
            received.leaves * 3 * point_bytes * census.sources / census.leaves);
  if (ranks > 1) bytes += std::ranges::max(partition, {}, &StageSize::boxes).boxes * dealt_box_bytes;
  bytes += operator_bytes(plan) + threads * (real(plan.boxes_in_a_chunk()) * box + 600'000);
  if (plan.period) bytes += ewald_bytes(plan, census.sources, real(ranks), threads);
  // Each thread that sets up holds an operator between polynomials, twice, and its halves by parity.
  const double terms = real(plan.method.terms());
  const double of_all_points = word * terms * real(plan.method.equivalent_charges());
  const double to_set_up =
      std::max(2.5 * of_all_points, std::min(threads, 16) * (2 * word * terms * terms + 0.6 * of_all_points));
  return std::llround(std::min(1e18, std::max(bytes, to_set_up + operator_bytes(plan))));
}

Index RunModel::gpu_bytes() const {
  const HaloSize received = halo();
  const double points = (census.sources + (plan.mutual ? 0 : census.targets)) / real(ranks);
  // As on the CPU, with the sort's destinations, sums of their own, and the check's copy.
  double bytes = points * (5 * point_bytes + (ranks > 1 ? 6 : 2) * word) +
                 2 * point_bytes * census.targets / real(ranks);
  if (plan.is_direct) return std::llround(bytes);
  const double boxes = census.boxes / real(ranks) + 2 * received.multipoles;
  const double reduced = reduced_box_bytes(plan.method);
  constexpr double partner_and_list_bytes = 189 * 4 + 27 * 20;
  bytes += boxes * (3 * word * real(plan.method.terms()) + box_bytes + partner_and_list_bytes + reduced) +
           reduced * (std::min(boxes, real(boxes_gathered_on_a_gpu)) + 2 * real(plan.method.terms())) +
           6 * point_bytes * received.leaves * census.sources / census.leaves;
  return std::llround(std::min(1e18, bytes));
}

}  // namespace roofbeam::fmm
