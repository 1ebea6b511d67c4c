#include "miniapps/fmm/cuda/operators.hpp"

#include <map>

#include "common/parallel/loops.hpp"
#include "miniapps/fmm/plan/operators/compression.hpp"
#include "miniapps/fmm/plan/operators/far_images.hpp"

namespace roofbeam::fmm::cuda {
namespace {

BoxOffset reflected(BoxOffset offset, int reflection) {
  for (int axis = 0; axis < 3; ++axis) offset[axis] *= (reflection >> axis & 1) != 0 ? -1 : 1;
  return offset;
}

/// The one that takes it to no negative component.
int reflection_of(const BoxOffset& offset) {
  return (offset[0] < 0 ? 1 : 0) + (offset[1] < 0 ? 2 : 0) + (offset[2] < 0 ? 4 : 0);
}

/// The offsets at which a source in the last octant is seen, each with its first column in its group. A
/// target there has their negatives.
class M2lColumns {
 public:
  explicit M2lColumns(const ExpansionMethod& method) {
    for (int index = 0; index < offset_count; ++index) {
      const BoxOffset offset = offset_at(index);
      if (!is_well_separated(offset) || std::ranges::min(offset) == -3) continue;
      const Compression compression = method.compression(offset);
      firsts[offset] = std::exchange(widths[compression.terms], widths[compression.terms] + compression.rank);
    }
  }

  std::map<BoxOffset, Index> firsts;
  std::map<Index, Index> widths;  ///< By the terms.
};

std::vector<M2lPartner> partners_by_octant(const ExpansionMethod& method, const M2lColumns& columns) {
  std::vector<M2lPartner> partners;
  for (int octant = 0; octant < 8; ++octant) {
    for (const auto& [seen, first] : columns.firsts) {
      const BoxOffset offset = reflected(seen, octant);
      const Cousin place = cousin_at(octant, offset);
      partners.push_back({place, to_int(method.m2l_flops(offset)),
                          to_int(columns.firsts.at(reflected(offset, 7 - place.octant)))});
    }
  }
  return partners;
}

std::vector<M2lGroup> make_groups(const ExpansionMethod& method, const SurfaceFit& fit,
                                  const M2lColumns& columns) {
  std::map<Index, std::array<Matrix, 2>> matrices;
  for (const auto& [terms, width] : columns.widths)
    matrices[terms] = {Matrix(terms, width), Matrix(width, terms)};
  // Each call writes columns of its own.
  const TakeFactors take = [&](const BoxOffset& positive, const ThinFactors& factors) {
    const auto [terms, rank] = method.compression(positive);
    auto& [first, second] = matrices.at(terms);
    for (const auto& [seen, column] : columns.firsts) {
      if (reflected(seen, reflection_of(seen)) != positive) continue;
      const double* const of_source = fit.harmonics().signs(reflection_of(seen));
      const double* const of_target = fit.harmonics().signs(reflection_of(reflected(seen, 7)));
      for (Index r = 0; r < rank; ++r) {
        for (Index term = 0; term < terms; ++term) {
          first[term][column + r] = of_source[term] * factors.sources[r][term];
          second[column + r][term] = of_target[term] * factors.targets[r][term];
        }
      }
    }
  };
  const M2lCompression compress = m2l_compression(method, fit);
  const std::vector<BoxOffset> computed = computed_offsets();
  share_among_threads(std::ssize(computed), 1, [&](Range mine, int /*thread*/) {
    for (Index i = mine.begin; i < mine.end; ++i) compress(computed[i], take);
  });

  std::vector<M2lGroup> groups;
  for (const auto& [terms, both] : matrices) {
    std::vector<std::array<std::uint16_t, 2>> rows;
    for (std::uint16_t partner = 0; const auto& [seen, column] : columns.firsts) {
      const Compression compression = method.compression(seen);
      if (compression.terms == terms) {
        rows.resize(std::max<std::size_t>(rows.size(), column + compression.rank));
        for (Index r = 0; r < compression.rank; ++r)
          rows[column + r] = {partner, static_cast<std::uint16_t>(r)};
      }
      ++partner;
    }
    groups.push_back({MatrixOnGpu(both[0]), MatrixOnGpu(both[1]), decltype(M2lGroup::rows)(rows)});
  }
  return groups;
}

}  // namespace

OperatorsOnGpu::OperatorsOnGpu(const Plan& plan, const Products& products)
    : degree(plan.method.degree()), terms(plan.method.terms()) {
  const Harmonics harmonics(degree);
  const SurfaceFit fit(products, harmonics, gauss_octant(plan.method.face_points()));
  steps.assign({harmonics.recurrence().steps, static_cast<std::size_t>(plan.method.recurrence_steps())});
  std::vector<double> by_octant;
  for (int octant = 0; octant < 8; ++octant)
    by_octant.insert(by_octant.end(), harmonics.signs(7 - octant), harmonics.signs(7 - octant) + terms);
  signs.assign(by_octant);
  error_weights.assign(fit.error_weights());
  surface.assign(fit.points());
  const Matrix shift = fit.shift_to_child();
  to_parent = MatrixOnGpu(shift.transposed());
  to_child = MatrixOnGpu(Matrix(terms, terms, [&](Index i, Index j) { return shift[i][j] / 2; }));
  const Matrix charges = fit.equivalent_charges();
  to_charges = MatrixOnGpu(charges);
  from_potentials = MatrixOnGpu(charges.transposed());
  if (plan.period) far_images = MatrixOnGpu(fmm::far_images(fit));
  const M2lColumns columns(plan.method);
  groups = make_groups(plan.method, fit, columns);
  partners.assign(partners_by_octant(plan.method, columns));
}

}  // namespace roofbeam::fmm::cuda
