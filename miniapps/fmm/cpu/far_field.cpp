#include "miniapps/fmm/cpu/far_field.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "miniapps/fmm/arithmetic/flop_counts.hpp"
#include "miniapps/fmm/cpu/teams.hpp"

namespace roofbeam::fmm::cpu {

FarField::FarField(const Plan& plan, const Kernels& kernels, const PointStore& store,
                   const MemorySpace& memory, const TableMaker& make_table)
    : kernels_(kernels),
      operators_(plan, kernels, make_table),
      stride_(row_stride(terms())),
      top_levels_(plan.top_levels_in_double()),
      store_(store),
      expansions_(memory),
      strengths_(memory) {}

void FarField::hold(const Plan& plan, const EssentialTree& tree, int threads) {
  plan_ = &plan;
  tree_ = &tree;
  expansions_.hold(std::ssize(tree.slots) * stride_);
  strengths_.hold(std::ssize(tree.slots));
  operators_.translators.usual->reserve(std::ssize(tree.slots), threads);
  scratch_.resize(threads);
}

template <class Step>
void FarField::for_each(const Region& region, const Tasks& tasks, const Step& step) {
  in_tasks(region, tasks, [&](Range task, Worker& worker) {
    for (Index item = task.begin; item < task.end; ++item) step(item, scratch_[worker.index()], worker);
  });
}

void FarField::p2m(const Region& region) {
  const std::vector<int>& leaves = tree_->lists.leaves;
  const Recurrence recurrence = operators_.harmonics.recurrence();
  const Tasks tasks =
      leaf_tasks(plan_->method, std::ssize(leaves), store_.count(source_set), region.threads());
  for_each(region, tasks, [&](Index i, Scratch& scratch, Worker& worker) {
    const Node& leaf = tree_->nodes[leaves[i]];
    const Points sources = store_.points(source_set, leaf);
    if (sources.count == 0) return;
    kernels_.p2m(sources, frame_of(leaf), recurrence, scratch.rows.hold(widest_vector * terms()),
                 expansion(leaves[i]));
    worker.count(
        {sources.count * p2m_flops(recurrence.degree), (4 * sources.count + terms()) * double_bytes});
  });
}

void FarField::mirror(const Node& child, const double* from, double* to, bool add) const {
  const double* signs = operators_.harmonics.signs(7 - child.octant);
  const Index count = terms();
  for (Index i = 0; i < count; ++i) to[i] = signs[i] * from[i] + (add ? to[i] : 0);
}

template <class Takes, class TakeIn>
void FarField::open_family(int number, bool is_upward, const Takes& takes, const TakeIn& take_in) {
  const Node& parent = tree_->nodes[number];
  if (is_upward && !parent.is_leaf() && tree_->owns(parent)) std::fill_n(expansion(number), terms(), 0);
  for (int child = parent.first_child; child < parent.end_of_children(); ++child) {
    if (takes(parent, tree_->nodes[child])) take_in(child);
  }
}

template <class Takes>
void FarField::shift(const Region& region, Index level, bool is_upward, const Takes& takes) {
  constexpr Index children_at_once = 96;
  // A rank may own a shared box and none of its children, so the loop is over the parents.
  const NodesByLevel& levels = tree_->by_level;
  const std::span parents(levels[level]);
  const Index below = level + 1 < std::ssize(levels) ? std::ssize(levels[level + 1]) : 0;
  const auto& matrix = is_upward ? operators_.to_parent : operators_.to_child;
  const Tasks tasks = shift_tasks(plan_->method, std::ssize(parents), below, region.threads());
  in_tasks(region, tasks, [&](Range task, Worker& worker) {
    double* rows = scratch_[worker.index()].rows.hold(children_at_once * stride_);
    double* shifted = scratch_[worker.index()].results.hold(children_at_once * stride_);
    std::array<int, children_at_once> children{};
    Index count = 0;
    const auto multiply = [&] {
      matrix.apply(rows, count, shifted);
      for (Index i = 0; i < count; ++i) {
        const Node& child = tree_->nodes[children[i]];
        mirror(child, shifted + i * stride_, expansion(is_upward ? child.parent : children[i]), true);
      }
      worker.count(std::exchange(count, 0) *
                   Work{matrix.flops_for_a_row(), (is_upward ? 1 : 2) * terms() * double_bytes});
    };
    const auto take_in = [&](int child) {
      const Node& node = tree_->nodes[child];
      mirror(node, expansion(is_upward ? child : node.parent), rows + count * stride_, false);
      children[count++] = child;
      if (count == children_at_once) multiply();
    };
    for (const int parent : parents.subspan(task.begin, task.size()))
      open_family(parent, is_upward, takes, take_in);
    multiply();
  });
}

void FarField::m2m(const Region& region, Index level) {
  shift(region, level, true, [&](const Node& parent, const Node& child) {
    return tree_->owns(parent) && child.count[source_set] > 0;
  });
}

void FarField::l2l(const Region& region, Index level) {
  shift(region, level, false, [&](const Node& /*parent*/, const Node& child) {
    return tree_->owns(child) && child.count[target_set] > 0;
  });
}

double FarField::strength_of(const double* multipole) const {
  const double* weights = operators_.error_weights.data();
  const Index count = terms();
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (Index i = 0; i < count; ++i) sum += weights[i] * multipole[i] * multipole[i];
  return sum;
}

void FarField::convert_multipoles(const Region& region) {
  Translator& translator = *operators_.translators.usual;
  in_tasks(region, conversion_tasks(*plan_, std::ssize(tree_->slots), region.threads()),
           [&](Range slots, Worker& worker) {
             worker.count(translator.convert(&expansions_[slots.begin * stride_], slots, worker.index()));
             for (Index slot = slots.begin; slot < slots.end; ++slot)
               strengths_[slot] = strength_of(&expansions_[slot * stride_]);
           });
}

template <class Number>
Index FarField::list_pairs(Range slots, Range wanted, const Number& number_of, PairBatch& batch) const {
  batch.targets = slots.size();
  batch.counts.fill(0);
  for (int target = 0; target < batch.targets; ++target) {
    const Node& node = tree_->nodes[tree_->slots[slots.begin + target]];
    if (node.count[target_set] == 0 || !wanted.contains(slots.begin + target)) continue;
    tree_->neighbours.for_each_well_separated(*tree_, node, [&](int offset, int source) {
      batch.pairs[offset][batch.counts[offset]++] = {target, number_of(tree_->nodes[source].slot)};
    });
  }
  return std::reduce(batch.counts.begin(), batch.counts.end(), Index{0});
}

std::vector<int> FarField::top_slots() const {
  std::vector<int> nodes{0};
  std::vector<int> slots;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const Node& node = tree_->nodes[nodes[i]];
    if (node.slot != no_node) slots.push_back(node.slot);
    for (int child = node.first_child; node.level < top_levels_ && child < node.end_of_children(); ++child)
      nodes.push_back(child);
  }
  std::ranges::sort(slots);
  return slots;
}

Index FarField::m2l(const Region& region, const Meanwhile& meanwhile) {
  std::vector<double> from_images;
  if (const Node& root = tree_->nodes[0];
      root.faces != 0 && root.count[source_set] > 0 && tree_->owns(root)) {
    from_images.resize(stride_);
    region.parallel(1, [&](Worker& worker) {
      operators_.far_images.apply(expansion(0), 1, from_images.data());
      worker.count({.flops = operators_.far_images.flops_for_a_row()});
    });
  }
  const std::vector<int> top = top_levels_ > 0 ? top_slots() : std::vector<int>();
  const Translators& translators = operators_.translators;
  if (!top.empty()) translators.of_top->reserve(std::ssize(top), region.threads());
  for (Index i = 0; i < std::ssize(top); ++i)
    translators.of_top->convert(&expansions_[top[i] * stride_], {i, i + 1}, 0);
  const auto number_in_top = [&](Index slot) {
    return to_int(std::ranges::lower_bound(top, slot) - top.begin());
  };
  const Index own_top = number_in_top(tree_->own_slots);  // They have the first slots.
  Buffer<double> of_top;
  of_top.hold(own_top * stride_);

  const Tasks top_tasks = m2l_tasks(*plan_, own_top, region.threads());
  const Tasks tasks = m2l_tasks(*plan_, tree_->own_slots, region.threads());
  TaskQueue top_queue(top_tasks);
  TaskQueue queue(tasks);
  std::atomic<Index> pairs = 0;
  region.parallel(tasks.team(), [&](Worker& worker) {
    PairBatch& batch = *scratch_[worker.index()].batch.hold(1);
    top_queue.serve([&](Range slots) {
      pairs += list_pairs(slots, slots, number_in_top, batch);
      // Their bytes are counted with those of all the others.
      worker.count(
          {.flops =
               translators.of_top->translate(batch, &of_top[slots.begin * stride_], worker.index()).flops});
    });
    queue.serve([&](Range slots) {
      pairs += list_pairs(slots, {own_top, tree_->own_slots}, std::identity(), batch);
      worker.count(translators.usual->translate(batch, &expansions_[slots.begin * stride_], worker.index()));
      if (worker.index() == 0) meanwhile(real(slots.end) / real(tree_->own_slots));
    });
  });
  std::copy_n(of_top.data(), own_top * stride_, expansions_.data());
  std::ranges::copy(from_images, expansions_.data());
  return pairs;
}

void FarField::l2p(const Region& region) {
  const std::vector<int>& leaves = tree_->lists.leaves;
  const Recurrence recurrence = operators_.harmonics.recurrence();
  const Tasks tasks =
      leaf_tasks(plan_->method, std::ssize(leaves), store_.count(target_set), region.threads());
  for_each(region, tasks, [&](Index i, Scratch& scratch, Worker& worker) {
    const Node& leaf = tree_->nodes[leaves[i]];
    const Points targets = store_.points(target_set, leaf);
    if (targets.count == 0) return;
    kernels_.l2p(expansion(leaves[i]), frame_of(leaf), recurrence, scratch.rows.hold(widest_vector * terms()),
                 targets, store_.sums(leaf));
    worker.count(
        {targets.count * l2p_flops(recurrence.degree), (11 * targets.count + terms()) * double_bytes});
  });
}

std::array<Points, 2> FarField::around_origin(double side, const Points& points, const Centre& centre,
                                              Scratch& scratch) const {
  const Matrix& unit = operators_.surface;
  std::array<Points, 2> moved{Points{.count = unit.columns()}, points};
  double* next = scratch.points.hold(3 * (unit.columns() + points.count) + widest_vector);
  for (int axis = 0; axis < 3; ++axis) {
    moved[0].at[axis] = next;
    next = std::transform(unit[axis], unit[axis] + unit.columns(), next, [&](double x) { return side * x; });
    moved[1].at[axis] = next;
    next = std::transform(points.at[axis], points.at[axis] + points.count, next,
                          [&](double x) { return (x - centre.high[axis]) - centre.low[axis]; });
  }
  return moved;
}

void FarField::p2l(const Region& region) {
  const SourceLists& lists = tree_->lists.p2l;
  const Index surface_points = operators_.surface.columns();
  const Index stride = row_stride(surface_points);
  const Tasks tasks = adaptive_tasks(plan_->method, lists.size(), region.threads());
  for_each(region, tasks, [&](Index list, Scratch& scratch, Worker& worker) {
    const Node& box = tree_->nodes[lists.target(list)];
    const double side = tree_->side_of(box);
    double* field = scratch.results.hold(4 * stride);
    std::fill_n(field, 4 * stride, 0);
    for (const Source& source : lists.sources(list)) {
      const auto [surface, sources] =
          around_origin(side, store_.points(source_set, tree_->nodes[source.node]),
                        tree_->seen_from_image(box.centre, source.image), scratch);
      kernels_.sum_exactly(surface, sources, {field, field + stride, field + 2 * stride, field + 3 * stride});
      worker.count(sources.count * Work{surface_points * one_way_flops, 4 * double_bytes});
    }
    for (Index i = 0; i < surface_points; ++i) field[i] *= side;
    operators_.from_potentials.apply(field, 1, expansion(lists.target(list)), true);
    worker.count({.flops = operators_.from_potentials.flops_for_a_row()});
  });
}

void FarField::m2p(const Region& region) {
  const SourceLists& lists = tree_->lists.m2p;
  const Index surface_points = operators_.surface.columns();
  const Tasks tasks = adaptive_tasks(plan_->method, lists.size(), region.threads());
  for_each(region, tasks, [&](Index list, Scratch& scratch, Worker& worker) {
    const Node& leaf = tree_->nodes[lists.target(list)];
    const std::span<const Source> sources = lists.sources(list);
    double* rows = scratch.rows.hold(std::ssize(sources) * stride_);
    for (Index i = 0; i < std::ssize(sources); ++i)
      std::copy_n(expansion(sources[i].node), terms(), rows + i * stride_);
    double* charges = scratch.results.hold(std::ssize(sources) * row_stride(surface_points));
    operators_.to_charges.apply(rows, std::ssize(sources), charges);
    for (const Source& source : sources) {
      const Node& box = tree_->nodes[source.node];
      // The image is the source's, so the target's lies the other way.
      auto [surface, targets] = around_origin(tree_->side_of(box), store_.points(target_set, leaf),
                                              tree_->seen_from_image(box.centre, 26 - source.image), scratch);
      surface.charge = std::exchange(charges, charges + row_stride(surface_points));
      kernels_.sum_exactly(targets, surface, store_.sums(leaf));
      worker.count({operators_.to_charges.flops_for_a_row() + targets.count * surface_points * one_way_flops,
                    terms() * double_bytes});
    }
  });
}

}  // namespace roofbeam::fmm::cpu
