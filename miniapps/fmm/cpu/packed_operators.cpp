#include "miniapps/fmm/cpu/packed_operators.hpp"

#include "miniapps/fmm/plan/operators/far_images.hpp"

namespace roofbeam::fmm::cpu {
namespace {

std::unique_ptr<Translator> make_translator(const TranslatorSetup& setup, bool single) {
  if (setup.method.m2l == M2l::fft) return make_fft_translator(setup);
  if (setup.method.m2l == M2l::taylor) return make_taylor_translator(setup);
  return make_compressed_translator(setup, single);
}

}  // namespace

PackedOperators::PackedOperators(const Plan& plan, const Kernels& kernels) : harmonics(plan.method.degree()) {
  const Products& products = kernels.double_products;
  const SurfaceFit fit(products, harmonics, gauss_octant(plan.method.face_points()));
  translator = make_translator({kernels, plan.method, harmonics, fit}, plan.is_single());

  const Matrix shift = fit.shift_to_child();
  to_parent = {products, shift.transposed()};
  to_child.assign(products, shift.rows(), shift.columns(), [&](Index i, Index j) { return shift[i][j] / 2; });

  surface =
      Matrix(3, std::ssize(fit.points()), [&](Index axis, Index point) { return fit.points()[point][axis]; });
  const Matrix charges = fit.equivalent_charges();
  to_charges = {products, charges};
  from_potentials = {products, charges.transposed()};
  error_weights = fit.error_weights();
  if (plan.period) far_images = {products, fmm::far_images(products, fit)};
}

}  // namespace roofbeam::fmm::cpu
