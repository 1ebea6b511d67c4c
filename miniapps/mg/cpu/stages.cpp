#include "miniapps/mg/cpu/stages.hpp"

#include <algorithm>

#include "miniapps/mg/cpu/flux_balance.hpp"
#include "miniapps/mg/cpu/pass_traffic.hpp"
#include "miniapps/mg/cpu/plain_residual.hpp"

namespace roofbeam::mg::cpu {
namespace {

/// How far from its row a stage reads.
constexpr Index pointwise = 0;
constexpr Index neighbours = 1;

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
        traffic_(level.stencil, steps) {}

  RowStage operator()(const step::Zero& step) {
    traffic_.overwrite_u();
    return over(grown(step.depth), pointwise, {0, traffic_.of({&step.u})},
                [&u = step.u](Rows rows, SweepState& /*state*/) {
                  std::fill_n(
                      values_of<std::byte>(u.values) + u.layout.row(rows.x, rows.y.begin) * u.value_bytes,
                      rows.y.size() * u.layout.row_pitch * u.value_bytes, std::byte{});
                });
  }

  RowStage operator()(const step::Relax& step) {
    const Box box = grown(step.depth);
    const int number = half_sweeps_made_++;
    const Work per_cell{kernels_.flops.sweep, traffic_.of_half_sweep(number)};
    return {
        box[0], box[1], neighbours, per_cell,
        [per_cell, sweep = cycle_kernels(step.u).sweep, equation = equation_of(step), colour = step.colour,
         upcoming = upcoming_for(step, number), z = box[2]](Rows rows, SweepState& state) {
          sweep(equation, colour, upcoming.after(state.to_next_block), rows);
          const bool starts_in_colour = ((rows.x + rows.y.begin + z.begin + colour) & 1) == 0;
          state.work += (rows.y.size() * z.size() + (starts_in_colour ? 1 : 0)) / 2 * per_cell;
        }};
  }

  RowStage operator()(const step::Jacobi& step) const {
    return over(owned_, neighbours, with_residual(3, {&step.u, &step.f, &step.to}),
                [&step, jacobi = kernels_.jacobi, equation = equation_of(step)](
                    Rows rows, SweepState& /*state*/) { jacobi(equation, step.weight, step.to, rows); });
  }

  RowStage operator()(const step::Residual& step) {
    return over(owned_, neighbours, with_residual(0, {&step.u, &step.f, &step.to}),
                [&step, residual = cycle_kernels(step.u).residual, equation = equation_of(step)](
                    Rows rows, SweepState& /*state*/) { residual(equation, step.to, rows); });
  }

  RowStage operator()(const step::ResidualSquares& step) {
    return over(owned_, neighbours, with_residual(2, {&step.u, &step.f}),
                [squares = cycle_kernels(step.u).residual_squares, equation = equation_of(step)](
                    Rows rows, SweepState& state) { state.found.products += squares(equation, rows); });
  }

  RowStage operator()(const step::RestrictResidual& step) {
    return over_image(step.coarse, with_residual(2, {&step.u, &step.f}),
                      [&step, kernel = cycle_kernels(step.u).restrict_residual, equation = equation_of(step),
                       &transfer = level_.restriction](Rows rows, SweepState& state) {
                        kernel(equation, transfer, step.coarse, rows, state.scratch);
                      });
  }

  RowStage operator()(const step::Restrict& step) {
    std::shared_ptr<const GridTransfer> of_faces;
    if (step.sampling != std::array<Weighting, 3>{})
      of_faces = std::make_shared<GridTransfer>(level_.make_restriction(step.sampling));
    return over_image(step.coarse, {2, traffic_.of({&step.fine})},
                      [&step, kernel = cycle_kernels(step.fine).restrict_field, of_faces,
                       &usual = level_.restriction](Rows rows, SweepState& state) {
                        kernel(step.fine, of_faces ? *of_faces : usual, step.coarse, rows, state.scratch);
                      });
  }

  RowStage operator()(const step::Interpolate& step) {
    if (!step.adds) traffic_.overwrite_u();
    const Index bytes =
        (step.adds ? 2 : 1) * traffic_.of({&step.fine}) + ceil_div(step.coarse.value_bytes, children());
    return over(grown(step.depth), pointwise, {9, bytes},
                [&step, kernel = cycle_kernels(step.fine).interpolate, &transfer = level_.interpolation](
                    Rows rows, SweepState& state) {
                  kernel(step.coarse, transfer, step.adds, step.fine, rows, state.scratch);
                });
  }

  RowStage operator()(const step::Narrow& step) {
    has_singles_ = true;
    return over(owned_, pointwise, {1, traffic_.of({&step.from, &step.to})},
                [&step, narrow = kernels_.narrow](Rows rows, SweepState& /*state*/) { narrow(step, rows); });
  }

  RowStage operator()(const step::NarrowResidual& step) {
    has_singles_ = true;
    return over(owned_, neighbours, with_residual(3, {&step.u, &step.f, &step.to}),
                [&step, narrow = kernels_.narrow_residual, &stencil = stencil_](
                    Rows rows, SweepState& state) { state.found.products += narrow(stencil, step, rows); });
  }

  RowStage operator()(const step::Widen& step) {
    has_singles_ = true;
    const Work per_cell{step.adds ? 2 : 1,
                        traffic_.of({&step.from}) + (step.adds ? 2 : 1) * traffic_.of({&step.to})};
    traffic_.keep_in_cache(step.to);
    return over(grown(step.depth), pointwise, per_cell,
                [&step, widen = kernels_.widen](Rows rows, SweepState& /*state*/) { widen(step, rows); });
  }

  RowStage operator()(const step::Apply& step) const {
    return over(owned_, neighbours,
                {kernels_.flops.apply, traffic_.of({&step.u, &step.to}) + traffic_.of_faces()},
                [&step, apply = kernels_.apply, &stencil = stencil_](Rows rows, SweepState& state) {
                  state.found.products += apply(stencil, step.u, step.to, rows);
                });
  }

  RowStage operator()(const step::Combine& step) const { return combination(step, 3); }
  RowStage operator()(const step::Add& step) const { return combination({1, step.x, 1, step.y}, 1); }

  RowStage operator()(const step::Shift& step) {
    const Work per_cell{1, traffic_.of({&step.from, &step.to})};
    traffic_.keep_in_cache(step.to);
    return over(owned_, pointwise, per_cell,
                [&step, shift = kernels_.shift, &stencil = stencil_](Rows rows, SweepState& /*state*/) {
                  shift(stencil, step, rows);
                });
  }

  RowStage operator()(const step::Dot& step) const {
    const Index bytes = &step.x == &step.y ? traffic_.of({&step.x}) : traffic_.of({&step.x, &step.y});
    return over(owned_, pointwise, {2, bytes},
                [&step, dot = kernels_.dot, &stencil = stencil_](Rows rows, SweepState& state) {
                  state.found.products += dot(stencil, step.x, step.y, rows);
                });
  }

  RowStage operator()(const step::Sum& step) const {
    return over(owned_, pointwise, {1, traffic_.of({&step.x})},
                [&step, sum = kernels_.sum, &stencil = stencil_](Rows rows, SweepState& state) {
                  state.sum += sum(stencil, step.x, rows);
                });
  }

  RowStage operator()(const step::CopyIn& step) {
    const Work per_cell{2, double_bytes + traffic_.of({&step.to})};
    traffic_.keep_in_cache(step.to);
    return over(owned_, pointwise, per_cell,
                [&step, copy = kernels_.copy_in, &level = level_](Rows rows, SweepState& /*state*/) {
                  copy(step, level.strides, rows);
                });
  }

  RowStage operator()(const step::CopyOut& step) const {
    return over(owned_, pointwise, {3, double_bytes + traffic_.of({&step.from})},
                [&step, copy = kernels_.copy_out, &level = level_](Rows rows, SweepState& state) {
                  copy(step, level.strides, level.blocking.streams_out, rows, state.scratch, state.found);
                });
  }

  // The rest are rare, and go a cell at a time.

  RowStage operator()(const step::Extremes& step) const {
    return over_cells(pointwise, {2, traffic_.of({&step.x})}, [&step](const Shape& cell, SweepState& state) {
      const double value = step.x.at(cell);
      state.found.include(value, std::isnan(value) ? HUGE_VAL : value);
    });
  }

  RowStage operator()(const step::Balance& step) const {
    const Index parts = std::ssize(step.parts);
    const Work per_cell{(3 + 6 * parts) * CarefulSum::flops + 6 * parts * 2 + 1,
                        parts * double_bytes + traffic_.of({&step.f, &step.to}) + traffic_.of_faces()};
    return over_cells(neighbours, per_cell, [&step, &level = level_](const Shape& cell, SweepState& state) {
      CarefulSum net;
      for (const double term : {step.f.at(cell), -step.means[0], -step.means[1]}) net.add(term);
      add_inflow(level.stencil, level.plan, step.parts, cell, net);
      state.sum += step.to.at(cell) = net.value();
    });
  }

  RowStage operator()(const step::PlainResidual& step) const {
    const Work per_cell{plain_residual_flops, traffic_.of({&step.u, &step.f}) + traffic_.of_operator()};
    return over(owned_, neighbours, per_cell,
                [&step, &plan = level_.plan, &stencil = stencil_](Rows rows, SweepState& state) {
                  for (Index y = rows.y.begin; y < rows.y.end; ++y)
                    add_plain_residual(plan, stencil, step, rows.x, y, state.found);
                });
  }

  RowStage operator()(const step::FaceMeans& step) const {
    return over_cells(
        neighbours, {4, traffic_.of({&step.k, &step.to})},
        [&step, &along = level_.plan.axes[step.axis]](const Shape& cell, SweepState& /*state*/) {
          const Shape other = next_to(cell, step.axis, step.side);
          const double k = step.k.at(cell);
          step.to.at(cell) = along.is_beyond_wall(other[step.axis]) ? wall_factor(along.grid.boundary) * k
                                                                    : 2 / (1 / k + 1 / step.k.at(other));
        });
  }

  RowStage operator()(const step::AddFaces& step) const {
    const GridField& faces = stencil_.low_faces[step.axis];
    const GridField& diagonal = stencil_.diagonal;
    return over_cells(pointwise, {2, traffic_.of({&step.means, &diagonal, &diagonal, &faces})},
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

  bool has_singles() const { return has_singles_; }

 private:
  const CycleKernels& cycle_kernels(const GridField& field) {
    has_singles_ |= field.is_single();
    return field.is_single() ? single_kernels_ : kernels_;
  }

  Box grown(const Shape& depth) const {
    const auto& axes = level_.plan.axes;
    return {axes[0].grown(owned_[0], depth[0]), axes[1].grown(owned_[1], depth[1]),
            axes[2].grown(owned_[2], depth[2])};
  }
  Index children() const { return Index{1} << std::ranges::count_if(level_.plan.axes, &LevelAxis::coarsens); }

  template <class AnyStep>
  Equation equation_of(const AnyStep& step) const {
    return {level_.stencil_for(step.u), step.u, step.f};
  }

  /// A residual, and what is then done with it.
  Work with_residual(Index further_flops, std::initializer_list<const GridField*> fields) const {
    return {kernels_.flops.residual + further_flops, traffic_.of(fields) + traffic_.of_operator()};
  }

  /// In a fused leg, the first four half sweeps each prefetch a quarter of the next block's u and f.
  Upcoming upcoming_for(const step::Relax& step, int number) const {
    if (traffic_.half_sweeps() == 1 || number >= 4) return {};
    const FieldLayout& layout = level_.layout;
    const bool of_u = number < 2;
    const Index lead = number + (of_u ? 1 : 0);  // Of the first sweep over this one, and of u over that.
    return {of_u ? &step.u : &step.f,
            lead * (layout.plane_pitch + layout.row_pitch) + number % 2 * layout.row_pitch / 2};
  }

  template <class Kernel>
  static RowStage over(const Box& box, Index reach, Work per_cell, Kernel kernel) {
    return {box[0], box[1], reach, per_cell,
            [per_row = box[2].size() * per_cell, kernel](Rows rows, SweepState& state) {
              kernel(rows, state);
              state.work += rows.y.size() * per_row;
            }};
  }

  template <class Visit>
  RowStage over_cells(Index reach, Work per_cell, Visit visit) const {
    return over(owned_, reach, per_cell, [visit, z = owned_[2]](Rows rows, SweepState& state) {
      for_each_cell({Range{rows.x, rows.x + 1}, rows.y, z}, [&](const Shape& cell) { visit(cell, state); });
    });
  }

  /// A coarse row is made when the wavefront reaches its middle fine row. It reads two rows beyond that.
  template <class Kernel>
  RowStage over_image(const GridField& coarse, Work per_child, const Kernel& kernel) const {
    const Index x_step = level_.plan.axes[0].coarsens ? 2 : 1;
    const Index y_step = level_.plan.axes[1].coarsens ? 2 : 1;
    const Work per_cell = children() * per_child + Work{5, coarse.value_bytes};
    return {owned_[0], owned_[1], 2, per_cell,
            [=, per_row = coarse.layout.owned[2].size() * per_cell](Rows fine, SweepState& state) {
              if (fine.x % x_step != 0) return;
              const Rows rows{fine.x / x_step,
                              {ceil_div(fine.y.begin, y_step), ceil_div(fine.y.end, y_step)}};
              kernel(rows, state);
              state.work += rows.y.size() * per_row;
            }};
  }

  RowStage combination(const step::Combine& step, Index flops) const {
    return over(owned_, pointwise, {flops, traffic_.of({&step.x, &step.y, &step.y})},
                [step, combine = kernels_.combine](Rows rows, SweepState& /*state*/) {
                  combine(step.a, step.x, step.b, step.y, rows);
                });
  }

  const LevelTables& level_;
  const Stencil& stencil_;  ///< In double, if the level has any such fields.
  const Box& owned_;
  const Kernels& kernels_;
  const CycleKernels& single_kernels_;
  PassTraffic traffic_;
  bool has_singles_ = false;
  int half_sweeps_made_ = 0;
};

}  // namespace

void make_stages(const LevelTables& level, const KernelSets& kernels, std::span<const Step> steps,
                 std::vector<RowStage>& stages) {
  StageMaker maker(level, kernels, steps);
  stages.clear();
  for (const Step& each : steps) {
    stages.push_back(std::visit(maker, each));
    stages.back().has_singles = maker.has_singles();
  }
}

}  // namespace roofbeam::mg::cpu
