#include "miniapps/mg/cuda/launcher.hpp"

#include <algorithm>
#include <stdexcept>

#include "miniapps/mg/step_work.hpp"

namespace roofbeam::mg::cuda {
namespace {

using Kind = kernel::Pointwise::Kind;

template <class... Kinds>
bool is_one_of(const Step& step) {
  return (std::holds_alternative<Kinds>(step) || ...);
}

bool is_pointwise(const Step& each) {
  using namespace step;
  return is_one_of<Combine, Add, Shift, Dot, Sum, Extremes, CopyIn, CopyOut>(each);
}

bool finds(const Step& each) {
  using namespace step;
  return is_one_of<ResidualSquares, NarrowResidual, Apply, Dot, Sum, Extremes, CopyOut, Balance,
                   PlainResidual>(each);
}

bool is_relocation(const Step& each) { return is_one_of<step::Relocate>(each); }

/// How many of the first steps one kernel takes.
std::size_t length_of_pass(const LevelPlan& level, std::span<const Step> steps) {
  if (const auto move = std::ranges::find_if(steps, is_relocation); move != steps.end()) {
    const bool is_whole = level.legs == LegPasses::whole;
    const auto* const start = std::get_if<step::Interpolate>(&steps.front());
    if (start != nullptr && !(start->adds && is_whole)) return 1;
    return is_whole ? steps.size() : move - steps.begin() + 1;
  }
  const Index pointwise = std::ranges::find_if_not(steps, is_pointwise) - steps.begin();
  return std::clamp<Index>(pointwise, 1, kernel::Pointwise::most_steps);
}

/// The kernel of a step that has one to itself.
struct OwnKernel {
  template <class Make>
  static StepKernel in_precision_of(const GridField& field, const Make& make) {
    return field.is_single() ? StepKernel(make(float{})) : StepKernel(make(double{}));
  }

  StepKernel operator()(const step::Zero& step) const {
    return in_precision_of(step.u,
                           [&]<class Real>(Real) { return kernel::Zero<Real>{view_of<Real>(step.u)}; });
  }
  StepKernel operator()(const step::Relax& step) const {
    return in_precision_of(step.u, [&]<class Real>(Real) {
      return kernel::Relax<Real>{level.equation<Real>(step.u, step.f), step.colour};
    });
  }
  StepKernel operator()(const step::Jacobi& step) const {
    return kernel::Jacobi{level.equation<double>(step.u, step.f), view_of<double>(step.to), step.weight};
  }
  StepKernel operator()(const step::Residual& step) const {
    return in_precision_of(step.u, [&]<class Real>(Real) {
      return kernel::Residual<Real>{level.equation<Real>(step.u, step.f), view_of<Real>(step.to), 1, false};
    });
  }
  StepKernel operator()(const step::ResidualSquares& step) const {
    return in_precision_of(step.u, [&]<class Real>(Real) {
      return kernel::Residual<Real>{level.equation<Real>(step.u, step.f), {}, 1, true};
    });
  }
  StepKernel operator()(const step::RestrictResidual& step) const {
    return in_precision_of(step.u, [&]<class Real>(Real) {
      return kernel::RestrictResidual<Real>{level.equation<Real>(step.u, step.f), level.restriction,
                                            view_of<Real>(step.coarse)};
    });
  }
  StepKernel operator()(const step::Restrict& step) const {
    return in_precision_of(step.fine, [&]<class Real>(Real) {
      return kernel::Restrict<Real>{view_of<Real>(step.fine), level.restriction, view_of<Real>(step.coarse)};
    });
  }
  StepKernel operator()(const step::Interpolate& step) const {
    return in_precision_of(step.fine, [&]<class Real>(Real) {
      return kernel::Interpolate<Real>{view_of<Real>(step.coarse), level.interpolation,
                                       view_of<Real>(step.fine), step.adds};
    });
  }
  StepKernel operator()(const step::Narrow& step) const {
    return kernel::Convert<double, float>{view_of<double>(step.from), view_of<float>(step.to), step.scale,
                                          false};
  }
  StepKernel operator()(const step::NarrowResidual& step) const {
    return kernel::Residual<double, float>{level.equation<double>(step.u, step.f), view_of<float>(step.to),
                                           step.scale, true};
  }
  StepKernel operator()(const step::Widen& step) const {
    return kernel::Convert<float, double>{view_of<float>(step.from), view_of<double>(step.to), step.scale,
                                          step.adds};
  }
  StepKernel operator()(const step::Apply& step) const {
    return kernel::Apply{level.op<double>(), view_of<double>(step.u), view_of<double>(step.to)};
  }
  StepKernel operator()(const step::Balance& step) const {
    kernel::Balance balance{
        level.op<double>(), {}, view_of<double>(step.f), view_of<double>(step.to), step.means};
    for (std::size_t i = 0; i < step.parts.size(); ++i) balance.parts.at(i) = view_of<double>(*step.parts[i]);
    return balance;
  }
  StepKernel operator()(const step::PlainResidual& step) const {
    return kernel::PlainResidual{level.equation<double>(step.u, step.f)};
  }
  template <class Other>
  StepKernel operator()(const Other& /*step*/) const {
    throw std::logic_error("no plan for a GPU has this step by itself");
  }

  const LevelView& level;
};

/// Appends a pointwise step to a list.
struct PointwiseList {
  void operator()(const step::Combine& step) { add(Kind::combine, step.x, step.y, {step.a, step.b}); }
  void operator()(const step::Add& step) { add(Kind::combine, step.x, step.y, {1, 1}); }
  void operator()(const step::Shift& step) { add(Kind::shift, step.from, step.to, {1, 1, step.amount}); }
  void operator()(const step::Dot& step) { add(Kind::dot, step.x, step.y); }
  void operator()(const step::Sum& step) { add(Kind::sum, step.x, step.x); }
  void operator()(const step::Extremes& step) { add(Kind::extremes, step.x, step.x); }
  void operator()(const step::CopyIn& step) {
    list.users = const_cast<double*>(step.from);  // It is only read.
    add(Kind::copy_in, step.to, step.to, {step.scale[0], step.scale[1]});
  }
  void operator()(const step::CopyOut& step) {
    list.users = step.to;
    add(Kind::copy_out, step.from, step.from, {step.scale[0], step.scale[1], step.mean});
  }
  template <class Other>
  void operator()(const Other& /*step*/) {}

  void add(Kind kind, const GridField& x, const GridField& y, const std::array<double, 3>& numbers = {}) {
    list.steps.at(list.count++) = {kind, view_of<double>(x), view_of<double>(y), numbers};
  }

  kernel::Pointwise list{};
};

StepKernel kernel_of(const LevelView& level, std::span<const Step> pass) {
  if (!is_pointwise(pass.front())) return std::visit(OwnKernel{level}, pass.front());
  PointwiseList maker;
  for (const Step& each : pass) std::visit(maker, each);
  maker.list.users_strides = level.strides;
  for (int axis = 0; axis < 3; ++axis)
    maker.list.users_origin -= level.layout.owned[axis].begin * level.strides[axis];
  return maker.list;
}

/// Those that the step writes or reads one by one.
Box cells_covered(const LevelView& level, const Step& any) {
  return std::visit(
      [&]<class Each>(const Each& each) {
        if constexpr (requires { each.depth; }) {
          return level.plan.grown(level.layout.owned, each.depth);
        } else if constexpr (requires { each.coarse; }) {
          return each.coarse.layout.owned;
        } else {
          return level.layout.owned;
        }
      },
      any);
}

Work work_of(const LevelView& level, std::span<const Step> pass) {
  StepWork per_cell(level.plan, false, pass);
  Work work;
  for (const Step& each : pass) {
    const Box box = cells_covered(level, each);
    Index cells = volume(box);
    if (const auto* const relax = std::get_if<step::Relax>(&each))
      cells = (cells + 1 - ((box[0].begin + box[1].begin + box[2].begin + relax->colour) & 1)) / 2;
    work += cells * per_cell.of_next(each);
  }
  return work;
}

}  // namespace

Findings Launcher::run(const Region& region, const LevelView& level, std::span<const Step> steps) {
  Findings all;
  while (!steps.empty()) {
    const std::span<const Step> pass = steps.first(length_of_pass(level.plan, steps));
    steps = steps.subspan(pass.size());
    region.count(work_of(level, pass));
    Findings found;
    if (const auto move = std::ranges::find_if(pass, is_relocation); move != pass.end()) {
      found = std::get<step::Relocate>(*move).to.is_single() ? run_leg<float>(level, pass)
                                                             : run_leg<double>(level, pass);
    } else {
      found = run_kernel(kernel_of(level, pass), cells_covered(level, pass.front()),
                         std::ranges::any_of(pass, finds));
    }
    (is_one_of<step::PlainResidual>(pass.front()) ? all.magnitudes : all.sum) += found.sum;
    all.products += found.products;
    all.include(found.least, found.most);
  }
  return all;
}

template <class Real>
Findings Launcher::run_leg(const LevelView& level, std::span<const Step> steps) {
  const auto& relax = std::get<step::Relax>(steps[1]);
  const Step& move = *std::ranges::find_if(steps, is_relocation);
  Leg<Real> leg{.equation = level.equation<Real>(relax.u, relax.f),
                .to = view_of<Real>(std::get<step::Relocate>(move).to),
                .stored = cells_of(level.layout.stored),
                .wanted = cells_of(&move == &steps.back() ? cells_covered(level, move) : level.layout.owned)};
  LegStart start = is_one_of<step::Zero>(steps.front()) ? LegStart::zero : LegStart::u;
  if (const auto* const correction = std::get_if<step::Interpolate>(&steps.front())) {
    start = LegStart::corrected_u;
    leg.coarse = view_of<Real>(correction->coarse);
    leg.stored_coarse = cells_of(correction->coarse.layout.stored);
  }
  if (is_one_of<step::ResidualSquares>(steps.back())) {
    const Index blocks = blocks_of_leg<Real>(leg.wanted, start, multiprocessors_);
    leg.findings = findings_.hold(findings_of_a_block * blocks);
    queue_leg(leg, start, LegFinish::squares, multiprocessors_);
    return fetch_findings(blocks);
  }
  const auto* const restriction = std::get_if<step::RestrictResidual>(&steps.back());
  if (restriction != nullptr) leg.coarse = view_of<Real>(restriction->coarse);
  queue_leg(leg, start, restriction != nullptr ? LegFinish::restriction : LegFinish::store, multiprocessors_);
  return {};
}

Findings Launcher::run_kernel(const StepKernel& kernel, const Box& cells, bool finds) {
  const int most_blocks = 8 * multiprocessors_;
  double* const room = finds ? findings_.hold(Index{findings_of_a_block} * most_blocks) : nullptr;
  const int blocks = queue_step(kernel, {cells_of(cells), most_blocks, room});
  return finds ? fetch_findings(blocks) : Findings();
}

Findings Launcher::fetch_findings(Index blocks) const {
  const std::vector<double> values = gpu::fetch(findings_.data(), findings_of_a_block * blocks);
  Findings found;
  for (Index block = 0; block < blocks; ++block) {
    const auto of = [&](Finding finding) { return values[static_cast<int>(finding) * blocks + block]; };
    found.sum += of(Finding::sum);
    found.products += of(Finding::products);
    found.include(of(Finding::least), of(Finding::most));
  }
  return found;
}

}  // namespace roofbeam::mg::cuda
