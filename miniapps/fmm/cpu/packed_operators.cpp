#include "miniapps/fmm/cpu/packed_operators.hpp"

#include "miniapps/fmm/plan/operators/far_images.hpp"

namespace roofbeam::fmm::cpu {
namespace {

Translators make_translators(const TranslatorSetup& setup, const Plan& plan) {
  if (setup.method.m2l == M2l::fft) return {make_fft_translator(setup), nullptr};
  if (setup.method.m2l == M2l::taylor) return {make_taylor_translator(setup), nullptr};
  return make_compressed_translators(setup, plan.is_single(), plan.top_levels_in_double() > 0);
}

}  // namespace

PackedOperators::PackedOperators(const Plan& plan, const Kernels& kernels) : harmonics(plan.method.degree()) {
  const Products& products = kernels.double_products;
  const SurfaceFit fit(products, harmonics, gauss_octant(plan.method.face_points()));
  translators = make_translators({kernels, plan.method, harmonics, fit}, plan);
  if (plan.period) far_images = {products, fmm::far_images(fit)};
  surface =
      Matrix(3, std::ssize(fit.points()), [&](Index axis, Index point) { return fit.points()[point][axis]; });
#pragma omp parallel sections
  {
#pragma omp section
    {
      const Matrix shift = fit.shift_to_child();
      to_parent.assign(products, shift.columns(), shift.rows(),
                       [&](Index i, Index j) { return shift[j][i]; });
      to_child.assign(products, shift.rows(), shift.columns(),
                      [&](Index i, Index j) { return shift[i][j] / 2; });
    }
#pragma omp section
    {
      const Matrix charges = fit.equivalent_charges();
      to_charges = {products, charges};
      from_potentials.assign(products, charges.columns(), charges.rows(),
                             [&](Index i, Index j) { return charges[j][i]; });
      error_weights = fit.error_weights();
    }
  }
}

}  // namespace roofbeam::fmm::cpu
