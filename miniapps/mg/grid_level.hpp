#pragma once

#include <initializer_list>
#include <memory>
#include <string>

#include "miniapps/mg/exchange/cell_exchange.hpp"

namespace roofbeam::mg {

/// Where u comes from when a cycle begins on a level.
enum class Start : std::uint8_t { zero, current, interpolated };

/// What a cycle does with u at its end, while that is in cache.
struct Finish {
  bool measures = false;                ///< The findings' products are then the squares of the residual.
  const step::CopyOut* copy = nullptr;  ///< Only on a fused level that does not march.
};

/// One rank's part of a level, which may be empty, and the two legs of a cycle on it. Every rank makes every
/// call.
class GridLevel {
 public:
  /// `coarser` is the next level, if there is one.
  GridLevel(const RankContext& context, std::size_t index, GridLevel* coarser);
  /// The finest level once more, in double, for a plan whose cycles are not. It has no legs.
  explicit GridLevel(const RankContext& context);
  GridLevel(const GridLevel&) = delete;
  GridLevel& operator=(const GridLevel&) = delete;

  // These three open the level's region, which so holds no time of the coarser levels.
  /// The residual becomes the next level's f.
  void smooth_and_restrict(Start start);
  /// The next level's u is the correction.
  Findings correct_and_smooth(const Finish& finish);
  /// `is_begun` if the caller has run `restriction_of_f`, which needs a level without margins.
  void restrict_f(bool is_begun = false);

  Step restriction_of_f() const { return step::Restrict{f, image_of_f()}; }
  /// To the next level's f, with its ghosts where that level needs them.
  void restrict_field(const GridField& fine, const std::array<Weighting, 3>& sampling = {});
  void fill_ghosts(const GridField& field) { halo_.run(field); }
  /// Runs steps in one pass, as a region.
  Findings run(std::string_view region, std::span<const Step> steps) const;
  Findings run(std::string_view region, std::initializer_list<Step> steps) const {
    return run(region, std::span(steps.begin(), steps.size()));
  }
  const Conductances& conductances() const { return context_.operations.conductances(index_); }

  const std::string name;
  const LevelPlan& plan;
  const FieldLayout layout;
  GridField u;
  GridField f;

 private:
  /// What joins a level to the next.
  struct Link {
    Link(const RankContext& context, std::size_t index, const LevelPlan& fine, GridLevel& next);

    GridLevel& coarser;
    GridField correction;  ///< Only if the next level gathers: its u, where this rank needs it,
    GridField restricted;  ///< and its f, where this rank makes it.
    CellExchange margin;
    CellExchange down;
    CellExchange up;
  };

  void descend_fused(Start start);
  Findings ascend_fused(const Finish& finish);
  /// Returns the field that they leave their u in.
  const GridField& add_sweeps(bool after, const Shape& last_depth);
  Findings run_leg(std::string_view region);
  void smooth(bool after, bool ghosts_are_filled);
  int colour_of(int half_sweep, bool after) const;
  const GridField& fetch_correction();
  const GridField& image_of_f() const { return plan.gathers ? link_->restricted : link_->coarser.f; }
  void send_f_down() { link_->down.run(image_of_f(), link_->coarser.f); }

  const RankContext& context_;
  std::size_t index_;
  GridField spare_;  ///< The residual of separate passes, or the next u of Jacobi or a march.
  std::vector<Step> leg_;
  CellExchange halo_;
  std::unique_ptr<Link> link_;  ///< None on the coarsest level.
};

}  // namespace roofbeam::mg
