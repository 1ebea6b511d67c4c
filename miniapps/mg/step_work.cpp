#include "miniapps/mg/step_work.hpp"

#include <algorithm>

#include "common/simd/careful_sum.hpp"

namespace roofbeam::mg {

struct StepWork::Formulas {
  Work operator()(const step::Zero& step) const {
    pass.reads_u_ = false;
    return {0, of({&step.u})};
  }

  /// Only the first of each colour meets new data. If there is none of the other colour, it also has to fetch
  /// the neighbours.
  Work operator()(const step::Relax& step) const {
    const Index read = 1 + (pass.reads_u_ ? 1 : 0) + (pass.half_sweeps_ == 1 ? 1 : 0) + operator_words();
    return {pass.variable_ ? 16 : 12, pass.half_sweeps_made_++ < 2 ? (read + 1) * step.u.value_bytes : 0};
  }

  Work operator()(const step::Relocate& step) const {
    const Work work{0, pass.half_sweeps_ > 0 ? 0 : 2 * step.to.value_bytes};
    std::ranges::replace(pass.cached_, &step.from, &step.to);
    return work;
  }

  Work operator()(const step::Jacobi& step) const { return residual(3, {&step.u, &step.f, &step.to}); }
  Work operator()(const step::Residual& step) const { return residual(0, {&step.u, &step.f, &step.to}); }
  Work operator()(const step::ResidualSquares& step) const { return residual(2, {&step.u, &step.f}); }
  Work operator()(const step::RestrictResidual& step) const {
    return restriction(step.coarse, residual(2, {&step.u, &step.f}));
  }
  Work operator()(const step::Restrict& step) const {
    return restriction(step.coarse, {2, of({&step.fine})});
  }

  Work operator()(const step::Interpolate& step) const {
    if (!step.adds) pass.reads_u_ = false;
    return {9, (step.adds ? 2 : 1) * of({&step.fine}) +
                   ceil_div(step.coarse.value_bytes, pass.level_.children())};
  }

  Work operator()(const step::Narrow& step) const { return {1, of({&step.from, &step.to})}; }
  Work operator()(const step::NarrowResidual& step) const {
    return residual(3, {&step.u, &step.f, &step.to});
  }
  Work operator()(const step::Widen& step) const {
    const Index times = step.adds ? 2 : 1;
    return keeping(step.to, {times, of({&step.from}) + times * of({&step.to})});
  }

  Work operator()(const step::Apply& step) const {
    return {pass.variable_ ? 19 : 13, of({&step.u, &step.to}) + of_words(face_words())};
  }
  Work operator()(const step::Combine& step) const { return {3, of({&step.x, &step.y, &step.y})}; }
  Work operator()(const step::Add& step) const { return {1, of({&step.x, &step.y, &step.y})}; }
  Work operator()(const step::Shift& step) const { return keeping(step.to, {1, of({&step.from, &step.to})}); }
  Work operator()(const step::Dot& step) const {
    return {2, &step.x == &step.y ? of({&step.x}) : of({&step.x, &step.y})};
  }
  Work operator()(const step::Sum& step) const { return {1, of({&step.x})}; }
  Work operator()(const step::Extremes& step) const { return {2, of({&step.x})}; }
  Work operator()(const step::CopyIn& step) const {
    return keeping(step.to, {2, double_bytes + of({&step.to})});
  }
  Work operator()(const step::CopyOut& step) const { return {3, double_bytes + of({&step.from})}; }

  Work operator()(const step::Balance& step) const {
    const Index parts = std::ssize(step.parts);
    return {(3 + 6 * parts) * CarefulSum::flops + 6 * parts * 2 + 1,
            parts * double_bytes + of({&step.f, &step.to}) + of_words(face_words())};
  }
  Work operator()(const step::PlainResidual& step) const {
    return {7 * 3 + 4, of({&step.u, &step.f}) + of_words(operator_words())};
  }
  Work operator()(const step::FaceMeans& step) const { return {4, of({&step.k, &step.to})}; }
  Work operator()(const step::AddFaces& step) const { return {2, of({&step.means}) + 3 * double_bytes}; }

  /// A field that is read and written is listed twice.
  Index of(std::initializer_list<const GridField*> fields) const {
    Index bytes = 0;
    for (const GridField* field : fields) {
      if (field != pass.cached_[0] && field != pass.cached_[1]) bytes += field->value_bytes;
    }
    return bytes;
  }
  Index face_words() const { return pass.variable_ ? 3 : 0; }
  Index operator_words() const { return pass.variable_ ? face_words() + 1 : 0; }
  Index of_words(Index words) const { return pass.half_sweeps_ > 0 ? 0 : words * double_bytes; }

  Work keeping(const GridField& field, const Work& work) const {
    pass.cached_ = {&field, pass.cached_[0]};
    return work;
  }
  /// With what is then done with it.
  Work residual(Index further_flops, std::initializer_list<const GridField*> fields) const {
    return {(pass.variable_ ? 14 : 11) + further_flops, of(fields) + of_words(operator_words())};
  }
  Work restriction(const GridField& coarse, const Work& per_child) const {
    return pass.level_.children() * per_child + Work{5, coarse.value_bytes};
  }

  StepWork& pass;
};

StepWork::StepWork(const LevelPlan& level, bool variable, std::span<const Step> steps)
    : level_(level), variable_(variable) {
  for (const Step& each : steps) {
    if (const auto* const relax = std::get_if<step::Relax>(&each)) {
      ++half_sweeps_;
      cached_ = {&relax->u, &relax->f};
    }
  }
}

Work StepWork::of_next(const Step& step) { return std::visit(Formulas{*this}, step); }

}  // namespace roofbeam::mg
