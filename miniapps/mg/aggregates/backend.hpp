#pragma once

// The seam of the solver by aggregates. A task is one whole step over a rank's data, as plain data.

#include <cmath>
#include <memory>
#include <variant>

#include "miniapps/mg/aggregates/plan/levels.hpp"
#include "miniapps/mg/plan/scaling.hpp"

namespace roofbeam {
class Region;
}

namespace roofbeam::mg::aggregates {

/// What a task finds on its rank. It is the same whatever the number of threads.
struct Yield {
  std::array<double, 3> sums{};
  double least = HUGE_VAL;
  double most = -HUGE_VAL;

  Yield& operator+=(const Yield& other) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += other.sums[i];
    least = std::min(least, other.least);
    most = std::max(most, other.most);
    return *this;
  }
};

/// A number as the sum of two.
using TwoParts = std::array<double, 2>;

/// Sums of multiples of these are exact, in any order.
inline constexpr std::array<double, 2> exact_quanta{0x1p-20, 0x1p-40};
inline double nearest_multiple(double value, double quantum) {
  const double lever = 0x1.8p52 * quantum;
  return (value + lever) - lever;
}

/// Each has stages, and each stage but the first reads the neighbours of what the one before it wrote.
enum class GridPass : std::uint8_t {
  /// Red, black, red and black half sweeps for A z = r from zero, and then `left`.
  down,
  /// Corrects the red cells, and sweeps black, red, black and red. Finds z·q and the most of |z|.
  up,
  /// p = z + beta p, and then q = A p. Finds p·q and p·r.
  product
};
constexpr int stages_of(GridPass pass) { return pass == GridPass::product ? 2 : most_stages; }

namespace task {

// The grid's doubles. A caller's array has just the rank's cells, in the user's axes and in C order.

/// Finds the least and the most of a caller's array. A NaN counts as infinite.
struct FindRange {
  const CellGrid& grid;
  const double* values;
};
/// to = scale (from - shift). Finds the sum of that in three parts: by the two exact quanta, and the rest.
struct TakeField {
  const CellGrid& grid;
  const double* from;
  double* to;
  Factors scale;
  double shift = 0;
};
/// resistivity = scale / k
struct TakeCoefficient {
  const CellGrid& grid;
  const double* k;
  double scale;
};
/// Finds the sum of u.
struct SumSolution {
  const CellGrid& grid;
};
/// to = scale (u - mean). Finds the least and the most of that.
struct GiveSolution {
  const CellGrid& grid;
  double* to;
  double mean;
  Factors scale;
};
/// u = 0, and r = f - mean. Finds the squares of r.
struct StartFromZero {
  const CellGrid& grid;
  TwoParts mean;
};
/// r = f - mean - A u, from k itself and in twice the precision. Finds the squares of r, those of u times
/// the diagonal, the fourth powers of r, and the least and the most of u.
struct RefreshResidual {
  const CellGrid& grid;
  TwoParts mean;
};
/// Without the tuned kernels, finds the squares of f - mean - A u, and those of the summed sizes of its
/// terms.
struct CheckResidual {
  const CellGrid& grid;
  TwoParts mean;
};

// The grid's floats.

/// Stage 0 also does whatever it can of the later stages without ghosts. The last has the findings.
struct RunStage {
  const CellGrid& grid;
  GridPass pass;
  int stage = 0;
  float factor = 0;  ///< Of the correction, or beta.
  const LevelTransfer* transfer = nullptr;
  const float* coarse = nullptr;
};
/// u += alpha p, and r -= alpha q. Finds the squares of r, and the most of |u|.
struct Advance {
  const CellGrid& grid;
  double alpha;
};

// Graphs. `x` is the graph's x or its y.

/// b -= alpha product if there is an alpha, and then a sweep for A x = b from zero.
struct SweepForward {
  const SlicedGraph& graph;
  float* x;
  std::optional<float> alpha;
};
/// Writes the residual of that sweep into the stale half of x.
struct FindLeft {
  const SlicedGraph& graph;
  float* x;
};
struct SumChildren {
  const LevelTransfer& transfer;
  const float* fine;
  float* coarse;
};
/// Adds `factor` times the parents' values to x, and copies x to its stale half.
struct AddParents {
  const SlicedGraph& graph;
  float* x;
  const LevelTransfer& transfer;
  const float* coarse;
  float factor;
};
struct SweepBackward {
  const SlicedGraph& graph;
  float* x;
};
/// product = A x. Finds x·product and x·b.
struct Multiply {
  const SlicedGraph& graph;
};
/// Finds y·A y, y·product and y·b.
struct MeasureSecond {
  const SlicedGraph& graph;
};
/// x = of_x x + of_y y
struct Blend {
  const SlicedGraph& graph;
  float of_x;
  float of_y;
};
/// x from b, by the rows of `eliminate`.
struct SolveLast {
  const SlicedGraph& graph;
  const double* rows;
};

/// to[i] = from[places[i]]
template <class Value>
struct Pack {
  std::span<const NodeIndex> places;
  const Value* from;
  Value* to;
};
/// to[places[i]] = from[i]
template <class Value>
struct Unpack {
  std::span<const NodeIndex> places;
  const Value* from;
  Value* to;
};

// The set-up. The fine level is the grid, unless a graph is given.

/// Makes the links and the walls from the resistivity.
struct MakeLinks {
  const CellGrid& grid;
};
/// Labels the rank's own nodes. `laxity` is 1, or more to accept worse aggregates.
struct Aggregate {
  const CellGrid& grid;
  const NodeGraph* graph;
  float laxity;
  Aggregation& aggregation;
};
/// Sums the links between aggregates, and drops those that stronger ones bypass. The ghosts have labels.
struct Contract {
  const CellGrid& grid;
  const NodeGraph* graph;
  const Aggregation& aggregation;
  NodeGraph& coarse;
};
struct Slice {
  const CellGrid& grid;
  const NodeGraph& graph;
  SlicedGraph& sliced;
};
/// Without `coarse`, the aggregates' slots are their numbers.
struct Connect {
  const CellGrid& grid;
  const SlicedGraph* graph;
  const Aggregation& aggregation;
  const SlicedGraph* coarse;
  LevelTransfer& transfer;
};

}  // namespace task

using LevelTask =
    std::variant<task::FindRange, task::TakeField, task::TakeCoefficient, task::SumSolution,
                 task::GiveSolution, task::StartFromZero, task::RefreshResidual, task::CheckResidual,
                 task::RunStage, task::Advance, task::SweepForward, task::FindLeft, task::SumChildren,
                 task::AddParents, task::SweepBackward, task::Multiply, task::MeasureSecond, task::Blend,
                 task::SolveLast, task::Pack<float>, task::Pack<double>, task::Unpack<float>,
                 task::Unpack<double>, task::MakeLinks, task::Aggregate, task::Contract, task::Slice,
                 task::Connect>;

class Operations {
 public:
  virtual ~Operations() = default;

  /// Where the arrays of levels.hpp lie, and the callers' fields.
  virtual const MemorySpace& memory() const = 0;
  /// Counts its work into the region. The set-up's tasks may throw std::bad_alloc.
  virtual Yield run(const Region& region, const LevelTask& task) = 0;
};

using Backend = std::function<std::unique_ptr<Operations>()>;

Backend backend_for(const Target& target);

}  // namespace roofbeam::mg::aggregates
