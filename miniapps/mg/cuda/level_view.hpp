#pragma once

// One rank's part of a level, in the words of the kernels.

#include "common/gpu/table.hpp"
#include "miniapps/mg/backend.hpp"
#include "miniapps/mg/cuda/kernels.hpp"

namespace roofbeam::mg::cuda {

inline Cells cells_of(const Box& box) {
  const auto span = [](Range range) { return Span{to_int(range.begin), to_int(range.end)}; };
  return {span(box[0]), span(box[1]), span(box[2])};
}

template <class Real>
Field<Real> view_of(const GridField& field) {
  const FieldLayout& layout = field.layout;
  return {values_of<Real>(field.values), layout.origin - layout.first_pair, layout.plane_pitch,
          to_int(layout.row_pitch), to_int(layout.half_pitch)};
}

class LevelView {
 public:
  LevelView(const Plan& whole, std::size_t index, const Shape& position);

  template <class Real>
  const LevelOperator<Real>& op() const {
    return std::get<LevelOperator<Real>>(operators_);
  }
  template <class Real>
  Equation<Real> equation(const GridField& u, const GridField& f) const {
    return {op<Real>(), view_of<Real>(u), view_of<Real>(f)};
  }

  const LevelPlan& plan;
  FieldLayout layout;
  Shape strides;  ///< In the user's array.
  Transfer restriction;
  Transfer interpolation;

 private:
  Transfer upload(const Weights& weights);

  std::tuple<LevelOperator<float>, LevelOperator<double>> operators_;
  std::vector<gpu::Table<Taps>> taps_;
};

}  // namespace roofbeam::mg::cuda
