#include <algorithm>
#include <cstring>

#include "common/simd/vector.hpp"
#include "miniapps/ci/cpu/kernels/kernels.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::ci::cpu::ROOFBEAM_TARGET {
namespace {

using namespace simd::ROOFBEAM_TARGET;

/// Some rows of the matrix times the panel, with all sums in registers. The matrix is read in place, an
/// element at a time, so the pairs that Pauli forbids on one side are simply left out of the lists.
template <Index Rows, Index Width, class Sink>
ROOFBEAM_INLINE void multiply(const double* elements, const PanelRoom& room, Index depth, Index first,
                              Index end, const Sink& sink) {
  for (; first + Rows <= end; first += Rows) {
    std::array<std::array<Vector, Width>, Rows> sums{};
    std::array<const double*, Rows> matrix;
    ROOFBEAM_UNROLL
    for (Index row = 0; row < Rows; ++row) matrix[row] = elements + room.matrix_rows[first + row];
    for (Index k = 0; k < depth; ++k) {
      const std::size_t column = room.matrix_columns[k];
      std::array<Vector, Width> line;
      ROOFBEAM_UNROLL
      for (Index w = 0; w < Width; ++w) line[w] = load_once(room.panel + (k * Width + w) * lanes);
      ROOFBEAM_UNROLL
      for (Index row = 0; row < Rows; ++row) {
        const Vector element = splat(matrix[row][column]);
        ROOFBEAM_UNROLL
        for (Index w = 0; w < Width; ++w) sums[row][w] += element * line[w];
      }
    }
    ROOFBEAM_UNROLL
    for (Index row = 0; row < Rows; ++row) sink.add(first + row, sums[row]);
  }
  if constexpr (Rows > 1) multiply<Rows / 2, Width>(elements, room, depth, first, end, sink);
}

/// Enough sums to hide the latency of a multiply-add.
template <Index Width>
constexpr Index rows_at_once = Width == 1 ? 8 : 4;

template <std::int64_t... Lane>
ROOFBEAM_INLINE Vector gather(const double* from, const std::int32_t* at,
                              std::integer_sequence<std::int64_t, Lane...> /*lanes*/) {
  return Vector{from[at[Lane]]...};
}

template <Index Width>
struct RowSink {
  const MixedPair* pairs;
  double* y;
  Index first_lane;

  ROOFBEAM_INLINE void add(Index i, const std::array<Vector, Width>& sums) const {
    double* const row = opaque(y + pairs[i].row_start);
    const std::int32_t* const at = opaque(pairs[i].columns + first_lane);
    const double* const signs = opaque(pairs[i].signs + first_lane);
    const double row_sign = pairs[i].row_sign;
    ROOFBEAM_UNROLL
    for (Index w = 0; w < Width; ++w) {
      const Vector values = sums[w] * (row_sign * load(signs + w * lanes));
      ROOFBEAM_UNROLL
      for (Index lane = 0; lane < lanes; ++lane) row[at[w * lanes + lane]] += values[lane];
    }
  }
};

template <Index Width>
// NOLINTNEXTLINE(readability-non-const-parameter): written through the sink
void mixed_panel(const MixedWork& work, Index first_lane, const double* x, double* y, const PanelRoom& room) {
  double* line = room.panel;
  for (const MixedPair& pair : work.inputs) {
    const double* const row = opaque(x + pair.row_start);
    const std::int32_t* const at = opaque(pair.columns + first_lane);
    const double* const signs = opaque(pair.signs + first_lane);
    const double row_sign = pair.row_sign;
    ROOFBEAM_UNROLL
    for (Index w = 0; w < Width; ++w, line += lanes)
      store(line, gather(row, at + w * lanes, EachLane{}) * (row_sign * load(signs + w * lanes)));
  }
  multiply<rows_at_once<Width>, Width>(work.elements, room, std::ssize(work.inputs), 0,
                                       std::ssize(work.outputs),
                                       RowSink<Width>{work.outputs.data(), y, first_lane});
}

void mixed(const MixedWork& work, const double* x, double* y, const PanelRoom& room) {
  const Index vectors = ceil_div(work.lanes, lanes);
  Index done = 0;
  for (; vectors - done >= 3 && vectors - done != 4; done += 3)
    mixed_panel<3>(work, done * lanes, x, y, room);
  for (; vectors - done >= 2; done += 2) mixed_panel<2>(work, done * lanes, x, y, room);
  if (done < vectors) mixed_panel<1>(work, done * lanes, x, y, room);
}

template <Index Width>
struct StripSink {
  const Removal* links;
  double* packed;
  Index first_determinant;

  ROOFBEAM_INLINE void add(Index i, const std::array<Vector, Width>& sums) const {
    double* const line = packed + (links[i].determinant - first_determinant) * Width * lanes;
    const Vector sign = splat(links[i].sign);
    ROOFBEAM_UNROLL
    for (Index w = 0; w < Width; ++w) store(line + w * lanes, load(line + w * lanes) + sign * sums[w]);
  }
};

ROOFBEAM_INLINE Index place_in(const Strip& strip, Index determinant) {
  return strip.start + (strip.starts == nullptr ? determinant : strip.starts[determinant]);
}

template <Index Width>
void pack(const Strip& strip, Index used, const double* x, double* packed) {
  for (Index d = strip.determinants.begin; d < strip.determinants.end; ++d, packed += Width * lanes) {
    const double* const from = x + place_in(strip, d);
    ROOFBEAM_UNROLL
    for (Index w = 0; w < Width; ++w) store(packed + w * lanes, Vector{});
    for (Index lane = 0; lane < used; ++lane) packed[lane] = from[lane * strip.across];
  }
}

template <Index Width>
void unpack(const Strip& strip, Index used, const double* packed, double* y) {
  for (Index d = strip.determinants.begin; d < strip.determinants.end; ++d, packed += Width * lanes) {
    double* const to = y + place_in(strip, d);
    for (Index lane = 0; lane < used; ++lane) to[lane * strip.across] += packed[lane];
  }
}

/// As `links_within`, for lists too short to bisect.
ROOFBEAM_INLINE std::span<const Removal> run_within(const Removal* first, const Removal* end,
                                                    Range determinants) {
  while (first != end && first->determinant < determinants.begin) ++first;
  while (first != end && end[-1].determinant >= determinants.end) --end;
  return {first, end};
}

template <Index Width>
Index like_strip(const LikeWork& work, const double* x, double* y, const PanelRoom& room) {
  const Range inputs = work.input.determinants;
  const Range outputs = work.output.determinants;
  pack<Width>(work.input, work.lanes, x, work.packed_input);
  std::memset(work.packed_output, 0, outputs.size() * Width * sizeof(Vector));
  const Removal* const links = work.like->links.data();
  const Index* const starts = work.like->starts.data();
  Index jumps = 0;
  for (Index i = work.intermediates.begin; i < work.intermediates.end; ++i) {
    const Removal* const end = links + starts[i + 1];
    const std::span<const Removal> to = run_within(links + starts[i], end, outputs);
    if (to.empty()) continue;
    const Index height = std::ssize(to);
    for (Index row = 0; row < height; ++row) room.matrix_rows[row] = work.places[to[row].taken].row;
    Index depth = 0;
    // Selected while they are copied: finding their run first takes a tenth longer in small blocks.
    for (const Removal* link = links + starts[i]; link != end && link->determinant < inputs.end; ++link) {
      if (link->determinant < inputs.begin) continue;
      const double* const line = work.packed_input + (link->determinant - inputs.begin) * Width * lanes;
      const Vector sign = splat(link->sign);
      ROOFBEAM_UNROLL
      for (Index w = 0; w < Width; ++w)
        store(room.panel + (depth * Width + w) * lanes, sign * load(line + w * lanes));
      room.matrix_columns[depth++] = work.places[link->taken].column;
    }
    multiply<rows_at_once<Width>, Width>(work.elements, room, depth, 0, height,
                                         StripSink<Width>{to.data(), work.packed_output, outputs.begin});
    jumps += depth * height;
  }
  unpack<Width>(work.output, work.lanes, work.packed_output, y);
  return jumps;
}

/// For one spectator, the lanes go along the matrix instead, which is symmetric. Of the sums for a whole run
/// of its columns, the outputs pick theirs.
Index like_alone(const LikeWork& work, const double* x, double* y, const PanelRoom& room) {
  const Removal* const links = work.like->links.data();
  const Index* const starts = work.like->starts.data();
  Index jumps = 0;
  for (Index i = work.intermediates.begin; i < work.intermediates.end; ++i) {
    const std::span<const Removal> to =
        run_within(links + starts[i], links + starts[i + 1], work.output.determinants);
    if (to.empty()) continue;
    Index depth = 0;
    for (const Removal& link :
         run_within(links + starts[i], links + starts[i + 1], work.input.determinants)) {
      room.panel[depth] = link.sign * x[place_in(work.input, link.determinant)];
      room.matrix_rows[depth++] = work.places[link.taken].row;
    }
    std::uint32_t last_column = 0;
    for (const Removal& link : to) last_column = std::max(last_column, work.places[link.taken].column);
    double* const sums = room.panel + round_up(depth, lanes);
    for (Index column = 0; column <= last_column; column += widest_panel) {
      std::array<Vector, widest_panel / lanes> part{};
      for (Index k = 0; k < depth; ++k) {
        const double* const elements = work.elements + room.matrix_rows[k] + column;
        ROOFBEAM_UNROLL
        for (Index w = 0; w < std::ssize(part); ++w) part[w] += room.panel[k] * load(elements + w * lanes);
      }
      ROOFBEAM_UNROLL
      for (Index w = 0; w < std::ssize(part); ++w) store(sums + column + w * lanes, part[w]);
    }
    for (const Removal& link : to)
      y[place_in(work.output, link.determinant)] += link.sign * sums[work.places[link.taken].column];
    jumps += depth * std::ssize(to);
  }
  return jumps;
}

Index like(const LikeWork& work, const double* x, double* y, const PanelRoom& room) {
  if (work.lanes <= most_lone_spectators) {
    Index jumps = 0;
    for (Index lane = 0; lane < work.lanes; ++lane)
      jumps = like_alone(work, x + lane * work.input.across, y + lane * work.output.across, room);
    return jumps;
  }
  if (work.lanes <= lanes) return like_strip<1>(work, x, y, room);
  return work.lanes <= 2 * lanes ? like_strip<2>(work, x, y, room)
                                 : like_strip<panel_vectors>(work, x, y, room);
}

}  // namespace

Kernels kernels() { return {lanes, mixed, like}; }

}  // namespace roofbeam::ci::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
