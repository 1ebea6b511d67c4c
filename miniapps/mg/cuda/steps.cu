// A kernel for each step. A thread has an even and an odd cell along z, on a few planes.

#include <bit>

#include "common/simd/careful_sum.hpp"
#include "miniapps/mg/cuda/cells.hpp"

namespace roofbeam::mg::cuda {
namespace {

using namespace kernel;

constexpr int step_threads = 256;

/// One or both of the two may lie in the launch's cells.
struct CellPair {
  Cell even;
  std::array<bool, 2> has;

  ROOFBEAM_INLINE Cell operator[](int half) const { return beside(even, 2, half); }
};

template <class Real>
ROOFBEAM_INLINE void on_cell(const Zero<Real>& step, const Cell& cell, ThreadFindings& /*found*/) {
  at(step.u, cell) = 0;
}

ROOFBEAM_INLINE void on_cell(const Jacobi& step, const Cell& cell, ThreadFindings& /*found*/) {
  const LevelOperator<double>& op = step.equation.op;
  at(step.to, cell) = at(step.equation.u, cell) + step.weight / op.omega * op.steps[walls_at(op, cell)] *
                                                      residual_at(step.equation, cell);
}

template <class Real, class Stored>
ROOFBEAM_INLINE void on_cell(const Residual<Real, Stored>& step, const Cell& cell, ThreadFindings& found) {
  const Real residual = residual_at(step.equation, cell);
  if (step.to.values != nullptr) at(step.to, cell) = static_cast<Stored>(step.scale * residual);
  if (step.finds_squares) found.products += residual * residual;
}

/// Of the 27 sources around `middle`. One of no weight is not read, since it may not be stored.
template <class Real, class Source>
ROOFBEAM_INLINE Real weighted_sum(const Transfer& weights, const Cell& result, const Cell& middle,
                                  const Source& source) {
  const auto along = [&](int axis, const auto& value_at) {
    const double* const taps = weights[axis].taps + Index{3} * (result[axis] - weights[axis].first);
    Real sum = 0;
    for (int tap = 0; tap < 3; ++tap) {
      if (taps[tap] != 0) sum += static_cast<Real>(taps[tap]) * value_at(middle[axis] + tap - 1);
    }
    return sum;
  };
  return along(0, [&](int x) {
    return along(1, [&](int y) { return along(2, [&](int z) { return source(Cell{x, y, z}); }); });
  });
}

template <class Real, class Source>
ROOFBEAM_INLINE Real restricted(const Transfer& weights, const Cell& cell, const Source& source) {
  Cell middle = cell;
  ROOFBEAM_UNROLL
  for (int axis = 0; axis < 3; ++axis) middle[axis] *= 1 + weights[axis].halvings;
  return weighted_sum<Real>(weights, cell, middle, source);
}

template <class Real>
ROOFBEAM_INLINE void on_cell(const RestrictResidual<Real>& step, const Cell& cell,
                             ThreadFindings& /*found*/) {
  at(step.coarse, cell) = restricted<Real>(
      step.weights, cell, [&](const Cell& fine) { return residual_at(step.equation, fine); });
}

template <class Real>
ROOFBEAM_INLINE void on_cell(const Restrict<Real>& step, const Cell& cell, ThreadFindings& /*found*/) {
  at(step.coarse, cell) =
      restricted<Real>(step.weights, cell, [&](const Cell& fine) { return at(step.fine, fine); });
}

template <class Real>
ROOFBEAM_INLINE void on_cell(const Interpolate<Real>& step, const Cell& cell, ThreadFindings& /*found*/) {
  Cell middle = cell;
  ROOFBEAM_UNROLL
  for (int axis = 0; axis < 3; ++axis) middle[axis] >>= step.weights[axis].halvings;
  const Real before = step.adds ? at(step.fine, cell) : 0;
  at(step.fine, cell) = before + weighted_sum<Real>(step.weights, cell, middle, [&](const Cell& coarse) {
                          return at(step.coarse, coarse);
                        });
}

ROOFBEAM_INLINE void on_cell(const Apply& step, const Cell& cell, ThreadFindings& found) {
  const double outflow = -less_outflow(0.0, step.op, step.u, cell);
  at(step.to, cell) = outflow;
  found.products += at(step.u, cell) * outflow;
}

/// Across one face. Beyond a wall, u is zero.
ROOFBEAM_INLINE double link_of(const LevelOperator<double>& op, const Cell& cell, int axis, int side) {
  return op.couplings[axis] * (cell[axis] == op.walls[axis][side < 0 ? 0 : 1] ? op.wall_factors[axis] : 1);
}

ROOFBEAM_INLINE void on_cell(const Balance& step, const Cell& cell, ThreadFindings& found) {
  CarefulSum net;
  for (const double term : {at(step.f, cell), -step.means[0], -step.means[1]}) net.add(term);
  ROOFBEAM_UNROLL
  for (int face = 0; face < 6; ++face) {
    const int axis = face % 3;
    const int side = face < 3 ? -1 : 1;
    for (const Field<double>& u : step.parts) {
      if (u.values != nullptr)
        net.add(link_of(step.op, cell, axis, side) * (at(u, beside(cell, axis, side)) - at(u, cell)));
    }
  }
  found.sum += at(step.to, cell) = net.value();
}

ROOFBEAM_INLINE void on_cell(const PlainResidual& step, const Cell& cell, ThreadFindings& found) {
  const auto& [op, u, f] = step.equation;
  double residual = at(f, cell);
  double magnitude = std::abs(residual);
  double diagonal = 0;
  ROOFBEAM_UNROLL
  for (int face = 0; face < 6; ++face) {
    const int axis = face / 2;
    const int side = face % 2 * 2 - 1;
    const double inflow = op.couplings[axis] * at(u, beside(cell, axis, side));
    residual += inflow;
    magnitude += std::abs(inflow);
    diagonal += link_of(op, cell, axis, side);
  }
  residual -= diagonal * at(u, cell);
  magnitude += std::abs(diagonal * at(u, cell));
  found.products += residual * residual;
  found.sum += magnitude * magnitude;
}

template <class Step>
ROOFBEAM_INLINE void on_pair(const Step& step, const CellPair& pair, ThreadFindings& found) {
  ROOFBEAM_UNROLL
  for (int half = 0; half < 2; ++half) {
    if (pair.has[half]) on_cell(step, pair[half], found);
  }
}

template <class Real>
ROOFBEAM_INLINE void on_pair(const Relax<Real>& step, const CellPair& pair, ThreadFindings& /*found*/) {
  const int half = (pair.even[0] + pair.even[1] + step.colour) & 1;
  if (!(half == 0 ? pair.has[0] : pair.has[1])) return;
  const Cell cell = pair[half];
  const LevelOperator<Real>& op = step.equation.op;
  at(step.equation.u, cell) += op.steps[walls_at(op, cell)] * residual_at(step.equation, cell);
}

/// Both loads are under way before either is used.
template <class Read, class Use>
ROOFBEAM_INLINE void read_then_use(const CellPair& pair, const Read& read, const Use& use) {
  const std::array values{pair.has[0] ? read(pair[0]) : 0.0, pair.has[1] ? read(pair[1]) : 0.0};
  ROOFBEAM_UNROLL
  for (int half = 0; half < 2; ++half) {
    if (pair.has[half]) use(pair[half], values[half]);
  }
}

template <class From, class To>
ROOFBEAM_INLINE void on_pair(const Convert<From, To>& step, const CellPair& pair, ThreadFindings& /*found*/) {
  read_then_use(
      pair,
      [&](const Cell& cell) {
        return step.scale * at(step.from, cell) + (step.adds ? at(step.to, cell) : 0);
      },
      [&](const Cell& cell, double value) { at(step.to, cell) = static_cast<To>(value); });
}

ROOFBEAM_INLINE void on_pair(const Pointwise& list, const CellPair& pair, ThreadFindings& found) {
  using Kind = Pointwise::Kind;
  const auto users = [&](const Cell& cell) -> double& {
    const std::array<Index, 3>& strides = list.users_strides;
    return list.users[list.users_origin + cell[0] * strides[0] + cell[1] * strides[1] + cell[2] * strides[2]];
  };
  for (int i = 0; i < list.count; ++i) {
    const Pointwise::Step& step = list.steps[i];
    const std::array<double, 3>& numbers = step.numbers;
    const auto read = [&](const Cell& cell) {
      if (step.kind == Kind::copy_in) return users(cell) * numbers[0] * numbers[1];
      const double x = at(step.x, cell);
      if (step.kind == Kind::combine)
        return numbers[0] * x + (numbers[1] != 0 ? numbers[1] * at(step.y, cell) : 0);
      if (step.kind == Kind::dot) return x * at(step.y, cell);
      return step.kind == Kind::copy_out ? (x - numbers[2]) * numbers[0] * numbers[1] : x - numbers[2];
    };
    read_then_use(pair, read, [&](const Cell& cell, double value) {
      if (step.kind == Kind::dot) {
        found.products += value;
      } else if (step.kind == Kind::sum) {
        found.sum += value;
      } else if (step.kind == Kind::extremes) {
        found.include(value);
      } else if (step.kind == Kind::copy_out) {
        found.include(users(cell) = value);
      } else {
        at(step.y, cell) = value;
      }
    });
  }
}

/// A block takes tiles of so many planes, rows and pairs.
struct Tiles {
  Tiles(const Cells& cells, int most_blocks) {
    constexpr unsigned widest = 64;
    constexpr int most_planes = 8;
    const int all_pairs = ((cells[2].end + 1) >> 1) - (cells[2].begin >> 1);
    pairs = static_cast<int>(std::min(widest, std::bit_ceil(static_cast<unsigned>(all_pairs))));
    along_z = to_int(ceil_div(all_pairs, pairs));
    along_y = to_int(ceil_div(cells[1].end - cells[1].begin, step_threads / pairs));
    const Index all_planes = cells[0].end - cells[0].begin;
    planes =
        to_int(std::clamp<Index>(all_planes * along_y * along_z / (Index{4} * most_blocks), 1, most_planes));
    count = to_int(ceil_div(all_planes, Index{planes}) * along_y * along_z);
  }

  int planes;
  int pairs;
  int along_z;
  int along_y;
  int count;
};

template <class Step>
ROOFBEAM_KERNEL(step_threads, 2)
run_step(ROOFBEAM_IN_PLACE Step step, ROOFBEAM_IN_PLACE Launch launch, Tiles tiles) {
  const Cells& cells = launch.cells;
  ThreadFindings found;
  for (int tile = gpu::block_index(); tile < tiles.count; tile += gpu::block_count()) {
    const int row_of_tiles = tile / tiles.along_z;
    const int z =
        (cells[2].begin & -2) + 2 * (tile % tiles.along_z * tiles.pairs + gpu::thread_index() % tiles.pairs);
    const int y = cells[1].begin + row_of_tiles % tiles.along_y * (step_threads / tiles.pairs) +
                  gpu::thread_index() / tiles.pairs;
    const int first = cells[0].begin + row_of_tiles / tiles.along_y * tiles.planes;
    const int end = y < cells[1].end ? std::min(first + tiles.planes, cells[0].end) : first;
    for (int x = first; x < end; ++x)
      on_pair(step, CellPair{{x, y, z}, {holds(cells[2], z), holds(cells[2], z + 1)}}, found);
  }
  if (launch.findings != nullptr) found.store(launch.findings);
}

constexpr int direct_threads = 64;

template <class Real>
ROOFBEAM_KERNEL(direct_threads, 1)
solve_directly(const double* inverse, Field<Real> f, Field<Real> u, Cell shape) {
  const int count = shape[0] * shape[1] * shape[2];
  const int row = gpu::thread_index();
  const Cell mine{row / shape[2] / shape[1], row / shape[2] % shape[1], row % shape[2]};
  double* const weights = gpu::shared_memory<double>();
  if (row < count) weights[row] = at(f, mine);
  gpu::sync_block();
  if (row >= count) return;
  double sum = 0;
  for (int column = 0; column < count; ++column) sum += inverse[column * count + row] * weights[column];
  at(u, mine) = static_cast<Real>(sum);
}

constexpr int copied_by_a_block = 4 * step_threads;

template <class Real>
ROOFBEAM_KERNEL(step_threads, 4)
copy_boxes(ROOFBEAM_IN_PLACE BoxCopies<Real> all) {
  int number = all.count - 1;
  while (all.copies[number].first_block > gpu::block_index()) --number;
  const auto& copy = all.copies[number];
  const int length = copy.shape[2];
  const Index first = Index{gpu::block_index() - copy.first_block} * copied_by_a_block;
  const Index end = std::min(first + copied_by_a_block, Index{copy.shape[0]} * copy.shape[1] * length);
  for (Index i = first + gpu::thread_index(); i < end; i += step_threads) {
    const auto row = static_cast<int>(i / length);
    const auto z = static_cast<int>(i % length);
    const int x = row / copy.shape[1];
    const int y = row % copy.shape[1];
    at(copy.to.field, {x, y, copy.to.z + z}) = at(copy.from.field, {x, y, copy.from.z + z});
  }
}

}  // namespace

int queue_step(const StepKernel& step, const Launch& launch) {
  if (std::ranges::any_of(launch.cells, [](Span span) { return span.end <= span.begin; })) return 0;
  const Tiles tiles(launch.cells, launch.most_blocks);
  const int blocks = launch.findings != nullptr ? std::min(tiles.count, launch.most_blocks) : tiles.count;
  const gpu::LaunchShape shape{blocks, step_threads,
                               gpu::shared_bytes_for_sums(findings_of_a_block, step_threads)};
  std::visit([&]<class Step>(const Step& each) { gpu::launch(run_step<Step>, shape, each, launch, tiles); },
             step);
  return blocks;
}

template <class Real>
void queue_direct_solve(const double* inverse, Field<Real> f, Field<Real> u, const Cells& cells) {
  gpu::launch(solve_directly<Real>, {1, direct_threads, direct_threads * double_bytes}, inverse, f, u,
              Cell{cells[0].end, cells[1].end, cells[2].end});
}

template <class Real>
void queue_copies(BoxCopies<Real> copies) {
  Index blocks = 0;
  for (int i = 0; i < copies.count; ++i) {
    auto& copy = copies.copies[i];
    copy.first_block = to_int(blocks);
    blocks += ceil_div(Index{copy.shape[0]} * copy.shape[1] * copy.shape[2], Index{copied_by_a_block});
  }
  gpu::launch(copy_boxes<Real>, {blocks, step_threads}, copies);
}

template void queue_direct_solve(const double*, Field<float>, Field<float>, const Cells&);
template void queue_direct_solve(const double*, Field<double>, Field<double>, const Cells&);
template void queue_copies(BoxCopies<float>);
template void queue_copies(BoxCopies<double>);

}  // namespace roofbeam::mg::cuda
