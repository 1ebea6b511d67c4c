#include "miniapps/fmm/cpu/packed_operators.hpp"

#include "miniapps/fmm/cpu/teams.hpp"
#include "miniapps/fmm/plan/operators/far_images.hpp"

namespace roofbeam::fmm::cpu {

PackedOperators::PackedOperators(const Plan& plan, const Kernels& kernels, const TableMaker& make_table)
    : harmonics(plan.method.degree()) {
  const Products& products = kernels.double_products;
  const std::vector<Position> points = with_mirror_images(gauss_octant(plan.method.face_points()));
  surface = Matrix(3, std::ssize(points), [&](Index axis, Index point) { return points[point][axis]; });
  const Index terms = harmonics.terms();
  OperatorLayout layout;
  layout.add(to_parent, products, terms, terms);
  layout.add(to_child, products, terms, terms);
  layout.add(to_charges, products, terms, surface.columns());
  layout.add(from_potentials, products, surface.columns(), terms);
  layout.add(error_weights, terms);
  if (plan.period) layout.add(far_images, products, terms, terms);
  const TranslatorSetup setup{kernels, plan.method, harmonics};
  if (plan.method.m2l == M2l::compressed)
    translators =
        make_compressed_translators(setup, plan.is_single(), plan.top_levels_in_double() > 0, layout);
  table_ = make_table(layout.bytes(), [&](std::span<std::byte> table, int part, int parts) {
    layout.place_in(table);
    compute(plan, products, part, parts);
  });
  if (plan.method.m2l == M2l::fft) translators.usual = make_fft_translator(setup);
  if (plan.method.m2l == M2l::taylor) translators.usual = make_taylor_translator(setup);
}

void PackedOperators::compute(const Plan& plan, const Products& products, int part, int parts) {
  const std::vector<BoxOffset> offsets =
      plan.method.m2l == M2l::compressed ? computed_offsets() : std::vector<BoxOffset>();
  // The tasks are dealt to the parts in turn. The far images follow them, and have threads of their own.
  const Index tasks = operators_beside_m2l + std::ssize(offsets);
  const Index own_tasks = ceil_div(std::max<Index>(0, tasks - part), Index{parts});
  const bool has_far_images = plan.period && tasks % parts == part;
  if (own_tasks == 0 && !has_far_images) return;
  const SurfaceFit fit(products, harmonics, gauss_octant(plan.method.face_points()));
  if (has_far_images) far_images.fill(fmm::far_images(fit));
  const M2lCompression compression = offsets.empty() ? M2lCompression() : m2l_compression(plan.method, fit);
  for_each_item(own_tasks, HUGE_VAL, [&](Index own) {
    const Index task = part + own * parts;
    if (task == 0) {
      const Matrix shift = fit.shift_to_child();
      to_parent.fill([&](Index i, Index j) { return shift[j][i]; });
      to_child.fill([&](Index i, Index j) { return shift[i][j] / 2; });
    } else if (task == 1) {
      const Matrix charges = fit.equivalent_charges();
      to_charges.fill(charges);
      from_potentials.fill([&](Index i, Index j) { return charges[j][i]; });
      std::ranges::copy(fit.error_weights(), error_weights.begin());
    } else {
      compression(offsets[task - operators_beside_m2l], translators.take_factors);
    }
  });
}

}  // namespace roofbeam::fmm::cpu
