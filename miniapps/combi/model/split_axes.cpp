#include "miniapps/combi/model/split_axes.hpp"

#include <numeric>

namespace roofbeam::combi {

Axes split_axes(const Scheme& scheme, const Decomposition& parts) {
  Axes axes(parts.size());
  for (std::size_t a = 0; a < parts.size(); ++a) {
    const AxisLevels& axis = scheme.axes()[a];
    for (int level = axis.coarsest; level <= axis.finest; ++level) {
      auto& [owned, all_owned] = axes[a].owned.emplace_back();
      auto& [held, all_held] = axes[a].held.emplace_back();
      for (Index part = 0; part < parts[a]; ++part) {
        const Range own = axis.part(parts[a], part);
        all_owned += owned.emplace_back(to_int(axis.within(own, level).size()));
        all_held += held.emplace_back(to_int(axis.held(own, level).size()));
      }
    }
  }
  return axes;
}

Index ranks_of(const Axes& axes) {
  return std::accumulate(axes.begin(), axes.end(), Index{1},
                         [](Index ranks, const SplitAxis& axis) { return ranks * axis.parts(); });
}

Index along(const SplitAxis& axis, Table table, int level, bool is_grid, Index first, Index end, Index step) {
  Index points = 0;
  for (int each = is_grid ? 0 : level; each <= level; ++each) {
    const auto& [by_part, in_all] = (axis.*table)[each];
    if (end - first == axis.parts() && step == 1) {
      points += in_all;
      continue;
    }
    for (Index part = first; part < end; part += step) points += by_part[part];
  }
  return points;
}

Index points_of(const Axes& axes, Table table, const Fields& fields, const Axes* common) {
  Index total = 0;
  for (const int member : fields.members) {
    Index points = 1;
    for (std::size_t a = 0; a < axes.size(); ++a)
      points *= along(axes[a], table, fields.level(member, a), fields.are_grids, 0, axes[a].parts(),
                      common == nullptr ? 1 : axes[a].parts() / (*common)[a].parts());
    total += points;
  }
  return total;
}

Work divided(const Work& work, Index ranks) {
  return {ceil_div(work.flops, ranks), ceil_div(work.bytes, ranks), ceil_div(work.messages, ranks),
          ceil_div(work.message_bytes, ranks), ceil_div(work.shared_bytes, ranks)};
}

}  // namespace roofbeam::combi
