#pragma once

#include "miniapps/mg/aggregates/plan/graph.hpp"

namespace roofbeam::mg::aggregates::cpu {

/// The aggregates of one tile or block, while a thread works out their links. It serves for one after
/// another, and keeps the stores of their links.
class GraphPiece {
 public:
  /// For these aggregates, whose members have at most so many links.
  void start(Range aggregates, Index most_links);

  /// The links of one aggregate, which are summed by where they lead.
  class Row {
   public:
    /// For the next aggregate.
    explicit Row(GraphPiece& piece)
        : piece_(piece),
          sums_(piece.sums_.data()),
          end_(piece.inner_.data() + piece.inner_starts_.back()),
          first_(piece.first_),
          size_(piece.size_) {
      sums_[piece.walls_.size()] = 1;  // Its links to itself are then never listed.
    }

    void add_wall(float wall) { wall_ += wall; }
    void add_link(NodeIndex to, float conductance) {
      if (const auto inner = static_cast<std::uint32_t>(to - first_); inner < size_) {
        end_->to = static_cast<NodeIndex>(inner);
        end_ += static_cast<int>(sums_[inner] == 0) & static_cast<int>(conductance > 0);
        sums_[inner] += conductance;
      } else if (to == no_node) {
        wall_ += conductance;
      } else if (conductance > 0) {
        piece_.add_outer(to, conductance);
      }
    }
    void finish() const { piece_.finish_row(end_, wall_); }

   private:
    GraphPiece& piece_;
    float* sums_;
    NodeLink* end_;
    NodeIndex first_;
    std::uint32_t size_;
    float wall_ = 0;
  };

  /// Where two links of twice its strength bypass a link, moves it onto both. That halves the links, and
  /// changes no energy by more than a small factor.
  void thin();
  /// Returns the number of links. Stores grow with `pieces_to_come`, so that large ones get huge pages.
  Index store(NodeGraph& graph, Index pieces_to_come);
  std::vector<Buffer<NodeLink>>& stores() { return stores_; }

 private:
  std::span<NodeLink> inner_of(Index node) const {
    return inner_.part({inner_starts_[node], inner_starts_[node + 1]});
  }
  void add_outer(NodeIndex to, float conductance);
  void finish_row(NodeLink* end, float wall);
  void bypass(NodeIndex node, NodeLink& weak);

  NodeIndex first_ = 0;
  std::uint32_t size_ = 0;
  std::vector<float> sums_;  ///< Zeros, but for the links of the node at hand.
  std::vector<float> walls_;
  Buffer<NodeLink> inner_;  ///< Within the piece, and numbered within it.
  std::vector<Index> inner_starts_;
  std::vector<NodeLink> outer_;
  std::vector<Index> outer_starts_;
  Index dropped_ = 0;
  std::vector<Buffer<NodeLink>> stores_;
  std::span<NodeLink> room_;  ///< What is left of the last store.
};

}  // namespace roofbeam::mg::aggregates::cpu
