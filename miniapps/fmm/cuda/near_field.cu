// P2P. A warp takes a slice of a leaf's targets, and its sources in tiles of 32. The lanes are 8 sets of
// targets by 4 sets of sources, so a leaf of any size fills them to within 7 targets. In a mutual sum, each
// source's sums go round its 8 lanes with it. Coordinates are relative to the leaf, and the few pairs that
// are too close or too far for those are summed by themselves, in double.

#include "miniapps/fmm/cuda/near_field.hpp"

#include "common/gpu/loops.hpp"
#include "miniapps/fmm/arithmetic/flop_counts.hpp"
#include "miniapps/fmm/arithmetic/point_formulas.hpp"

namespace roofbeam::fmm::cuda {
namespace {

using gpu::warp_lanes;

constexpr int ring = 8;
constexpr int warps_in_a_block = 2;
/// In sides of the leaf.
constexpr double farthest = 1e6;

template <class Real>
constexpr int most_targets_of_a_lane = sizeof(Real) == sizeof(float) ? 6 : 4;

template <class Real>
struct alignas(16) Four {
  Real x, y, z, w;
};

/// Which source a lane has brought to a tile.
struct Brought {
  int number;  ///< Negative for none.
  std::uint8_t image;
  bool mutual;
};

struct PairJob {
  TreeView tree;
  PointView points;
  const TargetSlice* slices;
  Index count;
  const SourceRun* runs;
  int closest;  ///< The leading bits of that square distance, in sides of the leaf.
};

ROOFBEAM_INLINE void add_exact_pair(const PairJob& job, int target, Brought source) {
  const Point a = job.points.of[target_set][target];
  const Point b = job.points.of[source_set][source.number];
  const Position apart = separation(a.at, b.at, source.image, job.tree.side);
  const double square = apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2];
  if (square == 0) return;
  const double inverse = gpu::inverse_root(square);
  const auto add = [&](int point, double charge, double sign) {
    gpu::atomic_add(&job.points.sum(0, point), charge * inverse);
    for (int axis = 0; axis < 3; ++axis)
      gpu::atomic_add(&job.points.sum(1 + axis, point),
                      sign * (charge * inverse * inverse) * (apart[axis] * inverse));
  };
  add(target, b.charge, 1);
  if (source.mutual) add(source.number, a.charge, -1);
}

/// Each lane walks the list on its own, at a stride of a warp.
class SourceWalk {
 public:
  /// A mutual list starts with the leaf itself, whose earlier slices have done their pairs with this one.
  ROOFBEAM_INLINE SourceWalk(const PairJob& job, const TargetSlice& slice, bool mutual) : runs_(job.runs) {
    const Index* const starts = job.tree.lists[p2p_list].starts + slice.list;
    run_ = static_cast<int>(starts[0]);
    last_ = static_cast<int>(starts[1]) - 1;
    end_ = runs_[run_].end;
    next_ = (mutual ? slice.begin : runs_[run_].begin) + gpu::lane_index() - warp_lanes;
    advance();
  }

  ROOFBEAM_INLINE bool has_more() const { return next_ < end_; }

  ROOFBEAM_INLINE Brought take(const TargetSlice& slice) {
    if (!has_more()) return {-1, no_direction, false};
    // Pairs within the slice are summed both ways.
    const bool is_within = runs_[run_].image == no_direction && next_ >= slice.begin && next_ < slice.end;
    const Brought source{next_, runs_[run_].image, runs_[run_].mutual && !is_within};
    advance();
    return source;
  }

 private:
  ROOFBEAM_INLINE void advance() {
    for (next_ += warp_lanes; next_ >= end_ && run_ != last_; end_ = runs_[run_].end)
      next_ += runs_[++run_].begin - end_;
  }

  const SourceRun* runs_;
  int run_;
  int last_;
  int next_;
  int end_;
};

template <class Real>
struct SourceTile {
  std::array<Four<Real>, 2 * warp_lanes>
      points;  ///< Each ring's twice in a row, so a lane can start anywhere.
  std::array<Brought, warp_lanes> names;
  // These would crowd the registers.
  std::array<SourceWalk, warp_lanes> walks;
  Centre centre;  ///< The leaf's.
  double scale;
};

template <class Real, bool Mutual, int Targets>
class SliceSum {
 public:
  ROOFBEAM_INLINE SliceSum(const PairJob& job, const TargetSlice& slice, SourceTile<Real>& tile)
      : job_(job), slice_(slice), tile_(tile) {
    if (lane_ == 0) {
      const Node& leaf = job.tree.nodes[job.tree.lists[p2p_list].targets[slice.list]];
      tile.centre = leaf.centre;
      tile.scale = 1 / job.tree.side_of(leaf);
    }
    gpu::sync_warp();
    ROOFBEAM_UNROLL
    for (int t = 0; t < Targets; ++t) {
      const Point point = job.points.of[target_set][std::min(target(t), slice.end - 1)];
      at_[t] = in_frame(relative_to(tile_.centre, point.at), target(t) < slice.end ? point.charge : 0);
    }
  }

  ROOFBEAM_INLINE void run() {
    // Longer sums of floats would gather an error of 1e-6.
    constexpr int tiles_in_a_sum = 32;
    SourceWalk& walk = tile_.walks[lane_] = SourceWalk(job_, slice_, Mutual);
    while (gpu::any_lane(walk.has_more())) {
      std::array<Four<Real>, Targets> sums{};
      for (int tiles = 0; tiles < tiles_in_a_sum && gpu::any_lane(walk.has_more()); ++tiles) {
        bring(walk.take(slice_));
        add_tile(sums);
      }
      give_to_targets(sums);
    }
  }

 private:
  ROOFBEAM_INLINE int target(int t) const { return slice_.begin + lane_ % ring + ring * t; }
  ROOFBEAM_INLINE int first_of_ring() const { return lane_ / ring * ring; }

  ROOFBEAM_INLINE Four<Real> in_frame(const Position& offset, double charge) const {
    return {static_cast<Real>(offset[0] * tile_.scale), static_cast<Real>(offset[1] * tile_.scale),
            static_cast<Real>(offset[2] * tile_.scale), static_cast<Real>(charge)};
  }

  ROOFBEAM_INLINE void bring(Brought source) {
    Four<Real> mine{};
    if (source.number >= 0) {
      const Point point = job_.points.of[source_set][source.number];
      mine = in_frame(relative_to(seen_from_image(tile_.centre, source.image, job_.tree.side), point.at),
                      point.charge);
      if (std::abs(mine.x) + std::abs(mine.y) + std::abs(mine.z) > Real{farthest}) {
        for (int i = slice_.begin; i < slice_.end; ++i) add_exact_pair(job_, i, source);
        source = {-1, no_direction, false};
      }
    }
    if (source.number < 0) mine = {9, 9, 9, 0};
    gpu::sync_warp();
    tile_.points[lane_ + first_of_ring()] = mine;
    tile_.points[lane_ + first_of_ring() + ring] = mine;
    tile_.names[lane_] = source;
    gpu::sync_warp();
  }

  /// They then count as so far apart that they add nothing more.
  ROOFBEAM_INLINE void take_out_close_pairs(std::array<Four<Real>, Targets>& apart, int step) const {
    unsigned close = 0;
    ROOFBEAM_UNROLL
    for (int t = 0; t < Targets; ++t) {
      if (gpu::leading_bits(apart[t].w) >= job_.closest) continue;
      apart[t].w = std::numeric_limits<Real>::max();
      close |= 1U << t;
    }
    const Brought source = tile_.names[first_of_ring() + (lane_ + step) % ring];
    for (int i = target(0); close != 0 && i < slice_.end; close /= 2, i += ring) {
      const bool is_itself = Mutual && i == source.number && source.image == no_direction;
      if (close % 2 == 1 && !is_itself) add_exact_pair(job_, i, source);
    }
  }

  ROOFBEAM_INLINE void add_tile(std::array<Four<Real>, Targets>& sums) const {
    const int neighbour = first_of_ring() + (lane_ + 1) % ring;
    Four<Real> theirs{};
    ROOFBEAM_ROLLED
    for (int step = 0; step < ring; ++step) {
      const Four<Real> source = tile_.points[lane_ + first_of_ring() + step];
      std::array<Four<Real>, Targets> apart{};
      int least = job_.closest;
      ROOFBEAM_UNROLL
      for (int t = 0; t < Targets; ++t) {
        Four<Real>& d = apart[t] = {source.x - at_[t].x, source.y - at_[t].y, source.z - at_[t].z, 0};
        d.w = d.x * d.x + d.y * d.y + d.z * d.z;
        least = std::min(least, gpu::leading_bits(d.w));
      }
      if (least < job_.closest) [[unlikely]]
        take_out_close_pairs(apart, step);
      ROOFBEAM_UNROLL
      for (int t = 0; t < Targets; ++t) {
        const Four<Real>& d = apart[t];
        const Real inverse = gpu::inverse_root(d.w);
        const Real cube = inverse * inverse * inverse;
        const Real pull = source.w * cube;
        const Real push = at_[t].w * cube;
        sums[t] = {sums[t].x + pull * d.x, sums[t].y + pull * d.y, sums[t].z + pull * d.z,
                   sums[t].w + source.w * inverse};
        theirs = {theirs.x - push * d.x, theirs.y - push * d.y, theirs.z - push * d.z,
                  theirs.w + at_[t].w * inverse};
      }
      if constexpr (Mutual) {
        theirs = {gpu::from_lane(theirs.x, neighbour), gpu::from_lane(theirs.y, neighbour),
                  gpu::from_lane(theirs.z, neighbour), gpu::from_lane(theirs.w, neighbour)};
      }
    }
    if (const Brought mine = tile_.names[lane_]; Mutual && mine.mutual) {
      add_sum(0, mine.number, theirs.w);
      add_sum(1, mine.number, theirs.x);
      add_sum(2, mine.number, theirs.y);
      add_sum(3, mine.number, theirs.z);
    }
  }

  ROOFBEAM_INLINE void add_sum(int which, int point, Real value) const {
    gpu::atomic_add(&job_.points.sum(which, point), value * tile_.scale * (which == 0 ? 1 : tile_.scale));
  }

  /// Each ring of lanes ends with the total of one row.
  ROOFBEAM_INLINE void give_to_targets(const std::array<Four<Real>, Targets>& sums) const {
    const auto fold = [&](Real low, Real high, int bit) {
      const bool is_high = (lane_ & bit) != 0;
      return (is_high ? high : low) + gpu::from_lane(is_high ? low : high, lane_ ^ bit);
    };
    ROOFBEAM_UNROLL
    for (int t = 0; t < Targets; ++t) {
      const Real first = fold(sums[t].w, sums[t].x, ring);
      const Real total = fold(first, fold(sums[t].y, sums[t].z, ring), 2 * ring);
      if (target(t) < slice_.end) add_sum(lane_ / ring, target(t), total);
    }
  }

  const PairJob& job_;
  TargetSlice slice_;
  SourceTile<Real>& tile_;
  int lane_ = gpu::lane_index();
  std::array<Four<Real>, Targets> at_{};
};

template <class Real, bool Mutual, int Targets = most_targets_of_a_lane<Real>>
ROOFBEAM_INLINE void sum_slice(const PairJob& job, const TargetSlice& slice, SourceTile<Real>& tile) {
  if constexpr (Targets > 1) {
    if (slice.end - slice.begin <= ring * (Targets - 1)) {
      sum_slice<Real, Mutual, Targets - 1>(job, slice, tile);
      return;
    }
  }
  SliceSum<Real, Mutual, Targets>(job, slice, tile).run();
}

template <class Real, bool Mutual>
ROOFBEAM_KERNEL(warps_in_a_block* warp_lanes, sizeof(Real) == sizeof(float) ? 8 : 6)
sum_pairs(ROOFBEAM_IN_PLACE PairJob job) {
  // The shuffle shows the compiler that a warp's lanes agree, so that it keeps what follows once for all.
  const int warp = gpu::from_lane(gpu::warp_index(), 0);
  const Index slice = Index{warps_in_a_block} * gpu::block_index() + warp;
  if (slice < job.count)
    sum_slice<Real, Mutual>(job, job.slices[slice], gpu::shared_memory<SourceTile<Real>>()[warp]);
}

template <class Real>
void queue_pairs(const PairJob& job, bool mutual) {
  gpu::launch(mutual ? sum_pairs<Real, true> : sum_pairs<Real, false>,
              {ceil_div(job.count, warps_in_a_block), warps_in_a_block * warp_lanes,
               warps_in_a_block * sizeof(SourceTile<Real>)},
              job);
}

}  // namespace

std::vector<TargetSlice> slices_of(const Tree& tree, const SourceLists& lists, Index most) {
  std::vector<TargetSlice> slices;
  for (int list = 0; list < lists.size(); ++list) {
    const Range targets = points_of(tree.nodes[lists.target(list)], target_set);
    const Index parts = ceil_div(targets.size(), most);
    const auto cut = [&](Index part) {
      return to_int(
          std::min(targets.end, targets.begin + ring * (ceil_div(targets.size(), ring) * part / parts)));
    };
    for (Index part = 0; part < parts; ++part) slices.push_back({list, cut(part), cut(part + 1)});
  }
  return slices;
}

void NearField::arrange(const Plan& plan, const EssentialTree& tree, const TreeView& boxes) {
  slices_.assign(slices_of(
      tree, tree.lists.p2p,
      Index{ring} * (plan.is_single() ? most_targets_of_a_lane<float> : most_targets_of_a_lane<double>)));
  const ListView lists = boxes.lists[p2p_list];
  const Node* const nodes = boxes.nodes;
  const bool mutual = plan.mutual;
  SourceRun* const runs = runs_.hold(std::ssize(tree.lists.p2p.all_sources()));
  const auto totals =
      gpu::reduce<2>(lists.size, gpu::Joining::sum, partials_, [=] ROOFBEAM_ON_GPU(Index list) {
        const Node& leaf = nodes[lists.targets[list]];
        std::array<double, 2> counts{};
        for (Index i = lists.starts[list]; i < lists.starts[list + 1]; ++i) {
          const Source source = lists.sources[i];
          const Node& node = nodes[source.node];
          const Range points = points_of(node, source_set);
          runs[i] = {static_cast<int>(points.begin), static_cast<int>(points.end), source.image,
                     source.mutual || (mutual && i == lists.starts[list])};
          const auto sums = static_cast<double>(leaf.distinct(target_set) * node.distinct(source_set));
          counts[0] += (source.mutual ? 2 : 1) * sums;
          counts[1] +=
              (mutual && node.level >= leaf.level ? double{mutual_flops} : double{one_way_flops}) * sums;
        }
        return counts;
      });
  pairs_ = std::llround(totals[0]);
  flops_ = std::llround(totals[1]);
}

Index NearField::sum(const Region& region, const Plan& plan, const TreeView& boxes,
                     const PointView& points) const {
  // Below this distance, rounded coordinates would spoil a pair's gradient.
  const double closest = std::clamp((plan.is_single() ? 1e-6 : 2e-15) / plan.aim, 1e-3, 0.1);
  const int bits = plan.is_single() ? std::bit_cast<int>(static_cast<float>(closest * closest))
                                    : static_cast<int>(std::bit_cast<std::int64_t>(closest * closest) >> 32);
  const PairJob job{boxes, points, slices_.data(), slices_.size(), runs_.data(), bits};
  plan.is_single() ? queue_pairs<float>(job, plan.mutual) : queue_pairs<double>(job, plan.mutual);
  region.count({flops_, (4 * points.count[source_set] + 8 * points.count[target_set]) * double_bytes});
  return pairs_;
}

}  // namespace roofbeam::fmm::cuda
