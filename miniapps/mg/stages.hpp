#pragma once

#include "miniapps/mg/wavefront.hpp"

namespace roofbeam::mg {

/// Makes the stages of one level: each a kernel, the cells that it covers, and the work that it counts.
/// A `depth` is how many layers of ghosts a stage also does. `words` is the memory traffic for each cell,
/// apart from the coefficients, and is zero where an earlier stage of the pass has the data in cache.
class Stages {
 public:
  Stages(const LevelPlan& plan, const Layout& layout, const Stencil& stencil, const Kernels& kernels)
      : plan_(plan), owned_(layout.owned), stencil_(stencil), kernels_(kernels) {}

  Stage zero(const Field& u, const Shape& depth, Index words) const;
  Stage sweep(const Field& u, const Field& f, int colour, const Shape& depth, Index words,
              const double* upcoming = nullptr) const;
  Stage jacobi(const Field& u, const Field& f, double weight, const Field& to) const;
  Stage residual(const Field& u, const Field& f, const Field& to) const;
  Stage residual_squares(const Field& u, const Field& f, Index words) const;
  Stage apply(const Field& u, const Field& to) const;
  Stage restrict_residual(const Field& u, const Field& f, const GridTransfer& transfer,
                          const Field& coarse) const;
  Stage restrict_field(const Field& fine, const GridTransfer& transfer, const Field& coarse) const;
  Stage interpolate(const Field& coarse, const GridTransfer& transfer, bool keep, const Field& fine,
                    const Shape& depth, Index words) const;
  /// y = a x + b y
  Stage combine(double a, const Field& x, double b, const Field& y) const;
  Stage dot(const Field& x, const Field& y) const;

 private:
  Box grown(const Shape& depth) const;
  Work stencil_work(Index further_flops, Index words) const;
  Index children() const;
  template <class Kernel>
  static Stage over(const Box& box, Work per_cell, Kernel kernel);
  template <class Kernel>
  Stage over_image(const Field& coarse, Work per_cell, Kernel kernel) const;

  const LevelPlan& plan_;
  Box owned_;
  const Stencil& stencil_;
  const Kernels& kernels_;
};

}  // namespace roofbeam::mg
