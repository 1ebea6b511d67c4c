// A leg of a cycle in one pass. A block marches a tile of columns along x, and a thread keeps two columns of
// each of its rows in registers.
//
// In step t, half sweep s works on plane t - s, and the red residual follows as stage 4. The colour and the
// plane both alternate with s, so all five stages work on the same columns, those with y + z + t even. The
// others rest, and hold just the values that their neighbours need. A step thus takes one barrier. The black
// residual is 1 - omega times the one that its last update used.
//
// The tile's rim is computed by its neighbours too, and thrown away.

#include "miniapps/mg/cuda/cells.hpp"

namespace roofbeam::mg::cuda {
namespace {

using gpu::Constant;
using gpu::Two;
using gpu::warp_lanes;

constexpr int warps = 8;
constexpr int leg_threads = warps * warp_lanes;
constexpr int tile_width = 2 * warp_lanes;
constexpr int sweep_stages = 4;
/// Added to a cell's walls where it is not stored. Its step is then zero, and so is its value.
constexpr int outside = 8;
constexpr int bits_of_a_kind = 4;
constexpr int kinds_of_cells = 2 * outside + 1;

/// These are the most that an H100's registers hold, and its best depths of the queue of copies.
template <class Real>
constexpr int rows_of_a_thread = sizeof(Real) == sizeof(float) ? 6 : 4;
template <class Real>
constexpr int planes_in_flight = sizeof(Real) == sizeof(float) ? 3 : 2;
template <class Real>
constexpr int tile_height = warps * rows_of_a_thread<Real>;

/// Each stage that reads neighbours spoils one layer, and tiles start at even cells.
constexpr int rim_after(LegStart start) { return start == LegStart::zero ? 4 : 6; }

template <class Real>
struct BlockMemory {
  template <class Value, int Count>
  using Rows = std::array<std::array<Value, warp_lanes>, Count>;
  /// By plane and half. A thread reads only its own cells.
  using Queue = std::array<std::array<Rows<Real, tile_height<Real>>, 2>, planes_in_flight<Real>>;

  /// By the step's parity, each warp's first and last row, and the stage.
  std::array<std::array<std::array<Rows<Real, warps>, sweep_stages + 1>, 2>, 2> edges;
  /// By the step's parity: the correction, interpolated along x.
  std::array<std::array<std::array<Real, warp_lanes + 2>, tile_height<Real> / 2 + 2>, 2> blends;
  std::array<Two<Real>, kinds_of_cells> steps_and_diagonals;
  Queue u;
  Queue f;
};

struct LegTiles {
  template <class Real>
  static LegTiles of(const Cells& wanted, LegStart start, int multiprocessors) {
    const auto length = [&](int axis) { return wanted[axis].end - (wanted[axis].begin & -2); };
    const int rims = 2 * rim_after(start);
    LegTiles tiles{to_int(ceil_div(length(2), tile_width - rims)),
                   to_int(ceil_div(length(1), tile_height<Real> - rims))};
    // Chunks of planes that fill whole waves of blocks. Each takes so many steps more than it has planes.
    constexpr int further_steps = 10;
    Index fewest = std::numeric_limits<Index>::max();
    for (int chunks = 1; chunks <= std::min((length(0) + 1) / 2, 2 * multiprocessors); ++chunks) {
      const int planes = 2 * to_int(ceil_div(length(0), Index{2} * chunks));
      const Index blocks = Index{tiles.along_z} * tiles.along_y * ceil_div(length(0), planes);
      const Index steps = ceil_div(blocks, Index{multiprocessors}) * (planes + further_steps);
      if (steps >= fewest) continue;
      fewest = steps;
      tiles.planes = planes;
      tiles.blocks = to_int(blocks);
    }
    return tiles;
  }

  int along_z;
  int along_y;
  int planes = 0;
  int blocks = 0;
};

/// Four times the interpolant.
template <class Real>
ROOFBEAM_INLINE Real blend(Real near, Real far) {
  return 3 * near + far;
}

/// One thread's part.
template <class Real, LegStart Start, LegFinish Finish>
class March {
 public:
  ROOFBEAM_INLINE March(const Leg<Real>& leg, const LegTiles& tiles)
      : leg_(leg), shared_(*gpu::shared_memory<BlockMemory<Real>>()) {
    const int row_of_tiles = gpu::block_index() / tiles.along_z;
    z_ = (leg.wanted[2].begin & -2) + gpu::block_index() % tiles.along_z * (tile_width - 2 * rim) - rim +
         2 * lane_;
    y_ = (leg.wanted[1].begin & -2) + row_of_tiles % tiles.along_y * (height - 2 * rim) - rim + rows * warp_;
    begin_ = (leg.wanted[0].begin & -2) + row_of_tiles / tiles.along_y * tiles.planes;
    end_ = std::min(begin_ + tiles.planes, leg.wanted[0].end);
    const auto meets = [](Span span, int even) { return even + 1 >= span.begin && even < span.end; };
    ROOFBEAM_UNROLL
    for (int r = 0; r < rows; ++r) {
      const int row = rows * warp_ + r;
      if (r % 2 == 0) {
        is_stored_[r / 2] = meets(leg.stored[1], y_ + r) && meets(leg.stored[2], z_);
        is_mine_[r / 2] = meets(leg.wanted[1], y_ + r) && meets(leg.wanted[2], z_) &&
                          holds({rim, height - rim}, row) && holds({rim, tile_width - rim}, 2 * lane_);
      }
      ROOFBEAM_UNROLL
      for (int half = 0; half < 2; ++half) {
        const int kind = holds(leg.stored[1], y_ + r) && holds(leg.stored[2], z_ + half)
                             ? wall_bit(op(), 1, y_ + r) + wall_bit(op(), 2, z_ + half)
                             : outside;
        kinds_[half] += kind << (bits_of_a_kind * r);
      }
    }
  }

  ROOFBEAM_INLINE void run() {
    set_up_shared_memory();
    int t = std::max(begin_ - rim, (leg_.stored[0].begin & -2) - 2);
    ahead_ = place_of(leg_.equation.f, {t, y_, z_});
    for (int i = 0; i + 1 < depth; ++i) fetch(t + i);
    if constexpr (Start == LegStart::corrected_u) {
      take_coarse_plane((t >> 1) - 1);
      take_coarse_plane(t >> 1);
      publish_blend<1>(t - 1);
    }
    gpu::sync_block();
    // In between, all planes from t - 4 to t + 2 are stored, and none touches a wall.
    const int last = end_ + sweep_stages;
    for (; t < std::min(leg_.stored[0].begin + sweep_stages + 1, last); t += 2) two_steps<true>(t);
    for (; t < std::min(leg_.stored[0].end - 2, last); t += 2) two_steps<false>(t);
    for (; t < last; t += 2) two_steps<true>(t);
    gpu::wait_for_copies<0>();
    if constexpr (Finish == LegFinish::squares) {
      ThreadFindings found;
      ROOFBEAM_UNROLL
      for (int j = 0; j < rows / 2; ++j) found.products += sums_[j];
      found.store(leg_.findings);
    }
  }

 private:
  static constexpr int rows = rows_of_a_thread<Real>;
  static constexpr int height = tile_height<Real>;
  static constexpr int depth = planes_in_flight<Real>;
  static constexpr int rim = rim_after(Start);
  static constexpr int first_stage_with_u = Start == LegStart::zero ? 1 : 0;
  static constexpr int stages = Finish == LegFinish::store ? sweep_stages : sweep_stages + 1;

  /// One for each two rows, whose four columns lie under one coarse column.
  template <class Value>
  using ForQuads = std::array<Value, rows / 2>;
  template <class Value>
  using ForColumns = std::array<std::array<Value, 2>, rows>;
  using Stages = std::array<Real, sweep_stages + 1>;

  ROOFBEAM_INLINE const LevelOperator<Real>& op() const { return leg_.equation.op; }
  ROOFBEAM_INLINE const Field<Real>& layout() const { return leg_.equation.f; }

  /// The first step reads edges that none has written. Outside the stored cells, they must leave zeros.
  ROOFBEAM_INLINE void set_up_shared_memory() {
    constexpr int edge_values = sizeof(shared_.edges) / sizeof(Real);
    for (int i = gpu::thread_index(); i < edge_values; i += leg_threads) gpu::shared_memory<Real>()[i] = 0;
    if (const int kind = gpu::thread_index(); kind < kinds_of_cells) {
      shared_.steps_and_diagonals[kind] =
          kind < outside ? Two<Real>{op().steps[kind], op().diagonals[kind]} : Two<Real>{0, 0};
    }
  }

  /// Starts the copies that step t needs.
  ROOFBEAM_INLINE void fetch(int t) {
    const auto from = [&](auto& queue, const Real* values, Index place, int x) {
      const bool has_plane = holds(leg_.stored[0], x) && x <= end_ + sweep_stages;
      const Real* row = values + place;
      ROOFBEAM_UNROLL
      for (int r = 0; r < rows; ++r, row += layout().row_pitch) {
        const bool exists = has_plane && is_stored_[r / 2];
        gpu::start_copy(&queue[slot_][0][rows * warp_ + r][lane_], row, exists);
        gpu::start_copy(&queue[slot_][1][rows * warp_ + r][lane_], row + layout().half_pitch, exists);
      }
    };
    if (Start != LegStart::zero)
      from(shared_.u, leg_.equation.u.values, ahead_ + layout().plane_pitch, t + 1);
    from(shared_.f, leg_.equation.f.values, ahead_, t);
    gpu::end_group_of_copies();
    slot_ = slot_ + 1 == depth ? 0 : slot_ + 1;
    ahead_ += layout().plane_pitch;
  }

  /// Also starts to load the next. Beyond a wall lies the mirror image.
  ROOFBEAM_INLINE void take_coarse_plane(int plane) {
    const Cells& stored = leg_.stored_coarse;
    const auto sign = [&](int axis, int index) {
      return holds(stored[axis], index) ? Real{1} : 1 - op().wall_factors[axis];
    };
    const auto nearest = [&](int axis, int index) {
      return std::max(stored[axis].begin, std::min(index, stored[axis].end - 1));
    };
    ROOFBEAM_UNROLL
    for (int j = 0; j < rows / 2; ++j) {
      const int row = (gpu::opaque(y_) >> 1) + j;
      low_[j] = high_[j];
      high_[j] = sign(0, plane) * sign(1, row) * sign(2, z_ >> 1) * upcoming_[j];
      upcoming_[j] = at(leg_.coarse, {nearest(0, plane + 1), nearest(1, row), nearest(2, z_ >> 1)});
    }
  }

  /// For plane t + 2.
  template <int Parity>
  ROOFBEAM_INLINE void publish_blend(int t) {
    if (Parity == 1) take_coarse_plane((t + 3) >> 1);
    ROOFBEAM_UNROLL
    for (int j = 0; j < rows / 2; ++j) {
      shared_.blends[Parity][rows / 2 * warp_ + j + 1][lane_ + 1] =
          Parity == 1 ? blend(low_[j], high_[j]) : blend(high_[j], low_[j]);
    }
  }

  template <int Parity>
  ROOFBEAM_INLINE void add_correction(ForColumns<Real>& u, bool has_plane) const {
    std::array<std::array<Real, 2>, rows / 2 + 2> along_z;
    ROOFBEAM_UNROLL
    for (int j = 0; j < rows / 2 + 2; ++j) {
      const Real* const three = &shared_.blends[1 - Parity][rows / 2 * warp_ + j][lane_];
      along_z[j] = {blend(three[1], three[0]), blend(three[1], three[2])};
    }
    ROOFBEAM_UNROLL
    for (int r = 0; r < rows; ++r) {
      const Real weight = is_stored_[r / 2] && has_plane ? Real{1} / 64 : 0;
      ROOFBEAM_UNROLL
      for (int half = 0; half < 2; ++half)
        u[r][half] += weight * blend(along_z[r / 2 + 1][half], along_z[r / 2 + r % 2 * 2][half]);
    }
  }

  /// `sum` plus the neighbours along y and z of row r's working column, as stage s - 1 has left them.
  template <int Parity>
  ROOFBEAM_INLINE Real add_neighbours_in_plane(Real sum, int r, int s) const {
    const int half = (r + Parity) % 2;
    const auto& edges = shared_.edges[1 - Parity];
    const Real partner = held_[r][1 - half][s];
    const Real across = half == 1 ? gpu::from_lane_after(partner) : gpu::from_lane_before(partner);
    const Real before =
        r > 0 ? held_[std::max(r - 1, 0)][half][s] : edges[1][s][std::max(warp_ - 1, 0)][lane_];
    const Real after = r + 1 < rows ? held_[std::min(r + 1, rows - 1)][half][s]
                                    : edges[0][s][std::min(warp_ + 1, warps - 1)][lane_];
    return sum + op().couplings[1] * (before + after) + op().couplings[2] * (partner + across);
  }

  /// All stages on row r's working column. Returns its residuals on the planes t - 3 and t - 4.
  template <int Parity, bool NearEnd>
  ROOFBEAM_INLINE Two<Real> sweep_column(int t, int r, const std::array<Real, 2>& new_u) {
    const int half = (r + Parity) % 2;
    Stages& held = held_[r][half];
    std::array<Real, 3>& old_f = old_f_[r][half];
    const Stages f{shared_.f[slot_][half][rows * warp_ + r][lane_], waiting_f_[r], old_f[0], old_f[1],
                   old_f[2]};
    Stages fresh{new_u[half]};
    Stages residuals{};
    const int kind = (kinds_[half] >> (bits_of_a_kind * r)) & ((1 << bits_of_a_kind) - 1);
    Two<Real> stencil = shared_.steps_and_diagonals[kind];
    ROOFBEAM_UNROLL
    for (int s = 0; s < stages; ++s) {
      if (NearEnd) {
        const int of_plane = holds(leg_.stored[0], t - s) ? wall_bit(op(), 0, t - s) : outside;
        stencil = shared_.steps_and_diagonals[kind + of_plane];
      }
      const Real own = s > 0 ? held[std::max(s - 1, 0)] : waiting_u_[r];
      residuals[s] = f[s];
      // What the stage before has just made comes last, so that the rest need not wait for it.
      if (s >= first_stage_with_u) {
        residuals[s] = add_neighbours_in_plane<Parity>(f[s] - stencil.second * own, r, s) +
                       op().couplings[0] * (held[s] + fresh[s]);
      }
      if (s < sweep_stages) fresh[s + 1] = own + stencil.first * residuals[s];
    }
    ROOFBEAM_UNROLL
    for (int s = first_stage_with_u; s <= sweep_stages; ++s) held[s] = fresh[s];
    old_f = {f[0], f[1], f[2]};
    waiting_u_[r] = new_u[1 - half];
    waiting_f_[r] = shared_.f[slot_][1 - half][rows * warp_ + r][lane_];
    return {residuals[sweep_stages - 1], residuals[sweep_stages]};
  }

  template <int Parity>
  ROOFBEAM_INLINE void publish_and_store(int t) {
    ROOFBEAM_UNROLL
    for (int s = first_stage_with_u; s < stages; ++s) {
      shared_.edges[Parity][0][s][warp_][lane_] = held_[0][Parity][s];
      shared_.edges[Parity][1][s][warp_][lane_] = held_[rows - 1][1 - Parity][s];
    }
    Real* row = leg_.to.values + (ahead_ - (depth + 3) * layout().plane_pitch);
    ROOFBEAM_UNROLL
    for (int r = 0; r < rows; ++r, row += layout().row_pitch) {
      if (!is_mine_[r / 2] || !holds({begin_, end_}, t - 3)) continue;
      const int half = (r + Parity) % 2;
      row[half * layout().half_pitch] = held_[r][half][sweep_stages];
      row[(1 - half) * layout().half_pitch] = held_[r][1 - half][sweep_stages - 1];
    }
  }

  /// `black` is of plane t - 3, before its last update, and `red` of t - 4.
  template <int Parity>
  ROOFBEAM_INLINE void take_residuals(int t, int j, Real black, Real red) {
    const Real left = 1 - op().omega;
    if constexpr (Finish == LegFinish::squares) {
      if (is_mine_[j] && holds({begin_, end_}, t - 3)) sums_[j] += left * left * black;
      if (is_mine_[j] && t - 4 >= begin_) sums_[j] += red;
    } else if constexpr (Finish == LegFinish::restriction && Parity == 0) {
      sums_[j] += left * black + red;
    } else if constexpr (Finish == LegFinish::restriction) {
      if (is_mine_[j] && t - 5 >= begin_)
        at(leg_.coarse, {(t - 5) >> 1, (gpu::opaque(y_) >> 1) + j, z_ >> 1}) = (sums_[j] + red) / 8;
      sums_[j] = left * black;
    }
  }

  template <int Parity, bool NearEnd>
  ROOFBEAM_INLINE void step(int t) {
    kinds_ = {gpu::opaque(kinds_[0]), gpu::opaque(kinds_[1])};
    fetch(t + depth - 1);
    gpu::wait_for_copies<depth - 1>();
    ForColumns<Real> new_u{};
    ROOFBEAM_UNROLL
    for (int r = 0; r < rows && Start != LegStart::zero; ++r)
      new_u[r] = {shared_.u[slot_][0][rows * warp_ + r][lane_], shared_.u[slot_][1][rows * warp_ + r][lane_]};
    if constexpr (Start == LegStart::corrected_u) {
      add_correction<Parity>(new_u, !NearEnd || holds(leg_.stored[0], t + 1));
      publish_blend<Parity>(t);
    }
    ForQuads<Real> black{};
    ForQuads<Real> red{};
    ROOFBEAM_UNROLL
    for (int r = 0; r < rows; ++r) {
      const Two<Real> residuals = sweep_column<Parity, NearEnd>(t, r, new_u[r]);
      black[r / 2] += residuals.first * (Finish == LegFinish::squares ? residuals.first : 1);
      red[r / 2] += residuals.second * (Finish == LegFinish::squares ? residuals.second : 1);
    }
    // Stores and their branches come last, so that the compiler can interleave the rows. In the other order,
    // either kind of leg spills registers.
    if (Finish == LegFinish::squares) publish_and_store<Parity>(t);
    ROOFBEAM_UNROLL
    for (int j = 0; j < rows / 2; ++j) take_residuals<Parity>(t, j, black[j], red[j]);
    if (Finish != LegFinish::squares) publish_and_store<Parity>(t);
    gpu::sync_block();
  }

  template <bool NearEnd>
  ROOFBEAM_INLINE void two_steps(int t) {
    step<0, NearEnd>(t);
    step<1, NearEnd>(t + 1);
  }

  const Leg<Real>& leg_;
  BlockMemory<Real>& shared_;
  int lane_ = gpu::lane_index();
  int warp_ = gpu::warp_index();
  int z_;
  int y_;
  int begin_;
  int end_;
  ForQuads<bool> is_stored_{};
  ForQuads<bool> is_mine_{};
  std::array<int, 2> kinds_{};  ///< Of the even columns and the odd ones, packed since registers are scarce.
  int slot_ = 0;
  Index ahead_ = 0;  ///< The thread's first cell, on the plane of f that is fetched next.

  /// From a column's last turn t: the input on plane t + 1, and then what half sweep s made of plane t - s.
  ForColumns<Stages> held_{};
  ForColumns<std::array<Real, 3>> old_f_{};  ///< On the planes t - s.
  std::array<Real, rows> waiting_u_{};       ///< What has arrived for a row's resting column.
  std::array<Real, rows> waiting_f_{};
  ForQuads<Real> sums_{};  ///< Of residuals, or of their squares.
  ForQuads<Real> low_{};   ///< Three planes of the correction.
  ForQuads<Real> high_{};
  ForQuads<Real> upcoming_{};
};

template <class Real, LegStart Start, LegFinish Finish>
ROOFBEAM_KERNEL(leg_threads, 1)
march(ROOFBEAM_IN_PLACE Leg<Real> leg, LegTiles tiles) {
  March<Real, Start, Finish>(leg, tiles).run();
}

template <class Real>
auto kernel_for(LegStart start, LegFinish finish) {
  using enum LegStart;
  using enum LegFinish;
  if (start == corrected_u)
    return finish == squares ? march<Real, corrected_u, squares> : march<Real, corrected_u, store>;
  if (start == zero) return finish == restriction ? march<Real, zero, restriction> : march<Real, zero, store>;
  return finish == restriction ? march<Real, u, restriction> : march<Real, u, store>;
}

}  // namespace

template <class Real>
int blocks_of_leg(const Cells& wanted, LegStart start, int multiprocessors) {
  return LegTiles::of<Real>(wanted, start, multiprocessors).blocks;
}

template <class Real>
void queue_leg(const Leg<Real>& leg, LegStart start, LegFinish finish, int multiprocessors) {
  const LegTiles tiles = LegTiles::of<Real>(leg.wanted, start, multiprocessors);
  gpu::launch(kernel_for<Real>(start, finish), {tiles.blocks, leg_threads, sizeof(BlockMemory<Real>)}, leg,
              tiles);
}

template int blocks_of_leg<float>(const Cells&, LegStart, int);
template int blocks_of_leg<double>(const Cells&, LegStart, int);
template void queue_leg(const Leg<float>&, LegStart, LegFinish, int);
template void queue_leg(const Leg<double>&, LegStart, LegFinish, int);

}  // namespace roofbeam::mg::cuda
