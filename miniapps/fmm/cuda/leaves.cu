#include "miniapps/fmm/cuda/leaves.hpp"

#include "common/gpu/loops.hpp"
#include "miniapps/fmm/arithmetic/local_field.hpp"

namespace roofbeam::fmm::cuda {
namespace {

using namespace fmm::ROOFBEAM_TARGET;
using gpu::warp_lanes;

constexpr int lanes_of_a_leaf = 8;
constexpr int leaves_in_a_block = warp_lanes / lanes_of_a_leaf;
constexpr int p2m_warps = 4;
constexpr int l2p_threads = 64;

ROOFBEAM_INLINE PointsInFrame<double> in_frame_of(const Node& leaf, double scale, const Position& point) {
  const Position offset = relative_to(leaf.centre, point);
  const double x = offset[0] * scale;
  const double y = offset[1] * scale;
  const double z = offset[2] * scale;
  return {x, y, z, x * x + y * y + z * z};
}

/// charge (x + iy)^m
ROOFBEAM_INLINE gpu::Two<double> turned(double charge, double x, double y, int m) {
  gpu::Two<double> value{charge, 0};
  for (; m != 0; m /= 2) {
    if (m % 2 == 1) value = {value.first * x - value.second * y, value.second * x + value.first * y};
    y *= 2 * std::exchange(x, x * x - y * y);
  }
  return value;
}

/// A few lanes share a leaf, and a warp takes one m at a time, so that its sums stay in registers.
template <int Degrees>
ROOFBEAM_KERNEL(p2m_warps* warp_lanes, 1)
p2m(ROOFBEAM_IN_PLACE LeafJob job) {
  const Index number = Index{leaves_in_a_block} * gpu::block_index() + gpu::lane_index() / lanes_of_a_leaf;
  const Node& leaf = job.tree.nodes[job.leaves[std::min(number, job.count - 1)]];
  const Range sources = number < job.count ? points_of(leaf, source_set) : Range();
  const double scale = 1 / job.tree.side_of(leaf);
  const int degree = job.recurrence.degree;
  const int lane = gpu::lane_index();
  for (int m = gpu::warp_index(); m <= degree; m += p2m_warps) {
    const HarmonicStep* const steps = job.recurrence.steps + m * (2 * degree + 3 - m) / 2;
    std::array<gpu::Two<double>, Degrees> sums{};
    for (Index i = sources.begin + lane % lanes_of_a_leaf; i < sources.end; i += lanes_of_a_leaf) {
      const Point point = job.points.of[source_set][i];
      const PointsInFrame<double> at = in_frame_of(leaf, scale, point.at);
      const gpu::Two<double> turn = turned(point.charge, at.x, at.y, m);
      double before = 0;
      double now = 1;
      ROOFBEAM_UNROLL
      for (int k = 0; k < Degrees; ++k) {
        if (m + k > degree) break;
        sums[k] = {sums[k].first + now * turn.first, sums[k].second + now * turn.second};
        before = std::exchange(
            now, at.z * now - gpu::load<gpu::Stay::constant>(&steps[k].previous) * at.square * before);
      }
    }
    ROOFBEAM_UNROLL
    for (int k = 0; k < Degrees; ++k) {
      if (m + k > degree) break;
      // Even lanes collect the cosine, and odd ones the sine.
      const bool is_odd = lane % 2 == 1;
      double sum = (is_odd ? sums[k].second : sums[k].first) +
                   gpu::from_lane(is_odd ? sums[k].first : sums[k].second, lane ^ 1);
      for (int bit = 2; bit < lanes_of_a_leaf; bit *= 2) sum += gpu::from_lane(sum, lane ^ bit);
      if (number < job.count && lane % lanes_of_a_leaf < (m == 0 ? 1 : 2))
        job.expansions[leaf.slot][cosine_index(m + k, m) + lane % 2] = sum;
    }
  }
}

/// A block for each leaf.
ROOFBEAM_KERNEL(l2p_threads, 1) l2p(ROOFBEAM_IN_PLACE LeafJob job) {
  const Node& leaf = job.tree.nodes[job.leaves[gpu::block_index()]];
  double* const factors = gpu::shared_memory<double>();
  for (int m = gpu::thread_index(); m <= job.recurrence.degree; m += l2p_threads)
    spread_coefficients(job.expansions[leaf.slot], job.recurrence, m, factors);
  gpu::sync_block();
  const double scale = 1 / job.tree.side_of(leaf);
  const Range targets = points_of(leaf, target_set);
  for (Index i = targets.begin + gpu::thread_index(); i < targets.end; i += l2p_threads) {
    const auto field =
        field_at(in_frame_of(leaf, scale, job.points.of[target_set][i].at), job.recurrence, factors);
    ROOFBEAM_UNROLL
    for (int which = 0; which < 4; ++which)
      job.points.sum(which, i) += field[which] * scale * (which == 0 ? 1 : scale);
  }
}

}  // namespace

void queue_p2m(const LeafJob& job) {
  const int degrees = job.recurrence.degree + 1;
  const auto kernel = degrees <= 16 ? (degrees <= 8 ? p2m<8> : p2m<16>) : (degrees <= 24 ? p2m<24> : p2m<38>);
  gpu::launch(kernel, {ceil_div(job.count, leaves_in_a_block), p2m_warps * warp_lanes}, job);
}

void queue_l2p(const LeafJob& job) {
  const Index degree = job.recurrence.degree;
  gpu::launch(l2p, {job.count, l2p_threads, 3 * (degree + 1) * (degree + 2) * double_bytes}, job);
}

void queue_m2p(const SurfaceJob& job, const gpu::Table<TargetSlice>& slices, const int* rows) {
  const TargetSlice* const all = slices.data();
  gpu::for_each(slices.size() * warp_lanes, [=] ROOFBEAM_ON_GPU(Index thread) {
    const TargetSlice slice = all[thread / warp_lanes];
    const Index target = slice.begin + thread % warp_lanes;
    if (target >= slice.end) return;
    const ListView& lists = job.tree.lists[m2p_list];
    std::array<double, 4> field{};
    for (Index i = lists.starts[slice.list]; i < lists.starts[slice.list + 1]; ++i) {
      const Node& box = job.tree.nodes[lists.sources[i].node];
      const double side = job.tree.side_of(box);
      // The image is the source's, so the target's lies the other way.
      const Position at = relative_to(seen_from_image(box.centre, 26 - lists.sources[i].image, job.tree.side),
                                      job.points.of[target_set][target].at);
      const double* const charges = job.values[rows[i]];
      for (Index j = 0; j < job.surface_points; ++j) {
        const Position& unit = job.surface[j];
        const Position apart{side * unit[0] - at[0], side * unit[1] - at[1], side * unit[2] - at[2]};
        const double inverse =
            gpu::inverse_root(apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2]);
        field[0] += charges[j] * inverse;
        for (int axis = 0; axis < 3; ++axis)
          field[1 + axis] += (charges[j] * inverse * inverse) * (apart[axis] * inverse);
      }
    }
    for (int which = 0; which < 4; ++which) job.points.sum(which, target) += field[which];
  });
}

void queue_p2l(const SurfaceJob& job) {
  gpu::for_each(job.tree.lists[p2l_list].size * job.surface_points, [=] ROOFBEAM_ON_GPU(Index thread) {
    const ListView& lists = job.tree.lists[p2l_list];
    const Index list = thread / job.surface_points;
    const Node& box = job.tree.nodes[lists.targets[list]];
    const double side = job.tree.side_of(box);
    const Position unit = job.surface[thread % job.surface_points];
    double potential = 0;
    for (Index i = lists.starts[list]; i < lists.starts[list + 1]; ++i) {
      const Centre centre = seen_from_image(box.centre, lists.sources[i].image, job.tree.side);
      const Range sources = points_of(job.tree.nodes[lists.sources[i].node], source_set);
      for (Index j = sources.begin; j < sources.end; ++j) {
        const Point source = job.points.of[source_set][j];
        const Position at = relative_to(centre, source.at);
        const Position apart{at[0] - side * unit[0], at[1] - side * unit[1], at[2] - side * unit[2]};
        potential += source.charge *
                     gpu::inverse_root(apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2]);
      }
    }
    job.values[list][thread % job.surface_points] = side * potential;
  });
}

}  // namespace roofbeam::fmm::cuda
