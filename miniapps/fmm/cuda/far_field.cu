#include "miniapps/fmm/cuda/far_field.hpp"

#include "common/gpu/loops.hpp"
#include "miniapps/fmm/arithmetic/exposure.hpp"
#include "miniapps/fmm/arithmetic/flop_counts.hpp"

namespace roofbeam::fmm::cuda {

void copy_linked_rows(const OperatorsOnGpu& operators, const RowLink* links, Index count, DenseRows from,
                      DenseRows to) {
  const Index terms = operators.terms;
  const double* const signs = operators.signs.data();
  gpu::for_each(count * terms, [=] ROOFBEAM_ON_GPU(Index i) {
    const RowLink link = links[i / terms];
    to[i / terms][i % terms] = signs[link.octant * terms + i % terms] * from[link.row][i % terms];
  });
}

void add_linked_rows(const OperatorsOnGpu& operators, const RowLink* links, Index count, DenseRows from,
                     DenseRows to) {
  const Index terms = operators.terms;
  const double* const signs = operators.signs.data();
  gpu::for_each(count * terms, [=] ROOFBEAM_ON_GPU(Index i) {
    const RowLink link = links[i / terms];
    gpu::atomic_add(&to[link.row][i % terms],
                    signs[link.octant * terms + i % terms] * from[i / terms][i % terms]);
  });
}

FarFieldOnGpu::FarFieldOnGpu(const Plan& plan, const Products& products)
    : operators_(plan, products), stride_(row_stride(operators_.terms)) {}

void FarFieldOnGpu::link_rows() {
  const EssentialTree& tree = *tree_;
  std::vector<RowLink> links;
  for (const int number : tree.slots) links.push_back({tree.nodes[number].slot, tree.nodes[number].octant});
  std::vector<RowLink> from;
  std::vector<RowLink> to;
  const auto close = [&] {
    const Shift made{std::ssize(links), std::ssize(links) + std::ssize(from),
                     std::max(std::ssize(from), std::ssize(to))};
    for (std::vector<RowLink>* each : {&from, &to}) {
      links.insert(links.end(), each->begin(), each->end());
      each->clear();
    }
    return made;
  };
  const auto between_levels = [&](const std::vector<int>& parents, bool is_upward) {
    for (const int number : parents) {
      const Node& parent = tree.nodes[number];
      for (int each = parent.first_child; each < parent.end_of_children(); ++each) {
        const Node& child = tree.nodes[each];
        if (!tree.owns(is_upward ? parent : child) || child.count[is_upward ? source_set : target_set] == 0)
          continue;
        (is_upward ? from : to).push_back({child.slot, child.octant});
        (is_upward ? to : from).push_back({parent.slot, child.octant});
      }
    }
    return close();
  };
  upward_.clear();
  downward_.clear();
  for (const std::vector<int>& parents : tree.by_level) {
    upward_.push_back(between_levels(parents, true));
    downward_.push_back(between_levels(parents, false));
  }

  std::vector<int> row_of_slot(tree.slots.size(), -1);
  std::vector<int> rows;
  for (const Source& source : tree.lists.m2p.all_sources()) {
    const int slot = tree.nodes[source.node].slot;
    if (row_of_slot[slot] < 0) {
      row_of_slot[slot] = to_int(from.size());
      from.push_back({slot});
    }
    rows.push_back(row_of_slot[slot]);
  }
  to_surfaces_ = close();
  surface_rows_.assign(rows);
  for (Index list = 0; list < tree.lists.p2l.size(); ++list)
    to.push_back({tree.nodes[tree.lists.p2l.target(list)].slot});
  from_surfaces_ = close();
  links_.assign(links);
}

void FarFieldOnGpu::arrange(const EssentialTree& tree, const TreeView& boxes, const PointView& points) {
  tree_ = &tree;
  boxes_ = boxes;
  points_ = points;
  leaves_.assign(tree.lists.leaves);
  slots_.assign(tree.slots);
  m2p_slices_.assign(slices_of(tree, tree.lists.m2p, gpu::warp_lanes));
  link_rows();
  expansions_.hold(slots_.size() * stride_);
  mirrored_.hold(slots_.size() * stride_);
  strengths_.hold(slots_.size());

  const int* const slots = slots_.data();
  const M2lPartner* const partners = operators_.partners.data();
  const Index count = tree.own_slots * partners_of_a_box;
  int* const found = partner_slots_.hold(count);
  const NeighbourView view = boxes;
  m2l_pairs_and_flops_ = gpu::reduce<2>(count, gpu::Joining::sum, scratch_[0], [=] ROOFBEAM_ON_GPU(Index i) {
    const Node& node = view.nodes[slots[i / partners_of_a_box]];
    found[i] = -1;
    if (node.parent == no_node || node.count[target_set] == 0) return std::array{0.0, 0.0};
    const M2lPartner partner = partners[Index{node.octant} * partners_of_a_box + i % partners_of_a_box];
    const int uncle = view.around(node.parent)[partner.place.direction];
    const int source = uncle == no_node ? no_node : view.nodes[uncle].child(partner.place.octant);
    if (source == no_node || view.nodes[source].count[source_set] == 0) return std::array{0.0, 0.0};
    found[i] = view.nodes[source].slot;
    return std::array{1.0, static_cast<double>(partner.flops)};
  });
}

LeafJob FarFieldOnGpu::leaf_job() const {
  return {boxes_, points_, leaves_.data(), leaves_.size(), operators_.recurrence(), expansions()};
}

SurfaceJob FarFieldOnGpu::surface_job(Index rows) {
  const Index count = operators_.surface.size();
  return {boxes_, points_, operators_.surface.data(), count, {scratch_[1].hold(rows * count), count}};
}

DenseRows FarFieldOnGpu::take_rows(Index first_link, Index count) {
  const DenseRows rows{scratch_[0].hold(count * stride_), stride_};
  copy_linked_rows(operators_, links_.data() + first_link, count, expansions(), rows);
  return rows;
}

void FarFieldOnGpu::add_rows(DenseRows rows, Index first_link, Index count) const {
  add_linked_rows(operators_, links_.data() + first_link, count, rows, expansions());
}

void FarFieldOnGpu::shift(const Shift& shift, const MatrixOnGpu& matrix) {
  const DenseRows shifted{scratch_[1].hold(shift.count * stride_), stride_};
  multiply_(take_rows(shift.from, shift.count), shift.count, matrix, shifted, false);
  add_rows(shifted, shift.to, shift.count);
}

void FarFieldOnGpu::p2m(const Region& region) {
  gpu::clear(expansions_.data(), slots_.size() * stride_ * double_bytes);
  queue_p2m(leaf_job());
  const Index sources = points_.count[source_set];
  region.count({sources * p2m_flops(operators_.degree),
                (4 * sources + leaves_.size() * operators_.terms) * double_bytes});
}

void FarFieldOnGpu::m2m(const Region& region, Index level) {
  shift(upward_[level], operators_.to_parent);
  region.count(upward_[level].count *
               Work{operators_.to_parent.flops_for_a_row(), operators_.terms * double_bytes});
}

void FarFieldOnGpu::l2l(const Region& region, Index level) {
  shift(downward_[level], operators_.to_child);
  region.count(downward_[level].count *
               Work{operators_.to_child.flops_for_a_row(), 2 * operators_.terms * double_bytes});
}

void FarFieldOnGpu::l2p(const Region& region) {
  queue_l2p(leaf_job());
  const Index targets = points_.count[target_set];
  region.count({targets * l2p_flops(operators_.degree),
                (11 * targets + leaves_.size() * operators_.terms) * double_bytes});
}

void FarFieldOnGpu::m2p(const Region& region) {
  const SurfaceJob job = surface_job(to_surfaces_.count);
  multiply_(take_rows(to_surfaces_.from, to_surfaces_.count), to_surfaces_.count, operators_.to_charges,
            job.values, false);
  queue_m2p(job, m2p_slices_, surface_rows_.data());
  const SourceLists& lists = tree_->lists.m2p;
  Index pairs = 0;
  for (Index list = 0; list < lists.size(); ++list)
    pairs += tree_->nodes[lists.target(list)].distinct(target_set) * std::ssize(lists.sources(list));
  region.count({to_surfaces_.count * operators_.to_charges.flops_for_a_row() +
                    pairs * job.surface_points * one_way_flops,
                surface_rows_.size() * operators_.terms * double_bytes});
}

void FarFieldOnGpu::p2l(const Region& region) {
  const Index count = from_surfaces_.count;
  const SurfaceJob job = surface_job(count);
  queue_p2l(job);
  const DenseRows locals{scratch_[0].hold(count * stride_), stride_};
  multiply_(job.values, count, operators_.from_potentials, locals, false);
  add_rows(locals, from_surfaces_.to, count);
  Index sources = 0;
  for (const Source& source : tree_->lists.p2l.all_sources())
    sources += tree_->nodes[source.node].distinct(source_set);
  region.count(sources * Work{job.surface_points * one_way_flops, 4 * double_bytes} +
               count * Work{operators_.from_potentials.flops_for_a_row()});
}

void FarFieldOnGpu::convert_multipoles(const Region& region) {
  const DenseRows multipoles{mirrored_.data(), stride_};
  copy_linked_rows(operators_, links_.data(), slots_.size(), expansions(), multipoles);
  const Index terms = operators_.terms;
  const double* const weights = operators_.error_weights.data();
  double* const strengths = strengths_.data();
  gpu::for_each(slots_.size(), [=] ROOFBEAM_ON_GPU(Index slot) {
    double sum = 0;
    for (Index i = 0; i < terms; ++i) sum += weights[i] * multipoles[slot][i] * multipoles[slot][i];
    strengths[slot] = sum;
  });
  region.count({.bytes = 2 * slots_.size() * terms * double_bytes});
}

Index FarFieldOnGpu::m2l(const Region& region) {
  const Index own = tree_->own_slots;
  const DenseRows multipoles{mirrored_.data(), stride_};
  const DenseRows locals{scratch_[0].hold(own * stride_), stride_};
  gpu::clear(locals.first, own * stride_ * double_bytes);
  if (const Node& root = tree_->nodes[0];
      root.faces != 0 && root.count[source_set] > 0 && tree_->owns(root)) {
    // A cube's images are their own mirror images.
    multiply_(multipoles, 1, operators_.far_images, locals, true);
    region.count({.flops = operators_.far_images.flops_for_a_row()});
  }
  const RowLink* const links = links_.data();
  const M2lPartner* const partners = operators_.partners.data();
  const int* const partner_slots = partner_slots_.data();
  for (const M2lGroup& group : operators_.groups) {
    const Index width = group.first.width;
    const DenseRows reduced{scratch_[1].hold(slots_.size() * width), width};
    multiply_(multipoles, slots_.size(), group.first, reduced, false);
    const std::array<std::uint16_t, 2>* const rows = group.rows.data();
    for (Index first = 0; first < own; first += boxes_gathered_on_a_gpu) {
      const Index count = std::min(own - first, Index{boxes_gathered_on_a_gpu});
      const DenseRows gathered{scratch_[2].hold(count * width), width};
      gpu::for_each(count * width, [=] ROOFBEAM_ON_GPU(Index i) {
        // A chunk has few enough values for the faster division.
        const Index slot = first + static_cast<unsigned>(i) / static_cast<unsigned>(width);
        const std::array<std::uint16_t, 2> row =
            rows[static_cast<unsigned>(i) % static_cast<unsigned>(width)];
        const int source = partner_slots[slot * partners_of_a_box + row[0]];
        gathered.first[i] =
            source < 0
                ? 0
                : reduced[source][partners[links[slot].octant * partners_of_a_box + row[0]].column + row[1]];
      });
      multiply_(gathered, count, group.second, {locals[first], stride_}, true);
    }
    region.count({.bytes = (slots_.size() + 3 * own) * width * double_bytes});
  }
  copy_linked_rows(operators_, links, own, locals, expansions());
  region.count({std::llround(m2l_pairs_and_flops_[1]), 2 * own * operators_.terms * double_bytes});
  return std::llround(m2l_pairs_and_flops_[0]);
}

std::vector<double> FarFieldOnGpu::translated_strengths() {
  const Index own = tree_->own_slots;
  const int* const partner_slots = partner_slots_.data();
  const double* const strengths = strengths_.data();
  double* const sums = scratch_[0].hold(own);
  const Node& root = tree_->nodes[0];
  const bool has_images = root.faces != 0 && tree_->owns(root);
  gpu::for_each(own, [=] ROOFBEAM_ON_GPU(Index slot) {
    double sum = slot == 0 && has_images ? nearest_far_images * strengths[0] : 0;
    for (Index i = slot * partners_of_a_box; i < (slot + 1) * partners_of_a_box; ++i)
      sum += partner_slots[i] < 0 ? 0 : strengths[partner_slots[i]];
    sums[slot] = sum;
  });
  std::vector<double> translated(tree_->nodes.size());
  for (Index slot = 0; const double sum : gpu::fetch(sums, own)) translated[tree_->slots[slot++]] = sum;
  return translated;
}

}  // namespace roofbeam::fmm::cuda
