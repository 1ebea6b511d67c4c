#include "miniapps/mg/aggregates/cpu/piece.hpp"

#include <algorithm>

namespace roofbeam::mg::aggregates::cpu {
namespace {

constexpr float bypass_strength = 2;

}  // namespace

void GraphPiece::start(Range aggregates, Index most_links) {
  first_ = to_int(aggregates.begin);
  size_ = to_int(aggregates.size());
  sums_.assign(size_, 0);
  inner_.hold(most_links + 1);
  walls_.clear();
  outer_.clear();
  inner_starts_.assign(1, 0);
  outer_starts_.assign(1, 0);
  dropped_ = 0;
}

void GraphPiece::add_outer(NodeIndex to, float conductance) {
  const auto known =
      std::ranges::find(outer_.begin() + outer_starts_.back(), outer_.end(), to, &NodeLink::to);
  if (known == outer_.end()) {
    outer_.push_back({to, conductance});
  } else {
    known->conductance += conductance;
  }
}

void GraphPiece::finish_row(NodeLink* end, float wall) {
  for (NodeLink* link = inner_.data() + inner_starts_.back(); link != end; ++link)
    link->conductance = std::exchange(sums_[link->to], 0.0F);
  sums_[walls_.size()] = 0;
  walls_.push_back(wall);
  inner_starts_.push_back(end - inner_.data());
  outer_starts_.push_back(std::ssize(outer_));
}

/// `sums_` has the node's links.
void GraphPiece::bypass(NodeIndex node, NodeLink& weak) {
  const auto [far, conductance] = weak;
  const std::span<NodeLink> of_far = inner_of(far);
  float best = 0;
  std::size_t onward = 0;
  std::size_t back = 0;
  for (std::size_t i = 0; i < of_far.size(); ++i) {
    const float strength = std::min(of_far[i].conductance, sums_[of_far[i].to]);
    onward = strength > best ? i : onward;
    best = std::max(best, strength);
    back = of_far[i].to == node ? i : back;
  }
  if (best < bypass_strength * conductance) return;
  const NodeIndex via = of_far[onward].to;
  sums_[far] = of_far[back].conductance = 0;
  sums_[via] += conductance;
  of_far[onward].conductance += conductance;
  for (NodeLink& link : inner_of(via))
    link.conductance +=
        static_cast<float>(static_cast<int>(link.to == node) | static_cast<int>(link.to == far)) *
        conductance;
  dropped_ += 2;
}

void GraphPiece::thin() {
  for (NodeIndex node = 0; node < std::ssize(walls_); ++node) {
    const std::span<NodeLink> links = inner_of(node);
    float strongest = 0;
    for (const auto [to, conductance] : links) strongest = std::max(strongest, sums_[to] = conductance);
    for (NodeLink& link : links) {
      link.conductance = sums_[link.to];
      if (link.to > node && bypass_strength * link.conductance <= strongest) bypass(node, link);
    }
    for (NodeLink& link : links) link.conductance = std::exchange(sums_[link.to], 0.0F);
  }
}

Index GraphPiece::store(NodeGraph& graph, Index pieces_to_come) {
  constexpr Index links_in_large_store = Index{1} << 19;
  const Index links = inner_starts_.back() - dropped_ + std::ssize(outer_);
  // One more, since a dropped link is written before it is overwritten.
  if (std::ssize(room_) <= links) {
    const Index size = std::max(links + 1, std::min(links * pieces_to_come, links_in_large_store));
    room_ = {stores_.emplace_back().hold(size), static_cast<std::size_t>(size)};
  }
  NodeLink* end = room_.data();
  for (Index node = 0; node < std::ssize(walls_); ++node) {
    const NodeLink* const begin = end;
    for (const auto [to, conductance] : inner_of(node)) {
      *end = {first_ + to, conductance};
      end += conductance > 0 ? 1 : 0;
    }
    for (Index outer = outer_starts_[node]; outer < outer_starts_[node + 1]; ++outer) *end++ = outer_[outer];
    graph.nodes[first_ + node] = {begin, static_cast<NodeIndex>(end - begin), walls_[node]};
  }
  room_ = room_.subspan(links);
  return links;
}

}  // namespace roofbeam::mg::aggregates::cpu
