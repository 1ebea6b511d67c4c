#pragma once

#include "miniapps/mg/aggregates/cpu/kernels/floats.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::mg::aggregates::cpu::ROOFBEAM_TARGET {

inline constexpr Index slice_parts = slice_nodes / float_lanes;
using SliceValues = std::array<Singles, slice_parts>;

ROOFBEAM_INLINE SliceValues load_slice(const float* from) {
  SliceValues values;
  ROOFBEAM_UNROLL
  for (Index part = 0; part < slice_parts; ++part) values[part] = load(from + part * float_lanes);
  return values;
}

ROOFBEAM_INLINE void store_slice(float* to, const SliceValues& values) {
  ROOFBEAM_UNROLL
  for (Index part = 0; part < slice_parts; ++part) store_floats(to + part * float_lanes, values[part]);
}

ROOFBEAM_INLINE SliceValues times(SliceValues values, const SliceValues& factors) {
  ROOFBEAM_UNROLL
  for (Index part = 0; part < slice_parts; ++part) values[part] *= factors[part];
  return values;
}

template <class Row>
ROOFBEAM_INLINE Range rows_at(const SliceRows<Row>& rows, Index slot) {
  const Index* const first = rows.first.data() + static_cast<std::size_t>(slot) / slice_nodes;
  return {first[0], first[1]};
}

/// Makes links that leave their window read current values.
ROOFBEAM_INLINE std::uint64_t without_stale(const SlicedGraph& graph) {
  return ~(graph.stale | std::uint64_t{graph.stale} << 32);
}

/// Calls `visit(the part of the slice, its conductances, its places)` for a slice's links. A sweep that goes
/// backward reads its rows so too, as one stream.
template <Index Direction, class Visit>
ROOFBEAM_INLINE void for_each_link(const SliceRows<SliceLinks>& links, Index slot, const Visit& visit) {
  constexpr Index rows_ahead = 12;
  const Range rows = rows_at(links, slot);
  const SliceLinks* const first = links.rows.data() + (Direction > 0 ? rows.begin : rows.end);
  for (Index n = 0; n < rows.size(); ++n) {
    const SliceLinks& row = first[Direction > 0 ? n : -1 - n];
    __builtin_prefetch(row.to.data() + Direction * rows_ahead * 2 * slice_nodes);
    __builtin_prefetch(row.conductance.data() + Direction * rows_ahead * 2 * slice_nodes);
    ROOFBEAM_UNROLL
    for (Index part = 0; part < slice_parts; ++part)
      visit(part, &row.conductance[part * float_lanes], &row.to[part * float_lanes]);
  }
}

/// Adds Σ w x over a slice's links.
ROOFBEAM_INLINE void add_inflow(SliceValues& sums, const SliceRows<SliceLinks>& links, Index slot,
                                const float* x, std::uint64_t mask = UINT64_MAX) {
  for_each_link<1>(links, slot, [&](Index part, const float* conductances, const std::uint32_t* to) {
    sums[part] += load(conductances) * gather(x, to, mask);
  });
}

/// Adds Σ w (own - x).
template <Index Direction = 1>
ROOFBEAM_INLINE void add_outflow(SliceValues& sums, const SliceValues& own,
                                 const SliceRows<SliceLinks>& links, Index slot, const float* x,
                                 std::uint64_t mask = UINT64_MAX) {
  for_each_link<Direction>(links, slot, [&](Index part, const float* conductances, const std::uint32_t* to) {
    sums[part] += load(conductances) * (own[part] - gather(x, to, mask));
  });
}

inline void sweep_forward(const task::SweepForward& task, Range slots) {
  const auto& [graph, x, alpha] = task;
  float* const b = graph.b.data();
  if (alpha) {
    const float step = *alpha;
    for (Index i = slots.begin; i < slots.end; i += float_lanes)
      store_floats(b + i, load(b + i) - step * load(&graph.product[i]));
  }
  for (Index slot = slots.begin; slot < slots.end; slot += slice_nodes) {
    SliceValues sums = load_slice(b + slot);
    add_inflow(sums, graph.earlier, slot, x);
    store_slice(x + slot, times(sums, load_slice(&graph.inverse_diagonal[slot])));
  }
}

/// The sweep has balanced all else.
inline void find_left(const task::FindLeft& task, Range slots) {
  const auto& [graph, x] = task;
  const std::uint64_t mask = without_stale(graph);
  for (Index slot = slots.begin; slot < slots.end; slot += slice_nodes) {
    SliceValues sums{};
    add_inflow(sums, graph.later, slot, x, mask);
    store_slice(x + graph.stale + slot, sums);
  }
}

inline void sum_children(const task::SumChildren& task, Range slots) {
  const auto& children = task.transfer.children;
  for (Index slot = slots.begin; slot < slots.end; slot += slice_nodes) {
    SliceValues sums{};
    const Range rows = rows_at(children, slot);
    for (Index row = rows.begin; row < rows.end; ++row) {
      ROOFBEAM_UNROLL
      for (Index part = 0; part < slice_parts; ++part)
        sums[part] += gather(task.fine, &children.rows[row][part * float_lanes]);
    }
    store_slice(task.coarse + slot, sums);
  }
}

inline void add_parents(const task::AddParents& task, Range slots) {
  const float factor = task.factor;
  for (Index i = slots.begin; i < slots.end; i += float_lanes) {
    const Singles sum = load(task.x + i) + factor * gather(task.coarse, &task.transfer.parents[i]);
    store_floats(task.x + i, sum);
    store_floats(task.x + task.graph.stale + i, sum);
  }
}

/// By each node's residual, which keeps a huge constant free of noise.
inline void sweep_backward(const task::SweepBackward& task, Range slots) {
  const auto& [graph, x] = task;
  for (Index slot = slots.end - slice_nodes; slot >= slots.begin; slot -= slice_nodes) {
    const SliceValues own = load_slice(x + slot);
    SliceValues outflow = times(own, load_slice(&graph.wall[slot]));
    add_outflow<-1>(outflow, own, graph.earlier, slot, x);
    add_outflow<-1>(outflow, own, graph.later, slot, x);
    ROOFBEAM_UNROLL
    for (Index part = 0; part < slice_parts; ++part) {
      const Index i = slot + part * float_lanes;
      store_floats(x + i, own[part] + (load(&graph.b[i]) - outflow[part]) * load(&graph.inverse_diagonal[i]));
    }
  }
}

inline Yield multiply(const task::Multiply& task, Range slots) {
  const SlicedGraph& graph = task.graph;
  const float* const x = graph.x.data();
  const std::uint64_t mask = without_stale(graph);
  for (Index slot = slots.begin; slot < slots.end; slot += slice_nodes) {
    const SliceValues own = load_slice(x + slot);
    SliceValues sums = times(own, load_slice(&graph.wall[slot]));
    add_outflow(sums, own, graph.earlier, slot, x);
    add_outflow(sums, own, graph.later, slot, x, mask);
    store_slice(&graph.product[slot], sums);
  }
  const Index first = slots.begin;
  return {
      {dot(x + first, &graph.product[first], slots.size()), dot(x + first, &graph.b[first], slots.size())}};
}

/// The energy is a sum of squares over the links. One that leaves its window is a later one at both ends.
inline Yield measure_second(const task::MeasureSecond& task, Range slots) {
  const SlicedGraph& graph = task.graph;
  const float* const y = graph.y.data();
  const std::uint64_t mask = without_stale(graph);
  const auto stale = static_cast<std::int32_t>(graph.stale);
  Singles energy{};
  for (Index slot = slots.begin; slot < slots.end; slot += slice_nodes) {
    const SliceValues own = load_slice(y + slot);
    SliceValues sums = times(times(own, load_slice(&graph.wall[slot])), own);
    for_each_link<1>(graph.later, slot, [&](Index part, const float* conductances, const std::uint32_t* to) {
      const Singles link = load(conductances);
      const Singles jump = own[part] - gather(y, to, mask);
      sums[part] += ((load_as<Indices>(to) & stale) == 0 ? link : 0.5F * link) * jump * jump;
    });
    for (const Singles& part : sums) energy += part;
  }
  const Index first = slots.begin;
  return {{sum_of_lanes(energy), dot(y + first, &graph.product[first], slots.size()),
           dot(y + first, &graph.b[first], slots.size())}};
}

inline void blend(const task::Blend& task, Range slots) {
  const auto [graph, of_x, of_y] = task;
  for (Index i = slots.begin; i < slots.end; i += float_lanes)
    store_floats(&graph.x[i], of_x * load(&graph.x[i]) + of_y * load(&graph.y[i]));
}

}  // namespace roofbeam::mg::aggregates::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
