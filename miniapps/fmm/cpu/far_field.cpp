#include "miniapps/fmm/cpu/far_field.hpp"

#include <algorithm>
#include <numeric>

#include "miniapps/fmm/cpu/kernels/flop_counts.hpp"

namespace roofbeam::fmm::cpu {
namespace {

constexpr Index leaves_at_once = 64;
constexpr Index parents_at_once = 12;

}  // namespace

FarField::FarField(const Plan& plan, const Kernels& kernels, const PointStore& store,
                   const MemorySpace& memory)
    : kernels_(kernels),
      operators_(plan, kernels),
      stride_(row_stride(terms())),
      chunk_boxes_(plan.boxes_in_a_chunk()),
      top_levels_(plan.top_levels_in_double()),
      store_(store),
      expansions_(memory),
      strengths_(memory) {}

void FarField::hold(const EssentialTree& tree, int threads) {
  tree_ = &tree;
  expansions_.hold(std::ssize(tree.slots) * stride_);
  strengths_.hold(std::ssize(tree.slots));
  operators_.translators.usual->reserve(std::ssize(tree.slots), threads);
  scratch_.resize(threads);
}

template <class Step>
void FarField::in_parts(const Region& region, Index count, Index longest, const Step& step) {
  const Index length =
      std::min(longest, round_up(ceil_div(count, Index{4} * region.threads()), std::min<Index>(8, longest)));
  if (count == 0) return;
  region.parallel(count > length ? region.threads() : 1, [&](Worker& worker) {
#pragma omp for schedule(dynamic) nowait
    for (Index first = 0; first < count; first += length)
      step(Range{first, std::min(count, first + length)}, scratch_[worker.index()], worker);
  });
}

void FarField::p2m(const Region& region) {
  const std::vector<int>& leaves = tree_->lists.leaves;
  const Recurrence recurrence = operators_.harmonics.recurrence();
  in_parts(region, std::ssize(leaves), leaves_at_once, [&](Range part, Scratch& scratch, Worker& worker) {
    for (const int number : std::span(leaves).subspan(part.begin, part.size())) {
      const Node& leaf = tree_->nodes[number];
      const Points sources = store_.points(source_set, leaf);
      if (sources.count == 0) continue;
      kernels_.p2m(sources, frame_of(leaf), recurrence, scratch.rows.hold(widest_vector * terms()),
                   expansion(number));
      worker.count(
          {sources.count * p2m_flops(recurrence.degree), (4 * sources.count + terms()) * double_bytes});
    }
  });
}

void FarField::mirror(const Node& child, const double* from, double* to, bool add) const {
  const double* signs = operators_.harmonics.signs(7 - child.octant);
  const Index count = terms();
  for (Index i = 0; i < count; ++i) to[i] = signs[i] * from[i] + (add ? to[i] : 0);
}

void FarField::m2m(const Region& region, const std::vector<int>& parents) {
  in_parts(region, std::ssize(parents), parents_at_once, [&](Range part, Scratch& scratch, Worker& worker) {
    double* rows = scratch.rows.hold(8 * parents_at_once * stride_);
    double* shifted = scratch.results.hold(8 * parents_at_once * stride_);
    std::array<const Node*, 8 * parents_at_once> children{};
    Index count = 0;
    for (const int number : std::span(parents).subspan(part.begin, part.size())) {
      const Node& parent = tree_->nodes[number];
      if (parent.is_leaf() || !tree_->owns(parent)) continue;
      std::fill_n(expansion(number), terms(), 0);
      for (int child = parent.first_child; child < parent.end_of_children(); ++child) {
        if (tree_->nodes[child].count[source_set] == 0) continue;
        mirror(tree_->nodes[child], expansion(child), rows + count * stride_, false);
        children[count++] = &tree_->nodes[child];
      }
    }
    operators_.to_parent.apply(rows, count, shifted);
    for (Index i = 0; i < count; ++i)
      mirror(*children[i], shifted + i * stride_, expansion(children[i]->parent), true);
    worker.count(count * Work{operators_.to_parent.flops_for_a_row(), terms() * double_bytes});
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
  in_parts(region, std::ssize(tree_->slots), chunk_boxes_,
           [&](Range slots, Scratch& /*scratch*/, Worker& worker) {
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

/// Their bytes are counted with those of all the others.
Matrix FarField::translate_top(const Region& region, std::atomic<Index>& pairs) {
  if (top_levels_ == 0) return {};
  Translator& translator = *operators_.translators.of_top;
  const std::vector<int> slots = top_slots();
  translator.reserve(std::ssize(slots), region.threads());
  for (Index i = 0; i < std::ssize(slots); ++i)
    translator.convert(&expansions_[slots[i] * stride_], {i, i + 1}, 0);
  const auto number_of = [&](Index slot) {
    return to_int(std::ranges::lower_bound(slots, slot) - slots.begin());
  };
  Matrix locals(number_of(tree_->own_slots), terms());
  region.parallel([&](Worker& worker) {
    // Each chunk pays for reflecting all operators, so a thread has just one.
    const Range mine = worker.share({0, locals.rows()}, 4);
    if (mine.empty()) return;
    PairBatch& batch = *scratch_[worker.index()].batch;
    pairs += list_pairs(mine, mine, number_of, batch);
    worker.count({.flops = translator.translate(batch, locals[mine.begin], worker.index()).flops});
  });
  return locals;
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
  std::atomic<Index> pairs = 0;
  const Matrix of_top = translate_top(region, pairs);
  in_parts(region, tree_->own_slots, chunk_boxes_, [&](Range slots, Scratch& scratch, Worker& worker) {
    PairBatch& batch = *scratch.batch;
    pairs += list_pairs(slots, {of_top.rows(), tree_->own_slots}, std::identity(), batch);
    worker.count(
        operators_.translators.usual->translate(batch, &expansions_[slots.begin * stride_], worker.index()));
    if (worker.index() == 0) meanwhile(real(slots.end) / real(tree_->own_slots));
  });
  std::copy_n(of_top[0], of_top.rows() * stride_, expansions_.data());
  std::ranges::copy(from_images, expansions_.data());
  return pairs;
}

void FarField::l2l(const Region& region, const std::vector<int>& parents) {
  in_parts(region, std::ssize(parents), parents_at_once, [&](Range part, Scratch& scratch, Worker& worker) {
    double* rows = scratch.rows.hold(8 * parents_at_once * stride_);
    double* shifted = scratch.results.hold(8 * parents_at_once * stride_);
    std::array<int, 8 * parents_at_once> children{};
    Index count = 0;
    for (const int number : std::span(parents).subspan(part.begin, part.size())) {
      for (int child = tree_->nodes[number].first_child; child < tree_->nodes[number].end_of_children();
           ++child) {
        if (!tree_->owns(tree_->nodes[child]) || tree_->nodes[child].count[target_set] == 0) continue;
        mirror(tree_->nodes[child], expansion(number), rows + count * stride_, false);
        children[count++] = child;
      }
    }
    operators_.to_child.apply(rows, count, shifted);
    for (Index i = 0; i < count; ++i)
      mirror(tree_->nodes[children[i]], shifted + i * stride_, expansion(children[i]), true);
    worker.count(count * Work{operators_.to_child.flops_for_a_row(), 2 * terms() * double_bytes});
  });
}

void FarField::l2p(const Region& region) {
  const std::vector<int>& leaves = tree_->lists.leaves;
  const Recurrence recurrence = operators_.harmonics.recurrence();
  in_parts(region, std::ssize(leaves), leaves_at_once, [&](Range part, Scratch& scratch, Worker& worker) {
    for (const int number : std::span(leaves).subspan(part.begin, part.size())) {
      const Node& leaf = tree_->nodes[number];
      const Points targets = store_.points(target_set, leaf);
      if (targets.count == 0) continue;
      kernels_.l2p(expansion(number), frame_of(leaf), recurrence, scratch.rows.hold(widest_vector * terms()),
                   targets, store_.sums(leaf));
      worker.count(
          {targets.count * l2p_flops(recurrence.degree), (11 * targets.count + terms()) * double_bytes});
    }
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
  in_parts(region, lists.size(), 1, [&](Range part, Scratch& scratch, Worker& worker) {
    const Node& box = tree_->nodes[lists.target(part.begin)];
    const double side = tree_->side_of(box);
    double* field = scratch.results.hold(4 * stride);
    std::fill_n(field, 4 * stride, 0);
    for (const Source& source : lists.sources(part.begin)) {
      const auto [surface, sources] =
          around_origin(side, store_.points(source_set, tree_->nodes[source.node]),
                        tree_->seen_from_image(box.centre, source.image), scratch);
      kernels_.sum_exactly(surface, sources, {field, field + stride, field + 2 * stride, field + 3 * stride});
      worker.count(sources.count * Work{surface_points * one_way_flops, 4 * double_bytes});
    }
    for (Index i = 0; i < surface_points; ++i) field[i] *= side;
    operators_.from_potentials.apply(field, 1, expansion(lists.target(part.begin)), true);
    worker.count({.flops = operators_.from_potentials.flops_for_a_row()});
  });
}

void FarField::m2p(const Region& region) {
  const SourceLists& lists = tree_->lists.m2p;
  const Index surface_points = operators_.surface.columns();
  in_parts(region, lists.size(), 1, [&](Range part, Scratch& scratch, Worker& worker) {
    const Node& leaf = tree_->nodes[lists.target(part.begin)];
    const std::span<const Source> sources = lists.sources(part.begin);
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
