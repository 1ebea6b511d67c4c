#include "miniapps/mg/cpu/level_tables.hpp"

namespace roofbeam::mg::cpu {
namespace {

GridTransfer make_transfer(Weights weights, const FieldLayout& result, Index value_bytes) {
  GridTransfer transfer{.weights = std::move(weights)};
  const AxisWeights& along_z = transfer.weights[2];
  for (int tap = 0; tap < 3; ++tap) {
    transfer.z_taps[tap] =
        row_table(result, value_bytes, {along_z.first, along_z.first + std::ssize(along_z.taps)},
                  [&](Index z) { return along_z.of(z)[tap]; });
  }
  return transfer;
}

}  // namespace

LevelTables::LevelTables(const Plan& whole, std::size_t index, const Shape& its_position,
                         const MemorySpace& memory)
    : plan(whole.levels()[index]),
      position(its_position),
      layout(level_layout(whole, index, position)),
      strides(whole.strides_for_user(layout.owned)),
      blocking(whole, plan, shape_of(layout.owned)),
      stencil(whole, plan, layout, whole.value_bytes(), memory) {
  if (index == 0 && whole.is_mixed()) outer_stencil.emplace(whole, plan, layout, double_bytes, memory);
  if (index + 1 == whole.levels().size() || layout.size == 0) return;
  image = plan.gathers ? image_layout(whole, index, position) : level_layout(whole, index + 1, position);
  restriction = make_restriction({});
  interpolation = make_transfer(interpolation_weights(plan, position, whole.interpolation()), layout,
                                stencil.value_bytes);
}

GridTransfer LevelTables::make_restriction(const std::array<Weighting, 3>& sampling) const {
  return make_transfer(restriction_weights(plan, position, sampling), image, stencil.value_bytes);
}

}  // namespace roofbeam::mg::cpu
