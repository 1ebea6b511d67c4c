#include "miniapps/mg/cpu/stages.hpp"

#include <algorithm>

#include "miniapps/mg/cpu/flux_balance.hpp"
#include "miniapps/mg/cpu/plain_residual.hpp"
#include "miniapps/mg/step_work.hpp"

namespace roofbeam::mg::cpu {
namespace {

/// How far from its row a stage reads.
constexpr Index pointwise = 0;
constexpr Index neighbours = 1;

std::span<std::byte> bytes_of(const GridField& field, Rows rows) {
  const FieldLayout& layout = field.layout;
  return {values_of<std::byte>(field.values) + layout.row(rows.x, rows.y.begin) * field.value_bytes,
          static_cast<std::size_t>(rows.y.size() * layout.row_pitch * field.value_bytes)};
}

/// What a half sweep prefetches: a field, from some way ahead of the sweep's own place in the next block.
struct Upcoming {
  const GridField* field = nullptr;
  Index lead = 0;

  const void* after(const std::array<Index, 2>& to_next_block) const {
    if (field == nullptr) return nullptr;
    const FieldLayout& layout = field->layout;
    const Index ahead = lead + to_next_block[0] * layout.plane_pitch + to_next_block[1] * layout.row_pitch;
    if (ahead < 0 || ahead >= layout.size) return nullptr;
    return values_of<std::byte>(field->values) + ahead * field->value_bytes;
  }
};

/// Is called for the steps of one pass in their order.
class StageMaker {
 public:
  StageMaker(const LevelTables& level, const KernelSets& kernels, std::span<const Step> steps)
      : level_(level),
        stencil_(level.outer_stencil ? *level.outer_stencil : level.stencil),
        owned_(level.layout.owned),
        kernels_(level.stencil.variable ? kernels.variable : kernels.constant),
        single_kernels_(kernels.single),
        work_(level.plan, level.stencil.variable, steps) {}

  RowStage stage_of(const Step& step) {
    per_cell_ = work_.of_next(step);
    RowStage stage = std::visit(*this, step);
    stage.has_singles = has_singles_;
    return stage;
  }

  RowStage operator()(const step::Zero& step) {
    return over(grown(step.depth), pointwise, [&u = step.u](Rows rows, SweepState& /*state*/) {
      std::ranges::fill(bytes_of(u, rows), std::byte{});
    });
  }

  RowStage operator()(const step::Relax& step) {
    const Box box = grown(step.depth);
    const int number = half_sweeps_made_++;
    return {box[0], box[1], neighbours, per_cell_,
            [per_cell = per_cell_, sweep = cycle_kernels(step.u).sweep, equation = equation_of(step),
             colour = step.colour, upcoming = upcoming_for(step, number),
             z = box[2]](Rows rows, SweepState& state) {
              sweep(equation, colour, upcoming.after(state.to_next_block), rows);
              const bool starts_in_colour = ((rows.x + rows.y.begin + z.begin + colour) & 1) == 0;
              state.work += (rows.y.size() * z.size() + (starts_in_colour ? 1 : 0)) / 2 * per_cell;
            }};
  }

  RowStage operator()(const step::Relocate& step) const {
    return over(grown(step.depth), pointwise, [&step](Rows rows, SweepState& /*state*/) {
      std::ranges::copy(bytes_of(step.from, rows), bytes_of(step.to, rows).begin());
    });
  }

  RowStage operator()(const step::Jacobi& step) const {
    return over(owned_, neighbours,
                [&step, jacobi = kernels_.jacobi, equation = equation_of(step)](
                    Rows rows, SweepState& /*state*/) { jacobi(equation, step.weight, step.to, rows); });
  }

  RowStage operator()(const step::Residual& step) {
    return over(owned_, neighbours,
                [&step, residual = cycle_kernels(step.u).residual, equation = equation_of(step)](
                    Rows rows, SweepState& /*state*/) { residual(equation, step.to, rows); });
  }

  RowStage operator()(const step::ResidualSquares& step) {
    return over(owned_, neighbours,
                [squares = cycle_kernels(step.u).residual_squares, equation = equation_of(step)](
                    Rows rows, SweepState& state) { state.found.products += squares(equation, rows); });
  }

  RowStage operator()(const step::RestrictResidual& step) {
    return over_image(step.coarse,
                      [&step, kernel = cycle_kernels(step.u).restrict_residual, equation = equation_of(step),
                       &transfer = level_.restriction](Rows rows, SweepState& state) {
                        kernel(equation, transfer, step.coarse, rows, state.scratch);
                      });
  }

  RowStage operator()(const step::Restrict& step) {
    std::shared_ptr<const GridTransfer> of_faces;
    if (step.sampling != std::array<Weighting, 3>{})
      of_faces = std::make_shared<GridTransfer>(level_.make_restriction(step.sampling));
    return over_image(step.coarse, [&step, kernel = cycle_kernels(step.fine).restrict_field, of_faces,
                                    &usual = level_.restriction](Rows rows, SweepState& state) {
      kernel(step.fine, of_faces ? *of_faces : usual, step.coarse, rows, state.scratch);
    });
  }

  RowStage operator()(const step::Interpolate& step) {
    return over(grown(step.depth), pointwise,
                [&step, kernel = cycle_kernels(step.fine).interpolate, &transfer = level_.interpolation](
                    Rows rows, SweepState& state) {
                  kernel(step.coarse, transfer, step.adds, step.fine, rows, state.scratch);
                });
  }

  RowStage operator()(const step::Narrow& step) {
    has_singles_ = true;
    return over(owned_, pointwise,
                [&step, narrow = kernels_.narrow](Rows rows, SweepState& /*state*/) { narrow(step, rows); });
  }

  RowStage operator()(const step::NarrowResidual& step) {
    has_singles_ = true;
    return over(owned_, neighbours,
                [&step, narrow = kernels_.narrow_residual, &stencil = stencil_](
                    Rows rows, SweepState& state) { state.found.products += narrow(stencil, step, rows); });
  }

  RowStage operator()(const step::Widen& step) {
    has_singles_ = true;
    return over(grown(step.depth), pointwise,
                [&step, widen = kernels_.widen](Rows rows, SweepState& /*state*/) { widen(step, rows); });
  }

  RowStage operator()(const step::Apply& step) const {
    return over(owned_, neighbours,
                [&step, apply = kernels_.apply, &stencil = stencil_](Rows rows, SweepState& state) {
                  state.found.products += apply(stencil, step.u, step.to, rows);
                });
  }

  RowStage operator()(const step::Combine& step) const { return combination(step); }
  RowStage operator()(const step::Add& step) const { return combination({1, step.x, 1, step.y}); }

  RowStage operator()(const step::Shift& step) {
    return over(owned_, pointwise,
                [&step, shift = kernels_.shift, &stencil = stencil_](Rows rows, SweepState& /*state*/) {
                  shift(stencil, step, rows);
                });
  }

  RowStage operator()(const step::Dot& step) const {
    return over(owned_, pointwise,
                [&step, dot = kernels_.dot, &stencil = stencil_](Rows rows, SweepState& state) {
                  state.found.products += dot(stencil, step.x, step.y, rows);
                });
  }

  RowStage operator()(const step::Sum& step) const {
    return over(owned_, pointwise,
                [&step, sum = kernels_.sum, &stencil = stencil_](Rows rows, SweepState& state) {
                  state.sum += sum(stencil, step.x, rows);
                });
  }

  RowStage operator()(const step::CopyIn& step) {
    return over(owned_, pointwise,
                [&step, copy = kernels_.copy_in, &level = level_](Rows rows, SweepState& /*state*/) {
                  copy(step, level.strides, rows);
                });
  }

  RowStage operator()(const step::CopyOut& step) const {
    return over(owned_, pointwise,
                [&step, copy = kernels_.copy_out, &level = level_](Rows rows, SweepState& state) {
                  copy(step, level.strides, level.blocking.streams_out, rows, state.scratch, state.found);
                });
  }

  // The rest are rare, and go a cell at a time.

  RowStage operator()(const step::Extremes& step) const {
    return over_cells(pointwise, [&step](const Shape& cell, SweepState& state) {
      const double value = step.x.at(cell);
      state.found.include(value, std::isnan(value) ? HUGE_VAL : value);
    });
  }

  RowStage operator()(const step::Balance& step) const {
    return over_cells(neighbours, [&step, &level = level_](const Shape& cell, SweepState& state) {
      CarefulSum net;
      for (const double term : {step.f.at(cell), -step.means[0], -step.means[1]}) net.add(term);
      add_inflow(level.stencil, level.plan, step.parts, cell, net);
      state.sum += step.to.at(cell) = net.value();
    });
  }

  RowStage operator()(const step::PlainResidual& step) const {
    return over(owned_, neighbours,
                [&step, &plan = level_.plan, &stencil = stencil_](Rows rows, SweepState& state) {
                  for (Index y = rows.y.begin; y < rows.y.end; ++y)
                    add_plain_residual(plan, stencil, step, rows.x, y, state.found);
                });
  }

  RowStage operator()(const step::FaceMeans& step) const {
    return over_cells(
        neighbours, [&step, &along = level_.plan.axes[step.axis]](const Shape& cell, SweepState& /*state*/) {
          const Shape other = next_to(cell, step.axis, step.side);
          const double k = step.k.at(cell);
          step.to.at(cell) = along.is_beyond_wall(other[step.axis]) ? wall_factor(along.grid.boundary) * k
                                                                    : 2 / (1 / k + 1 / step.k.at(other));
        });
  }

  RowStage operator()(const step::AddFaces& step) const {
    const GridField& faces = stencil_.low_faces[step.axis];
    const GridField& diagonal = stencil_.diagonal;
    return over_cells(pointwise,
                      [&, unit = stencil_.couplings[step.axis], &along = level_.plan.axes[step.axis]](
                          const Shape& cell, SweepState& /*state*/) {
                        const double coupling = unit * step.means.at(cell);
                        diagonal.at(cell) += coupling;
                        if (step.side < 0) {
                          faces.at(cell) = coupling;
                        } else if (along.is_beyond_wall(cell[step.axis] + 1)) {
                          faces.at(next_to(cell, step.axis, 1)) = coupling;
                        }
                      });
  }

 private:
  const CycleKernels& cycle_kernels(const GridField& field) {
    has_singles_ |= field.is_single();
    return field.is_single() ? single_kernels_ : kernels_;
  }

  Box grown(const Shape& depth) const { return level_.plan.grown(owned_, depth); }

  template <class AnyStep>
  Equation equation_of(const AnyStep& step) const {
    return {level_.stencil_for(step.u), step.u, step.f};
  }

  /// In a fused leg, the first four half sweeps each prefetch a quarter of the next block's u and f.
  Upcoming upcoming_for(const step::Relax& step, int number) const {
    if (work_.half_sweeps() == 1 || number >= 4) return {};
    const FieldLayout& layout = level_.layout;
    const bool of_u = number < 2;
    const Index lead = number + (of_u ? 1 : 0);  // Of the first sweep over this one, and of u over that.
    return {of_u ? &step.u : &step.f,
            lead * (layout.plane_pitch + layout.row_pitch) + number % 2 * layout.row_pitch / 2};
  }

  template <class Kernel>
  RowStage over(const Box& box, Index reach, Kernel kernel) const {
    return {box[0], box[1], reach, per_cell_,
            [per_row = box[2].size() * per_cell_, kernel](Rows rows, SweepState& state) {
              kernel(rows, state);
              state.work += rows.y.size() * per_row;
            }};
  }

  template <class Visit>
  RowStage over_cells(Index reach, Visit visit) const {
    return over(owned_, reach, [visit, z = owned_[2]](Rows rows, SweepState& state) {
      for_each_cell({Range{rows.x, rows.x + 1}, rows.y, z}, [&](const Shape& cell) { visit(cell, state); });
    });
  }

  /// A coarse row is made when the wavefront reaches its middle fine row. It reads two rows beyond that.
  template <class Kernel>
  RowStage over_image(const GridField& coarse, const Kernel& kernel) const {
    const Index x_step = level_.plan.axes[0].coarsens ? 2 : 1;
    const Index y_step = level_.plan.axes[1].coarsens ? 2 : 1;
    return {owned_[0], owned_[1], 2, per_cell_,
            [=, per_row = coarse.layout.owned[2].size() * per_cell_](Rows fine, SweepState& state) {
              if (fine.x % x_step != 0) return;
              const Rows rows{fine.x / x_step,
                              {ceil_div(fine.y.begin, y_step), ceil_div(fine.y.end, y_step)}};
              kernel(rows, state);
              state.work += rows.y.size() * per_row;
            }};
  }

  RowStage combination(const step::Combine& step) const {
    return over(owned_, pointwise, [step, combine = kernels_.combine](Rows rows, SweepState& /*state*/) {
      combine(step.a, step.x, step.b, step.y, rows);
    });
  }

  const LevelTables& level_;
  const Stencil& stencil_;  ///< In double, if the level has any such fields.
  const Box& owned_;
  const Kernels& kernels_;
  const CycleKernels& single_kernels_;
  StepWork work_;
  Work per_cell_;  ///< Of the step at hand.
  bool has_singles_ = false;
  int half_sweeps_made_ = 0;
};

}  // namespace

void make_stages(const LevelTables& level, const KernelSets& kernels, std::span<const Step> steps,
                 std::vector<RowStage>& stages) {
  StageMaker maker(level, kernels, steps);
  stages.clear();
  for (const Step& each : steps) stages.push_back(maker.stage_of(each));
}

}  // namespace roofbeam::mg::cpu
